"""`RUN/cues.zarr`: one row of bytes per photo, and one chunk per shard."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import zarr
from zarr.codecs import ZstdCodec

from dollhouse.files import Folder
from dollhouse.scene.arrays import Array

SHARD_CAPACITY = 128
"""Photo `i` of shard `s` has slot `s * SHARD_CAPACITY + i`."""

_KEY_BYTES = 16


class CueStore:
    """Each row starts with the hash of the file that it was made from, so a stale one is never used."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._chunk = lru_cache(maxsize=2)(self._read_chunk)  # reads mostly run through one shard after another

    def _read_chunk(self, shard: int) -> Array | None:
        """A shard's rows, with the dtype that they were stored in."""
        try:
            array = zarr.open_array(self._folder.location, mode="r", zarr_format=3)
        except FileNotFoundError:
            return None
        if shard * SHARD_CAPACITY >= array.shape[0]:
            return None
        return np.asarray(array.blocks[shard]).view(_dtype_of(array.attrs["row"]))[:, 0]

    def reserve(self, shards: int, record: np.dtype[Any]) -> None:
        """Make room for that many shards. Only the metadata is written."""
        shape = (shards * SHARD_CAPACITY, _KEY_BYTES + record.itemsize)
        if self._folder.read("zarr.json"):
            zarr.open_array(self._folder.location, mode="r+", zarr_format=3).resize(shape)
            return
        zarr.create_array(
            self._folder.location,
            shape=shape,
            dtype="u1",
            chunks=(SHARD_CAPACITY, shape[1]),
            compressors=ZstdCodec(level=3, checksum=True),
            chunk_key_encoding={"name": "default", "separator": "."},
            attributes={"row": [["hash", "|u1", [_KEY_BYTES]], *record.descr]},
        )

    def write(self, shard: int, records: Sequence[tuple[str, Array] | None]) -> None:
        """Replace a whole shard with content hashes and records; Zarr has no locks, so a shard has one writer."""
        # Finding out whether a chunk is empty takes Zarr longer than compressing it.
        array = zarr.open_array(self._folder.location, mode="r+", zarr_format=3).with_config(
            {"write_empty_chunks": True}
        )
        block = np.zeros((SHARD_CAPACITY, array.shape[1]), np.uint8)
        for row, item in zip(block, records, strict=False):
            if item:
                row[:] = np.frombuffer(bytes.fromhex(item[0]) + item[1].tobytes(), np.uint8)
        array[shard * SHARD_CAPACITY : (shard + 1) * SHARD_CAPACITY] = block

    def held(self, slot: int, record: np.dtype[Any]) -> tuple[str, Array] | None:
        """A slot's content hash and record, if it is in use and has all those fields, in whatever order or type."""
        rows, names = self._chunk(slot // SHARD_CAPACITY), record.names or ()
        if rows is None or not (row := rows[slot % SHARD_CAPACITY])["hash"].any():
            return None
        if any(name not in (rows.dtype.names or ()) or rows.dtype[name].shape != record[name].shape for name in names):
            return None
        found = np.zeros((), record)
        for name in names:
            found[name] = row[name]
        return row["hash"].tobytes().hex(), found

    def read(self, slot: int, content: str | None, record: np.dtype[Any]) -> Array | None:
        """The record in a slot, if it was made from that content."""
        held = self.held(slot, record) if content else None
        return held[1] if held and held[0] == content else None


def _dtype_of(fields: Any) -> np.dtype[Any]:
    """From the lists that JSON makes of `dtype.descr`."""
    return np.dtype([(name, kind, *map(tuple, shape)) for name, kind, *shape in fields])
