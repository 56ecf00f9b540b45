"""Excel workbooks. Cells become text, so that a sheet and its CSV give the same result."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.io.tables.rows import TITLE_LINES, IsKey, Rows, header_rank

_ZERO_PADDED = re.compile("0+")  # a number format that shows 7 as 007


def read_workbook(file: IO[bytes], location: str, is_key: IsKey) -> Rows:
    """The one visible sheet that has the key column."""
    import openpyxl  # a tenth of a second

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it does not know
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UsageError(f"{location} is not an .xlsx workbook, or has a password. Save it again.") from error
    sheets = {sheet.title: _read_sheet(sheet, is_key) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    usable = {title: rows for title, rows in sheets.items() if rows.fields}
    if len(usable) > 1:
        raise UsageError(f"{location} has several sheets to read: {', '.join(usable)}. Hide all but one.")
    return next(iter(usable.values()), Rows([], iter(())))


def _read_sheet(sheet: Any, is_key: IsKey) -> Rows:
    lines = _lines(sheet)
    first_lines = list(itertools.islice(lines, TITLE_LINES))
    ranks = [header_rank(line, is_key) for line in first_lines]
    if not any(ranks):
        return Rows([], iter(()))
    above = ranks.index(max(ranks)) + 1
    header = first_lines[above - 1]
    columns = [index for index, cell in enumerate(header) if cell.strip()]
    cells = (
        (number, [line[index] or None for index in columns if index < len(line)])
        for number, line in enumerate(itertools.chain(first_lines[above:], lines), above + 1)
        if line != header and any(cell.strip() for cell in line)
    )
    return Rows([pa.field(header[index], pa.string()) for index in columns], cells)


def _lines(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state too small a range
    rows = sheet.iter_rows()
    while True:
        with warnings.catch_warnings(action="ignore"):
            row = next(rows, None)
        if row is None:
            return
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        digits = len(cell.number_format) if _ZERO_PADDED.fullmatch(cell.number_format) else 1
        return f"{int(value):0{digits}}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)
