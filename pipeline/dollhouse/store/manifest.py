"""`RUN/manifest/`: which photo belongs to which shard. Only a few numbers per photo are ever held in memory.

URLs that have secrets are kept apart, in `RUN/secrets/`, without which a run can be shared.
"""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dollhouse.io.packing import pack_table, unpack_table
from dollhouse.io.tables.columns import column_of, values_of
from dollhouse.photos.entries import Entry
from dollhouse.scene.arrays import Array
from dollhouse.store import version_1
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.results import Row
from dollhouse.store.run import Run
from dollhouse.urls import anonymous

PART = 16384
"""The most entries in one file."""

_ENTRY = {
    **dict.fromkeys(("path", "name", "stamp", "archive", "column", "problem", "id", "content"), pa.string()),
    **dict.fromkeys(("offset", "length", "repeat"), pa.int64()),
    "focal_px": pa.float64(),
    "former_places": pa.list_(pa.uint64()),
}

INDEX = np.dtype(
    [
        ("slot", "i8"),  # see SHARD_CAPACITY
        ("key", "u8"),  # the id
        ("content_key", "u8"),  # the start of the content hash; 0 if the file has not been read
        ("work_key", "u8"),  # equal for entries that must give the same result
        ("listing_key", "u8"),  # changes with anything that a source says about the entry
        ("place_key", "u8"),
        ("on_web", "?"),
    ]
)
_INDEX_FIELDS = list(INDEX.names or ())


class Placed(NamedTuple):
    """An entry and its slot."""

    slot: int
    entry: Entry


def work_digest(entry: Entry) -> str | None:
    """A hash of all that a photo's result depends on within one run."""
    return entry.content and f"{_key(entry.content, *entry.givens):016x}"


def matched_content(entry: Entry, row: Row) -> str | None:
    """The hash of the bytes that a row was made from, which may since have been replaced."""
    as_in_version_1 = work_digest(entry._replace(carried=None))
    return row["content_hash"] or (entry.content if as_in_version_1 == row["digest"] else None)


def content_key(entry: Entry) -> int:
    return int((entry.content or "0")[:16], 16)


def listing_key(entry: Entry) -> int:
    carried = entry.carried and sorted(item for item in entry.carried.items() if item[1] is not None)
    stamp = None if entry.on_web else entry.stamp  # no source knows a download's
    return _key(entry.name, stamp, entry.focal_px, entry.offset, carried or None)


def _key(*facts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(facts).encode()).digest()[:8])


def _index_row(slot: int, entry: Entry) -> tuple[int, ...]:
    key, on_web = int(entry.id, 16), entry.on_web
    if entry.content:
        work = _key(entry.content, *entry.givens)
    else:
        work = _key(anonymous(entry.location), *entry.givens) if on_web else key
    return slot, key, content_key(entry), work, listing_key(entry), entry.place, on_web


