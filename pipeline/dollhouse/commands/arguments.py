"""Checks that several commands make on their arguments."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from dollhouse.errors import UsageError
from dollhouse.files import OUTPUT_MARKER, SCRATCH, Folder, absolute
from dollhouse.matching.settings import MatchSettings

_Value = TypeVar("_Value")

Progress = Callable[[int, int], None]
"""Is told how much is done, and how much there is in all."""


def no_progress(done: int, total: int) -> None:
    """The default `Progress`."""


def checked_settings(**values: Any) -> MatchSettings:
    try:
        return MatchSettings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{problem['loc'][0]} is {problem['input']!r}. {problem['msg']}.") from None


def one_of(name: str, value: _Value, options: Sequence[object]) -> _Value:
    if value not in options:
        raise UsageError(f"{name} is {value!r}. Give one of {', '.join(str(option) for option in options if option)}.")
    return value


def listed(items: str | Path | Iterable[str | Path]) -> list[str]:
    """One name, or several."""
    return [str(items)] if isinstance(items, str | Path) else list(map(str, items))


def located(location: str | Path | None) -> str | None:
    return None if location is None else absolute(location)


def output_folder(location: str | Path, kind: str) -> Folder:
    """A folder to write into: new, empty, or written before by the same kind of command, so nothing else is lost."""
    folder = Folder.at(location)
    others = set(folder.names()) - {SCRATCH, ".DS_Store"}
    if folder.local and folder.local.is_file():
        raise UsageError(f"{folder} is a file. Give --out a new or empty folder.")
    if others and folder.read(OUTPUT_MARKER) != kind.encode():
        raise UsageError(f"{folder} holds other files, such as {max(others)}. Give --out a new or empty folder.")
    folder.write(OUTPUT_MARKER, kind.encode())
    return folder
