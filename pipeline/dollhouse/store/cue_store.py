"""`RUN/cues.zarr`: one row of bytes per photo, and one chunk per shard.

When a run goes on with cues of another format, they go into `cues-2.zarr`, and so on. The earlier arrays stay.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import zarr
from zarr.codecs import ZstdCodec

from dollhouse.io.files import Folder
from dollhouse.scene.arrays import Array

SHARD_CAPACITY = 128
"""Photo `i` of shard `s` has slot `s * SHARD_CAPACITY + i`."""

_HASH_BYTES = 16


class RowFormat(NamedTuple):
    """The named arrays of a record, and their versions."""

    dtype: np.dtype[Any]
    versions: Mapping[str, int]


class StoredCues(NamedTuple):
    """A record in the format that it was stored in, and the hash of the file that it was made from."""

    content: str
    record: Array
    versions: Mapping[str, int]


class CueStore:
    """Each row starts with the hash of its file, so a stale one is never used."""

    def __init__(self, run: Folder) -> None:
        self._run = run
        self._chunk = lru_cache(maxsize=2)(self._read_chunk)  # reads mostly run through one shard after another

    @cached_property
    def _arrays(self) -> list[zarr.Array[Any]]:
        """The oldest first."""
        names = itertools.takewhile(lambda name: self._run.read(f"{name}/zarr.json"), map(_name, itertools.count()))
        return [zarr.open_array((self._run / name).location, mode="r", zarr_format=3) for name in names]

    def _forget(self) -> None:
        vars(self).pop("_arrays", None)
        self._chunk.cache_clear()

    def _writable(self) -> zarr.Array[Any]:
        return zarr.open_array((self._run / _name(len(self._arrays) - 1)).location, mode="r+", zarr_format=3)

    def reserve(self, shards: int, row: RowFormat) -> None:
        """Make room for that many shards of records in that format. Only the metadata is written."""
        shape = (shards * SHARD_CAPACITY, _HASH_BYTES + row.dtype.itemsize)
        if self._arrays and _format_of(self._arrays[-1]) == row:
            self._writable().resize(shape)
        else:
            zarr.create_array(
                (self._run / _name(len(self._arrays))).location,
                shape=shape,
                dtype="u1",
                chunks=(SHARD_CAPACITY, shape[1]),
                compressors=ZstdCodec(level=3, checksum=True),
                chunk_key_encoding={"name": "default", "separator": "."},
                attributes={"row": [["hash", "|u1", [_HASH_BYTES]], *row.dtype.descr], "versions": dict(row.versions)},
            )
        self._forget()

    def write(self, shard: int, records: Sequence[tuple[str, Array] | None]) -> None:
        """Replace a whole shard with content hashes and records; Zarr has no locks, so a shard has one writer."""
        # Finding out whether a chunk is empty takes Zarr longer than compressing it.
        array = self._writable().with_config({"write_empty_chunks": True})
        block = np.zeros((SHARD_CAPACITY, array.shape[1]), np.uint8)
        for row, item in zip(block, records, strict=False):
            if item:
                row[:] = np.frombuffer(bytes.fromhex(item[0]) + item[1].tobytes(), np.uint8)
        array[shard * SHARD_CAPACITY : (shard + 1) * SHARD_CAPACITY] = block

    def clear(self) -> None:
        for number in reversed(range(len(self._arrays))):
            self._run.remove(_name(number))
        self._forget()

    def held(self, slot: int) -> Iterator[StoredCues]:
        """What a slot holds, the newest first."""
        shard, position = divmod(slot, SHARD_CAPACITY)
        for number in reversed(range(len(self._arrays))):
            if slot < self._arrays[number].shape[0]:
                rows, row_format = self._chunk(number, shard)
                content, record = np.split(rows[position], [_HASH_BYTES])
                if content.any():
                    record = record.copy().view(row_format.dtype).reshape(())
                    yield StoredCues(content.tobytes().hex(), record, row_format.versions)

    def _read_chunk(self, number: int, shard: int) -> tuple[Array, RowFormat]:
        return np.asarray(self._arrays[number].blocks[shard]), _format_of(self._arrays[number])


def _name(number: int) -> str:
    return f"cues-{number + 1}.zarr" if number else "cues.zarr"


def _format_of(array: Any) -> RowFormat:
    """From the lists that JSON makes of `dtype.descr`. A run of format version 1 states no versions."""
    fields = [(name, kind, *map(tuple, shape)) for name, kind, *shape in array.attrs["row"][1:]]
    return RowFormat(np.dtype(fields), array.attrs.get("versions") or {field[0]: 1 for field in fields})
