"""Checks that several commands make on their arguments."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from dollhouse.errors import UsageError
from dollhouse.io.files import OUTPUT_MARKER, SCRATCH, Folder, absolute
from dollhouse.matching.settings import MatchSettings
from dollhouse.photos.lenses import check_focal
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.stated import RANGES
from dollhouse.store.run import Run

Progress = Callable[[int, int], None]
"""Is told how much is done, and how much there is in all."""

Folders = str | Path | Iterable[str | Path]
"""One, or several."""


def no_progress(done: int, total: int) -> None:
    """The default `Progress`."""


def checked_settings(**values: Any) -> MatchSettings:
    try:
        settings = MatchSettings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{problem['loc'][0]} is {problem['input']!r}. {problem['msg']}.") from None
    check_focal(settings.focal_px)
    for name, (low, high) in RANGES.items():
        if (metres := getattr(settings, name)) is not None:
            within(f"--{name.replace('_', '-')}, in metres,", metres, low, high)
    if settings.stated.camera_is_too_high:
        raise UsageError("The camera is not below the ceiling. Check --camera-height and --ceiling-height.")
    return settings


def one_of[Value](name: str, value: Value, options: Sequence[object]) -> Value:
    if value not in options:
        raise UsageError(f"{name} is {value!r}. Give one of {', '.join(str(option) for option in options if option)}.")
    return value


def within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise UsageError(
            f"{name} is {value}. Give a number from {low:g}{f' to {high:g}' if high < math.inf else ' up'}."
        )


def category_named(name: str, among: Sequence[str] = CATEGORIES) -> str:
    return one_of("The category", "_".join(name.lower().replace("-", " ").split()), among)


def carried(run: Run, column: str | None) -> str | None:
    """A carried column that photos can be grouped by, under its name in the manifest."""
    usable = {field.name for field in run.carried if not pa.types.is_nested(field.type)}
    column = {ours: theirs for theirs, ours in run.header.carried_names.items()}.get(column or "", column)
    if column is not None and column not in usable:
        remedy = f"It has {', '.join(sorted(usable))}." if usable else "Match from a manifest that has it."
        raise UsageError(f"The run carries no column {column!r} to group by. {remedy}")
    return column


def output_file(location: str | Path, suffixes: Sequence[str], *inputs: str) -> tuple[Folder, str]:
    """The folder and the name of a file to write, which may not be one of the inputs."""
    path = absolute(location)
    if not path.lower().endswith(tuple(suffixes)) or Path(path).is_dir():
        raise UsageError(f"{location} must be a file that ends in {' or '.join(suffixes)}.")
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise UsageError(f"{location} is an input, and would be lost. Give another name.")
    folder, _, name = path.rpartition("/")
    return Folder(folder or "/"), name


def picture_file(location: str | Path, photo: str) -> tuple[Folder, str, str]:
    """The same, with the ending that `encode` takes."""
    folder, name = output_file(location, (".png", ".jpg", ".jpeg"), photo)
    return folder, name, ".png" if name.lower().endswith(".png") else ".jpg"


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
