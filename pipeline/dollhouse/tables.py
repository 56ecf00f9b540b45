"""Reading the CSV and Parquet tables that users write."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from dollhouse.errors import UsageError
from dollhouse.files import locate

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")

_TITLE_LINES = 20  # that may stand above the header

_Rows = Iterator[tuple[int, Iterable[Any]]]


class NoKeyColumnError(UsageError):
    """A table lacks the one column that it must have."""


class Table(NamedTuple):
    """The columns, and each row with the words by which a message names it."""

    fields: list[pa.Field]
    rows: Iterator[tuple[str, dict[str, Any]]]


@contextmanager
def open_table(location: str, key: str, ours: Mapping[str, str]) -> Iterator[Table]:
    """A table with a `key` column. `ours` maps lower-case headers to the names that they are given.

    The columns of a CSV file stay text, so that 007 is not turned into 7.
    """

    def name_of(header: str) -> str:
        return ours.get(re.sub(r"[\W_]+", "_", header.lower()).strip("_"), header.strip())

    system, path = locate(location)
    if not system.isfile(path):
        raise UsageError(f"{location} does not exist. Name a CSV or Parquet file.")
    with system.open(path, "rb") as file:
        if location.lower().endswith(".parquet"):
            fields, rows = _read_parquet(file, location)
        else:
            fields, rows = _read_csv(file, location, lambda header: name_of(header) == key)
        fields = [field.with_name(name_of(field.name)).with_nullable(True).remove_metadata() for field in fields]
        names = [field.name for field in fields]
        if key not in names:
            raise NoKeyColumnError(f"{location} has no `{key}` column. Add a header row that names one.")
        if repeated := {name for name in names if names.count(name) > 1}:
            raise UsageError(f"{location} has several columns named {', '.join(sorted(repeated))}. Rename them.")
        yield Table(fields, ((f"{location}, row {n}", dict(zip(names, row, strict=False))) for n, row in rows))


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


def _read_parquet(file: IO[bytes], location: str) -> tuple[list[pa.Field], _Rows]:
    try:
        table = pq.ParquetFile(file)
    except pa.ArrowInvalid as error:
        raise UsageError(f"{location} is not a Parquet file ({error}). Write it again.") from error
    rows = (row.values() for batch in table.iter_batches(4096) for row in batch.to_pylist())
    return list(table.schema_arrow), enumerate(rows, 1)


def _read_csv(file: IO[bytes], location: str, is_key: Any) -> tuple[list[pa.Field], _Rows]:
    lines = _lines(file, location)
    for above, line in enumerate(itertools.islice(lines, _TITLE_LINES)):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if any(map(is_key, header)) and not line.lower().startswith("sep="):
                columns = [index for index, cell in enumerate(header) if cell.strip()]
                fields = [pa.field(header[index], pa.string()) for index in columns]
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
                return fields, _csv_rows(reader, header, columns, location, above + 1)
    return [], iter(())


def _lines(file: IO[bytes], location: str) -> Iterator[str]:
    advice = f"{location} is not UTF-8 text. Save it as CSV UTF-8."
    try:
        with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
            for line in text:
                if "\0" in line:
                    raise UsageError(advice)
                yield line
    except UnicodeDecodeError as error:
        raise UsageError(advice) from error


def _csv_rows(reader: Any, header: list[str], columns: list[int], location: str, above: int) -> _Rows:
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            if cells != header and any(cell.strip() for cell in cells):
                yield above + reader.line_num, [cells[index] or None for index in columns if index < len(cells)]
    except csv.Error as error:
        where = f"{location}, row {above + reader.line_num}"
        raise UsageError(f"{where} cannot be read: {error}. Put cells that hold a separator in quotes.") from error
