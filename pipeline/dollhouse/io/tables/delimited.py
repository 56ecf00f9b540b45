"""CSV and TSV. Columns stay text, so that 007 is not turned into 7."""

import csv
import io
import itertools
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.io.tables.rows import TITLE_LINES, IsKey, Rows, header_rank

_DELIMITERS = ",;\t|"
_LONGEST_CELL = 1 << 24  # the module's own limit is below that of a long description


def read_delimited(file: IO[bytes], location: str, is_key: IsKey) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = _lines(file, location)
    first_lines = list(itertools.islice(lines, TITLE_LINES))
    readings = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(first_lines, 1)
        if not line.lower().startswith("sep=")
        for delimiter in _DELIMITERS
    ]
    ranks = [header_rank(cells, is_key) for _, _, cells in readings]
    if not any(ranks):
        return Rows([], iter(()))
    above, delimiter, header = readings[ranks.index(max(ranks))]
    body = itertools.chain(first_lines[above:], lines)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    fields = [pa.field(cell, pa.string()) for cell in header if cell.strip()]
    return Rows(fields, _cells(reader, header, location, above))


def _lines(file: IO[bytes], location: str) -> Iterator[str]:
    advice = f"{location} is not UTF-8 text. Save it as UTF-8: in a spreadsheet, as CSV UTF-8."
    try:
        with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
            for line in text:
                if "\0" in line:
                    raise UsageError(advice)
                yield line
    except UnicodeDecodeError as error:
        raise UsageError(advice) from error


def _cells(reader: Any, header: list[str], location: str, above: int) -> Iterator[tuple[int, list[str | None]]]:
    columns = [index for index, cell in enumerate(header) if cell.strip()]
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            if cells != header and any(cell.strip() for cell in cells):
                yield above + reader.line_num, [cells[index] or None for index in columns if index < len(cells)]
    except csv.Error as error:
        where = f"{location}, row {above + reader.line_num}"
        raise UsageError(f"{where} cannot be read: {error}. Put cells that hold a separator in quotes.") from error
