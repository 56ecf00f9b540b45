"""CSV and Parquet files that list photos."""

import csv
import io
import itertools
import math
import posixpath
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from dollhouse.errors import UsageError
from dollhouse.files import absolute, locate
from dollhouse.photos.entries import Entry

MANIFEST_SUFFIXES = (".csv", ".tsv", ".parquet")

_OURS = ("path", "focal_px")
_TITLE_LINES = 20  # that may stand above the header


def carried_columns(location: str) -> list[pa.Field]:
    """A manifest's columns other than ours. Those of a CSV file stay text, so that 007 is not turned into 7."""
    with _open(location) as file:
        fields = _read(file, location)[0]
    return [field for field in fields if field.name not in _OURS]


def manifest_entries(location: str) -> Iterator[Entry]:
    """One entry for each row. Relative paths start at the manifest's folder."""
    folder = posixpath.dirname(location)
    with _open(location) as file:
        fields, rows = _read(file, location)
        names = [field.name for field in fields]
        for number, values in rows:
            row, where = dict(zip(names, values, strict=False)), f"{location}, row {number}"
            listed, focal_px = str(row.pop("path", None) or "").strip(), _focal_px(row.pop("focal_px", None), where)
            if not listed:
                raise UsageError(f"{where} has no path. Fill it in, or delete the row.")
            path = absolute(listed if "://" in listed else posixpath.join(folder, listed))
            name = path.removeprefix(f"{folder}/") if path.startswith(f"{folder}/") else posixpath.basename(path)
            yield Entry(path, posixpath.splitext(name)[0], focal_px=focal_px, carried=row)


def _open(location: str) -> IO[bytes]:
    system, path = locate(location)
    return system.open(path, "rb")


def _read(file: IO[bytes], location: str) -> tuple[list[pa.Field], Iterator[tuple[int, Iterable[Any]]]]:
    fields, rows = (_read_parquet if location.lower().endswith(".parquet") else _read_csv)(file, location)
    fields = [field.with_name(_header_name(field.name)).with_nullable(True).remove_metadata() for field in fields]
    names = [field.name for field in fields]
    if "path" not in names:
        raise UsageError(f"{location} has no `path` column. Add a header row that names one.")
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UsageError(f"{location} has several columns named {', '.join(sorted(repeated))}. Rename them.")
    return fields, rows


def _header_name(cell: str) -> str:
    ours = cell.strip().lower().replace(" ", "_")
    return ours if ours in _OURS else cell.strip()


def _read_parquet(file: IO[bytes], location: str) -> tuple[list[pa.Field], Iterator[tuple[int, Iterable[Any]]]]:
    try:
        table = pq.ParquetFile(file)
    except pa.ArrowInvalid as error:
        raise UsageError(f"{location} is not a Parquet file ({error}). Write it again.") from error
    rows = (row.values() for batch in table.iter_batches(4096) for row in batch.to_pylist())
    return list(table.schema_arrow), enumerate(rows, 1)


def _read_csv(file: IO[bytes], location: str) -> tuple[list[pa.Field], Iterator[tuple[int, Iterable[Any]]]]:
    lines = _lines(file, location)
    for above, line in enumerate(itertools.islice(lines, _TITLE_LINES)):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if "path" in map(_header_name, header) and not line.lower().startswith("sep="):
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


def _csv_rows(
    reader: Any, header: list[str], columns: list[int], location: str, above: int
) -> Iterator[tuple[int, Iterable[Any]]]:
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            if cells != header and any(cell.strip() for cell in cells):
                yield above + reader.line_num, [cells[index] or None for index in columns if index < len(cells)]
    except csv.Error as error:
        where = f"{location}, row {above + reader.line_num}"
        raise UsageError(f"{where} cannot be read: {error}. Put cells that hold a separator in quotes.") from error


def _focal_px(cell: Any, where: str) -> float | None:
    text = "" if cell is None else str(cell).strip()
    if text.lower() in ("", "nan", "na", "n/a", "null", "none"):
        return None
    whole, comma, fraction = text.partition(",")
    try:  # 1,200 could be either; 520,5 can only have a decimal comma
        focal_px = float(f"{whole}.{fraction}" if comma and len(fraction) != 3 else text)
    except ValueError:
        focal_px = math.nan
    if not 16 <= focal_px < math.inf:
        raise UsageError(f"{where}: focal_px is {text!r}. Write the focal length in pixels, like 1200 or 520.5.")
    return focal_px
