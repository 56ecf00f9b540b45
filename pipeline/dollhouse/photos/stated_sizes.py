"""The sizes that a manifest's row states of its photo's room. Their columns are carried like any other."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from dollhouse.errors import UsageError
from dollhouse.io.tables.lengths import metres_in, unit_of
from dollhouse.scene.stated import NOTHING_STATED, RANGES, StatedSizes, is_possible

_ROUNDED = 0.03  # share by which two columns in different units may differ


def stated_in(row: Mapping[str, Any] | None) -> StatedSizes:
    """Cells that `check_row` refuses are passed over: a run from an earlier release may carry them."""
    sizes = {name: round(metres, 4) for name, _, metres in _cells(row or {}) if is_possible(name, metres)}
    return StatedSizes(**sizes) if sizes else NOTHING_STATED


def check_row(row: Mapping[str, Any], where: str) -> None:
    earlier: dict[str, float] = {}
    for name, header, metres in _cells(row):
        if not is_possible(name, metres):
            low, high = RANGES[name]
            raise UsageError(
                f"{where}: {header} is {str(row[header]).strip()!r}, which is not {low:g} to {high:g} m. Leave an "
                f"unknown size empty, and give any unit but the metre in the header: {name}_cm, {name}_ft or the like."
            )
        if abs(earlier.setdefault(name, metres) / metres - 1) > _ROUNDED:
            raise UsageError(f"{where}: {header} differs from another column of {name}. Keep one of them.")


def _cells(row: Mapping[str, Any]) -> Iterator[tuple[str, str, float]]:
    for header, name, unit in _columns(tuple(row)):
        if (metres := metres_in(row[header], unit)) is not None:
            yield name, header, metres


@lru_cache(maxsize=64)
def _columns(headers: tuple[str, ...]) -> list[tuple[str, str, str]]:
    return [(header, name, unit) for header in headers for name in RANGES if (unit := unit_of(header, name))]
