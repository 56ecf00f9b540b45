"""Writing a table a part at a time, as Parquet or as CSV for a spreadsheet."""

import codecs
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv, types

from dollhouse.io.files import Folder
from dollhouse.io.tables.columns import values_of

WRITTEN_SUFFIXES = (".parquet", ".csv")

_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+\-]?\d+([.,]\d+)?$"


@contextmanager
def table_writer(folder: Folder, name: str, schema: pa.Schema) -> Iterator[Callable[[pa.Table], object]]:
    """The file is replaced only if the block succeeds."""
    with folder.writing(name, alone=True) as file:
        if name.lower().endswith(".parquet"):
            with pq.ParquetWriter(file, schema, compression="zstd") as parquet:
                yield parquet.write_table
        else:
            file.write(codecs.BOM_UTF8)  # without it, Excel misreads every accent
            with csv.CSVWriter(file, _as_cells(schema.empty_table()).schema) as text:
                yield lambda table: text.write_table(_as_cells(table))


def _as_cells(table: pa.Table) -> pa.Table:
    names = _inert(pa.array(table.column_names)).to_pylist()
    return pa.table([_cells(column) for column in table.columns], names)


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    kind = column.type
    if types.is_string(kind) or types.is_large_string(kind):
        return _inert(column)
    if types.is_primitive(kind) or types.is_decimal(kind) or types.is_null(kind):
        return column
    texts = (cell if cell is None else json.dumps(cell, default=str, ensure_ascii=False) for cell in values_of(column))
    return pa.array(texts, pa.string())


def _inert(texts: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    runs = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
