"""`RUN/index/`: a few flat columns per photo in a few files, so that a million rooms can be searched in a moment.

It follows from the results alone. A part is named by the state of its shards, so a stale one is never read.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.analysis.extents import MEMBERS, Extents, columns_of
from dollhouse.analysis.measurements import Measurements
from dollhouse.io.files import short_hash
from dollhouse.io.listing import files_below
from dollhouse.io.packing import pack_table, unpack_table
from dollhouse.retrieval.similarity import ITEM, SITE, described
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.layout import OPENING_KINDS
from dollhouse.store.rooms import Rooms
from dollhouse.store.run import Run

_VERSION = 5  # to be raised with any change to the columns, or to SITE or ITEM
_SHARDS_PER_PART, _SHARDS_AT_ONCE = 256, 32
_COPIED = ["id", "path", "name", "status", "reason", "room_type", "confidence", "duplicate_of", "scale_interval"]

COUNTED = (*CATEGORIES, *OPENING_KINDS)

Mapper = Callable[[Callable[[Any], bytes], list[Any]], Iterable[tuple[Any, bytes]]]


class Contents(NamedTuple):
    """An index's name, and what makes its rows for some shards: one for each of theirs."""

    name: str
    rows: Callable[[Run, list[int]], pa.Table]


class _Part(NamedTuple):
    name: str
    shards: list[int]


def _in_this_process(make: Callable[[_Part], bytes], parts: list[_Part]) -> Iterator[tuple[_Part, bytes]]:
    return ((part, make(part)) for part in parts)


class Index:
    """Beside the copied and the carried columns: `shard`; the least that the `short` and `long` side, the `area` and
    the `free_area` can be; whether all walls are `measured`; a count of each of `COUNTED`; and the arrangement as
    `site` and `items`.

    Rows without a room have zeros there.
    """

    def __init__(self, run: Run, mapper: Mapper = _in_this_process, contents: Contents | None = None) -> None:
        """Indexes of other `contents` have the same parts and rows."""
        contents = contents or Contents("facts", _rows)
        prefix = f"{run.TABLE}-{contents.name}_"
        self._folder, self._unsaved = run.folder / "index", dict[str, bytes]()
        listing = files_below(f"{run.folder}/{run.TABLE}", (".parquet",)) if (run.folder / run.TABLE).exists() else ()
        stamps = [(int(location.rpartition("/")[2].partition(".")[0]), stamp) for location, stamp in listing]
        groups = [list(group) for _, group in itertools.groupby(stamps, lambda pair: pair[0] // _SHARDS_PER_PART)]
        parts = [
            _Part(f"{prefix}{short_hash(repr((_VERSION, run.header.carried, g)).encode())}.parquet", [s for s, _ in g])
            for g in groups or [[(0, "")]]
        ]
        self.parts, stored = [part.name for part in parts], set(self._folder.names())
        missing = [part for part in parts if part.name not in stored]
        for part, content in mapper(partial(_made, run.opener, contents), missing):
            try:
                run.folder.write(f"index/{part.name}", content)
            except OSError:  # a run that may only be read can still be searched
                self._unsaved[part.name] = content
        with suppress(OSError):
            for name in stored - set(self.parts):
                if name.startswith(prefix) or "_" not in name:  # the others are of other contents
                    self._folder.remove(name)

    def read(self, part: str, columns: list[str]) -> pa.Table:
        return unpack_table(self._unsaved.get(part) or self._folder.require(part), columns)

    def tables(self, columns: list[str]) -> Iterator[pa.Table]:
        return (self.read(part, columns) for part in self.parts)

    def table(self, columns: list[str]) -> pa.Table:
        return pa.concat_tables(self.tables(columns))


def count_column(category: str) -> str:
    return f"count {category}"


def carried_column(name: str) -> str:
    return f"carried {name}"


def records_in(column: pa.ChunkedArray, dtype: np.dtype[Any]) -> Array:
    """What `packed` made a column of."""
    values = column.combine_chunks()
    size = np.frombuffer(values.buffers()[1], np.int32)[len(values)] if len(values) else 0
    return np.frombuffer(values.buffers()[2] or b"", np.uint8, size).view(dtype)


def packed(records: Array, counts: Array) -> pa.Array:
    """A column of bytes, with so many records in each row."""
    starts = (np.r_[0, counts.cumsum()] * records.itemsize).astype(np.int32)
    return pa.Array.from_buffers(
        pa.binary(), len(counts), [None, pa.py_buffer(starts), pa.py_buffer(records.tobytes())]
    )


def _made(open_it: Callable[[], Run], contents: Contents, part: _Part) -> bytes:
    run = open_it()
    batches = [part.shards[first : first + _SHARDS_AT_ONCE] for first in range(0, len(part.shards), _SHARDS_AT_ONCE)]
    return pack_table(pa.concat_tables(contents.rows(run, shards) for shards in batches))


def _rows(run: Run, shards: list[int]) -> pa.Table:
    carried = run.header.carried_names
    copied = [*_COPIED, *(["photos"] if isinstance(run, Rooms) else [])]
    wanted = sorted({*copied, *columns_of(run), *carried.values()})
    tables = [run.results(shard, wanted, MEMBERS) for shard in shards]
    rows = pa.concat_tables(tables)
    ok = pc.equal(rows["status"], "ok").to_numpy()
    extents = Extents.of_table(rows.filter(ok), columns_of(run))

    def spread(values: Array, dtype: Any = None) -> Array:
        every = np.zeros((len(rows), *values.shape[1:]), dtype or values.dtype)
        every[ok] = values
        return every

    counts = np.zeros((len(extents.rows), len(CATEGORIES)), np.uint8)
    np.add.at(counts, (extents.owner, extents.pieces["category"]), 1)
    sites, items = described(extents)
    width, length, area, free_area = _lower_bounds(extents, furnished=not run.header.identity["layout_only"])
    sides = spread(np.sort(np.c_[width, length]), np.float32)
    return pa.table(
        {name: rows[name] for name in copied}
        | {carried_column(name): rows[column] for name, column in carried.items()}
        | {
            "shard": np.repeat(shards, list(map(len, tables))).astype(np.int32),
            "short": sides[:, 0],
            "long": sides[:, 1],
        }
        | {"free_area": spread(free_area, np.float32), "measured": spread(extents.all_walls_seen)}
        | {"area": spread(area, np.float32)}
        | dict(zip(map(count_column, COUNTED), spread(np.c_[counts, extents.opening_counts]).T, strict=True))
        | {"site": packed(spread(sites, SITE), np.ones(len(rows), int))}
        | {"items": packed(items.view(ITEM), spread(sites["count"]))}
    )


def _lower_bounds(extents: Extents, furnished: bool) -> Array:
    """(4, N) of width, length, area and free area. Rows without a scale interval keep their release's figures."""
    width, length, _, area, free_area = (measure.low for measure in Measurements.of(extents, furnished))
    at_face_value = *np.ptp(extents.known, axis=1).T[:2], extents.area, extents.free_area
    return np.where(np.isnan(extents.scale_interval[:, 0]), at_face_value, (width, length, area, free_area))
