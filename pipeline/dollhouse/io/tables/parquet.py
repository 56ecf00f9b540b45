"""Parquet. Columns keep their types."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from dollhouse.errors import UsageError
from dollhouse.io.tables.columns import storable, values_of
from dollhouse.io.tables.rows import IsKey, Rows

_BATCH_BYTES, _BATCH_ROWS = 32_000_000, 4096  # a row may hold a whole picture
_BUFFER_BYTES = 1 << 20


def read_parquet(file: IO[bytes], location: str, is_key: IsKey) -> Rows:
    table = open_parquet(file, location)
    fields = [pa.field(field.name, storable(field.type)) for field in table.schema_arrow]
    return Rows(fields, enumerate(parquet_rows(table, location), 1))


def open_parquet(file: IO[bytes], location: str) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except pa.ArrowInvalid as error:
        raise UsageError(f"{location} is not a Parquet file ({error}). Write it again.") from error


def parquet_rows(
    table: pq.ParquetFile, location: str, columns: list[str] | None = None, first_group: int = 0
) -> Iterator[tuple[Any, ...]]:
    """The rows from a row group on, read a few megabytes at a time."""
    for group in range(first_group, table.num_row_groups):
        facts = table.metadata.row_group(group)
        size = min(max(_BATCH_BYTES * facts.num_rows // max(facts.total_byte_size, 1), 1), _BATCH_ROWS)
        try:
            for batch in table.iter_batches(size, [group], columns, use_threads=False):
                yield from zip(*map(values_of, batch.columns), strict=True)
        except (pa.ArrowException, OSError) as error:
            raise UsageError(f"{location} cannot be read to its end ({error}). Copy or write it again.") from error