class Manifest:
    """A run's entries, in the order of their slots. An entry's `position` in that order never changes."""

    def __init__(self, run: Run) -> None:
        self.run, self._folder = run, run.folder / "manifest"
        parts = sum(name.endswith(".parquet") for name in self._folder.names())
        self._indexes = [_index_of(self._read(part, _INDEX_FIELDS)) for part in range(parts)]

    @property
    def index(self) -> Array:
        """INDEX records."""
        return np.concatenate([np.empty(0, INDEX), *self._indexes])

    @property
    def shard_count(self) -> int:
        return int(self._indexes[-1]["slot"][-1]) // SHARD_CAPACITY + 1 if self._indexes else 0

    def column(self, name: str) -> pa.ChunkedArray:
        """One field of all entries."""
        return pa.chunked_array(
            [chunk for part in range(len(self._indexes)) for chunk in self._read(part, [name])[name].chunks],
            _ENTRY[name],
        )

    def shards(self, wanted: Iterable[int]) -> Iterator[tuple[int, list[Entry]]]:
        """The entries of those shards, in order."""
        chosen = np.isin(self.index["slot"] // SHARD_CAPACITY, np.fromiter(wanted, int))
        for shard, items in itertools.groupby(self.at(np.flatnonzero(chosen)), lambda it: it.slot // SHARD_CAPACITY):
            yield shard, [item.entry for item in items]

    def at(self, positions: Array) -> Iterator[Placed]:
        """The entries at ascending positions."""
        for part, rows, _ in self._by_part(positions):
            yield from self._placed(part, rows)

    def append(self, entries: Sequence[Entry], shard_sizes: Sequence[int]) -> None:
        """Add one file of new shards."""
        sizes = enumerate(shard_sizes, self.shard_count)
        slots = [shard * SHARD_CAPACITY + i for shard, size in sizes for i in range(size)]
        index = np.array([_index_row(*item) for item in zip(slots, entries, strict=True)], INDEX)
        self._write(len(self._indexes), entries, index)

    def change(self, positions: Iterable[int], changed: Callable[[int, Entry], Entry]) -> None:
        """Replace entries by what `changed` makes of each position and its entry. Only what differs is written."""
        for part, rows, first in self._by_part(np.array(sorted(positions), int)):
            entries, index = [item.entry for item in self._placed(part)], self._indexes[part].copy()
            differs = False
            for row in rows.tolist():
                old, new = entries[row], changed(first + row, entries[row])
                if new != old:
                    index[row] = _index_row(index[row]["slot"], new)
                    differs |= index[row] != self._indexes[part][row] or (new.link, new.stamp) != (old.link, old.stamp)
                    entries[row] = new
            if differs:
                self._write(part, entries, index)

    def rewrite(self, changed: Callable[[Entry], Entry]) -> None:
        """Write every file anew, in today's format."""
        for part in range(len(self._indexes)):
            placed = [Placed(slot, changed(entry)) for slot, entry in self._placed(part)]
            self._write(part, [item.entry for item in placed], np.array([_index_row(*item) for item in placed], INDEX))

    def _by_part(self, positions: Array) -> Iterator[tuple[int, Array, int]]:
        """Each file that has some of the positions, its rows for them, and its first position."""
        first = 0
        for part, index in enumerate(self._indexes):
            low, high = np.searchsorted(positions, [first, first + len(index)])
            if high > low:
                yield part, positions[low:high] - first, first
            first += len(index)

    def _read(self, part: int, columns: list[str] | None = None) -> pa.Table:
        return unpack_table(self._folder.require(f"{part:06}.parquet"), columns)

    def _placed(self, part: int, rows: Array | None = None) -> list[Placed]:
        table = self._read(part) if rows is None else self._read(part).take(rows)
        columns = {name: table[name].to_pylist() for name in _ENTRY if name in table.column_names}
        if "carried" in table.column_names:
            columns["carried"] = values_of(table["carried"])
        if secrets := self.run.folder.read(f"secrets/{part:06}.parquet"):
            links = dict(zip(*unpack_table(secrets).to_pydict().values(), strict=True))
            columns["link"] = [links.get(id_) for id_ in columns["id"]]
        fields = [columns.get(name) or itertools.repeat(Entry._field_defaults[name]) for name in Entry._fields]
        entries = map(Entry._make, zip(*fields, strict=False))
        if "place_key" not in table.column_names:
            entries = map(version_1.entry, entries)
        return list(map(Placed._make, zip(table["slot"].to_pylist(), entries, strict=True)))

    def _write(self, part: int, entries: Sequence[Entry], index: Array) -> None:
        fields = dict(zip(Entry._fields, zip(*entries, strict=True), strict=True))
        columns = {name: pa.array(fields[name], kind) for name, kind in _ENTRY.items()}
        if carried := self.run.carried:
            cells = [column_of([(row or {}).get(f.name) for row in fields["carried"]], f.type) for f in carried]
            columns["carried"] = pa.StructArray.from_arrays(cells, carried.names)
        if links := {entry.id: entry.link for entry in entries if entry.link}:
            secrets = pa.table({"id": list(links), "link": list(links.values())})
            self.run.folder.write_private(f"secrets/{part:06}.parquet", pack_table(secrets))
        else:
            self.run.folder.remove_file(f"secrets/{part:06}.parquet")
        table = pa.table(columns | {name: index[name] for name in _INDEX_FIELDS})
        self.run.folder.write(f"manifest/{part:06}.parquet", pack_table(table))
        self._indexes[part : part + 1] = [index]


def _index_of(table: pa.Table) -> Array:
    index = np.zeros(len(table), INDEX)
    index["place_key"] = table["key"]  # in format version 1 no photo has moved
    for name in table.column_names:
        index[name] = table[name]
    return index
