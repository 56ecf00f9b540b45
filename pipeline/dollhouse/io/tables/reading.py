"""Opening a table of any format."""

import gzip
import io
import math
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.io.files import locate, printable
from dollhouse.io.tables.delimited import read_delimited
from dollhouse.io.tables.json_lines import read_json_lines
from dollhouse.io.tables.parquet import read_parquet
from dollhouse.io.tables.workbook import read_workbook
from dollhouse.urls import file_name, is_web, public

_TEXT_READERS = {".csv": read_delimited, ".tsv": read_delimited, ".jsonl": read_json_lines, ".ndjson": read_json_lines}
_READERS = _TEXT_READERS | {".parquet": read_parquet, ".xlsx": read_workbook}
TABLE_SUFFIXES = (*_READERS, *(f"{suffix}.gz" for suffix in _TEXT_READERS))


class NoKeyColumnError(UsageError):
    """A table lacks the one column that it must have."""


class Table(NamedTuple):
    """The columns, and each row with the words by which a message names it."""

    fields: list[pa.Field]
    rows: Iterator[tuple[str, dict[str, Any]]]


def header_words(header: str) -> str:
    """`Focal px` and `imageUrl` become `focal_px` and `imageurl`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


@contextmanager
def open_table(
    location: str,
    ours: Mapping[str, str],
    is_key: Callable[[pa.Field], bool],
    key_words: str,
    content: bytes | None = None,
) -> Iterator[Table]:
    """A table with a column for which `is_key` holds, and that a message calls `key_words`.

    `ours` maps `header_words` to the names that those columns are given. With `content`, the location only names it.
    """

    def name_of(header: str) -> str:
        return ours.get(header_words(header), header.strip())

    shown, name = printable(public(location)), file_name(location).lower()
    read = _READERS.get(posixpath.splitext(name.removesuffix(".gz"))[1], read_delimited)
    with _open(location, whole=read is not read_parquet) if content is None else io.BytesIO(content) as stored:
        file: Any = gzip.open(stored) if name.endswith(".gz") else stored  # noqa: SIM115
        fields, cells = read(file, shown, lambda header: is_key(pa.field(name_of(header), pa.string())))
        fields = [field.with_name(name_of(field.name)) for field in fields]
        names = [field.name for field in fields]
        if not any(map(is_key, fields)):
            raise NoKeyColumnError(f"{shown} has no {key_words}. Add a header row that names one.")
        if repeated := {name for name in names if names.count(name) > 1}:
            raise UsageError(f"{shown} has several columns named {', '.join(sorted(repeated))}. Rename them.")
        yield Table(fields, ((f"{shown}, row {n}", dict(zip(names, row, strict=False))) for n, row in cells))


def _open(location: str, whole: bool) -> IO[bytes]:
    """`whole` downloads a table in one request, since not every web server answers for a range of bytes."""
    system, path = locate(location)
    if not system.isfile(path):
        raise UsageError(f"{public(location)} does not exist. Name a table: {' '.join(TABLE_SUFFIXES)}.")
    return io.BytesIO(system.cat_file(path)) if whole and is_web(location) else system.open(path, "rb")


def number_in(cell: Any) -> float | None:
    """None for an empty cell, and NaN for one that is not plainly a number."""
    text = "" if cell is None else str(cell).strip()
    if text.lower() in ("", "nan", "na", "n/a", "null", "none"):
        return None
    whole, comma, fraction = text.partition(",")
    try:  # 1,200 could be either; 520,5 can only have a decimal comma
        return float(f"{whole}.{fraction}" if comma and len(fraction) != 3 else text)
    except ValueError:
        return math.nan
