"""CSV and Parquet files that list photos."""

import math
import posixpath
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.files import absolute
from dollhouse.photos.entries import Entry
from dollhouse.tables import number_in, open_table

_OURS = {"path": "path", "focal_px": "focal_px"}


def carried_columns(location: str) -> list[pa.Field]:
    """A manifest's columns other than ours."""
    with open_table(location, "path", _OURS) as table:
        return [field for field in table.fields if field.name not in _OURS]


def manifest_entries(location: str) -> Iterator[Entry]:
    """One entry for each row. Relative paths start at the manifest's folder."""
    folder = posixpath.dirname(location)
    with open_table(location, "path", _OURS) as table:
        for where, row in table.rows:
            listed = str(row.pop("path", None) or "").strip()
            focal_px = _focal_px(row.pop("focal_px", None), where)
            if not listed:
                raise UsageError(f"{where} has no path. Fill it in, or delete the row.")
            path = absolute(listed if "://" in listed else posixpath.join(folder, listed))
            name = path.removeprefix(f"{folder}/") if path.startswith(f"{folder}/") else posixpath.basename(path)
            yield Entry(path, posixpath.splitext(name)[0], focal_px=focal_px, carried=row)


def _focal_px(cell: Any, where: str) -> float | None:
    if (focal_px := number_in(cell)) is not None and not 16 <= focal_px < math.inf:
        text = str(cell).strip()
        raise UsageError(f"{where}: focal_px is {text!r}. Write the focal length in pixels, like 1200 or 520.5.")
    return focal_px
