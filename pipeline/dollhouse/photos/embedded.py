"""Photos whose bytes lie in a Parquet file, as Hugging Face's `Image` feature or as a plain binary column."""

import itertools
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa

from dollhouse.io.tables.parquet import open_parquet, parquet_rows
from dollhouse.photos.entries import Entry


def holds_files(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return "bytes" in kind.names and holds_files(kind.field("bytes").type)
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def file_in(cell: Any) -> tuple[bytes | None, str | None]:
    """The bytes and the path, of which Hugging Face may store either or both."""
    return (cell.get("bytes"), cell.get("path")) if isinstance(cell, dict) else (cell, None)


class ParquetReader:
    """Reads onwards from the last photo, so that reading photos in order reads the file once."""

    def __init__(self, open_file: Callable[[], IO[bytes]]) -> None:
        self._table = open_parquet(open_file(), "The file")
        sizes = [self._table.metadata.row_group(group).num_rows for group in range(self._table.num_row_groups)]
        self._starts = np.cumsum([0, *sizes])
        self._rows: Iterator[tuple[Any, ...]] | None = None
        self._position = 0

    def read(self, entry: Entry) -> bytes:
        group = int(np.searchsorted(self._starts, entry.offset, side="right")) - 1
        if self._rows is None or not self._starts[group] <= self._position <= entry.offset:
            self._rows = parquet_rows(self._table, "The file", [entry.column or ""], group)
            self._position = int(self._starts[group])
        row = next(itertools.islice(self._rows, entry.offset - self._position, None), None)
        self._position = entry.offset + 1
        if not row or (data := file_in(row[0])[0]) is None:
            raise EOFError("it has changed")
        return data
