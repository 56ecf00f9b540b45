"""`RUN/manifest/`: which photo belongs to which shard. Only a few numbers per photo are ever held in memory."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dollhouse.photos.entries import Entry
from dollhouse.scene.arrays import Array
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.packing import pack_table, unpack_table
from dollhouse.store.run import Run

Survey = Callable[[Iterable[list[tuple[Entry, str | None]]]], Iterable[list[Entry]]]
"""Applies `photos.entries.survey` to batches, and keeps their order."""

_PART = 16384  # entries in one file
_SURVEYED_AT_ONCE = 1024
_SHARDS_PER_WORKER = 8  # in a small run, so that progress shows
_SMALL_SHARD = 3  # photos: writing a shard costs about a third of one

_ENTRY = {
    **dict.fromkeys(("path", "name", "stamp"), pa.string()),
    "focal_px": pa.float64(),
    "archive": pa.string(),
    **dict.fromkeys(("offset", "length"), pa.int64()),
    **dict.fromkeys(("id", "content"), pa.string()),
}

INDEX = np.dtype(
    [
        ("slot", "i8"),  # see SHARD_CAPACITY
        ("key", "u8"),  # the id
        ("content_key", "u8"),  # the start of the content hash; 0 if the file could not be read
        ("work_key", "u8"),  # equal for entries that must give the same result
        ("listing_key", "u8"),  # changes with anything that a source says about the entry
    ]
)
_INDEX_FIELDS = list(INDEX.names or ())


class Placed(NamedTuple):
    """An entry and its slot."""

    slot: int
    entry: Entry


def work_digest(entry: Entry) -> str | None:
    """A hash of all that a photo's result depends on within one run."""
    return entry.content and f"{_key(entry.content, entry.focal_px):016x}"


def _key(*facts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(facts).encode()).digest()[:8])


def _listing_key(entry: Entry) -> int:
    carried = entry.carried and sorted(item for item in entry.carried.items() if item[1] is not None)
    return _key(entry.name, entry.stamp, entry.focal_px, entry.offset, carried or None)


def _index_row(slot: int, entry: Entry) -> tuple[int, ...]:
    content, work = (entry.content or "0")[:16], work_digest(entry) or entry.id
    return slot, int(entry.id, 16), int(content, 16), int(work, 16), _listing_key(entry)


class Manifest:
    """A run's entries, in the order in which they were first listed, which is also that of their slots."""

    def __init__(self, run: Run) -> None:
        self._run, self._folder = run, run.folder / "manifest"
        self._parts = [name for name in self._folder.names() if name.endswith(".parquet")]
        self._indexes = [_index_of(self._read(part, _INDEX_FIELDS)) for part in range(len(self._parts))]

    @property
    def index(self) -> Array:
        """INDEX records."""
        return np.concatenate([np.empty(0, INDEX), *self._indexes])

    @property
    def shard_count(self) -> int:
        return int(self._indexes[-1]["slot"][-1]) // SHARD_CAPACITY + 1 if self._indexes else 0

    def _read(self, part: int, columns: list[str] | None = None) -> pa.Table:
        return unpack_table(self._folder.require(self._parts[part]), columns)

    def _placed(self, table: pa.Table) -> list[Placed]:
        columns = {name: table[name].to_pylist() for name in _ENTRY}
        columns["carried"] = table["carried"].to_pylist() if len(self._run.carried) else [None] * len(table)
        entries = map(Entry._make, zip(*(columns[name] for name in Entry._fields), strict=True))
        return list(map(Placed._make, zip(table["slot"].to_pylist(), entries, strict=True)))

    def _write(self, part: int, placed: list[Placed]) -> None:
        index = np.array([_index_row(*item) for item in placed], INDEX)
        types = _ENTRY | ({"carried": pa.struct(self._run.carried)} if len(self._run.carried) else {})
        columns = {name: pa.array([getattr(entry, name) for _, entry in placed], kind) for name, kind in types.items()}
        table = pa.table(columns | {name: index[name] for name in _INDEX_FIELDS})
        self._parts[part : part + 1], self._indexes[part : part + 1] = [f"{part:06}.parquet"], [index]
        self._run.folder.write(f"manifest/{self._parts[part]}", pack_table(table))

    def shards(self, wanted: Iterable[int]) -> Iterator[tuple[int, list[Entry]]]:
        """The entries of those shards, in order."""
        numbers = np.fromiter(wanted, int)
        for part, index in enumerate(self._indexes):
            if (chosen := np.isin(index["slot"] // SHARD_CAPACITY, numbers)).any():
                placed = self._placed(self._read(part).filter(chosen))
                for shard, items in itertools.groupby(placed, lambda item: item.slot // SHARD_CAPACITY):
                    yield shard, [item.entry for item in items]

    def update(self, entries: Iterable[Entry], survey: Survey, workers: int) -> None:
        """Add new entries in new shards, and bring those that changed up to date. Nothing is ever removed."""
        known = _Lookup(self._indexes)
        new: list[Entry] = []
        changed: dict[int, dict[int, Entry]] = {}
        for entry in itertools.chain.from_iterable(survey(self._to_survey(entries, known))):
            if (place := known.find(entry.id)) is None:
                new.append(entry)
            elif self._indexes[place[0]][place[1]].item()[1:] != _index_row(0, entry)[1:]:
                changed.setdefault(place[0], {})[place[1]] = entry
            if len(new) == _PART or (place and sum(map(len, changed.values())) == 4 * _PART):
                self._flush(new, changed, workers)
        self._flush(new, changed, workers)

    def _to_survey(self, entries: Iterable[Entry], known: "_Lookup") -> Iterator[list[tuple[Entry, str | None]]]:
        """Batches of entries that may be new or changed, each with the hash and stamp that the manifest has for it."""
        confirmed = cache(lambda part: self._read(part, ["stamp", "content"]).columns)
        settled = cache(lambda part: self._indexes[part]["listing_key"] * (self._indexes[part]["content_key"] != 0))
        batch: list[tuple[Entry, str | None]] = []
        for entry in entries:
            if (place := known.find(entry.id)) is None:
                batch.append((entry, None))
            elif entry.stamp is None or settled(place[0])[place[1]] != _listing_key(entry):
                stamp, content = (column[place[1]].as_py() for column in confirmed(place[0]))
                batch.append((entry._replace(content=content), stamp))
            if len(batch) == _SURVEYED_AT_ONCE:
                yield batch
                batch = []
        if batch:
            yield batch

    def _flush(self, new: list[Entry], changed: dict[int, dict[int, Entry]], workers: int) -> None:
        for part, rows in changed.items():
            old = self._placed(self._read(part))
            self._write(part, [Placed(slot, rows.get(row, entry)) for row, (slot, entry) in enumerate(old)])
        if new:
            sizes = enumerate(_shard_sizes(len(new), workers), self.shard_count)
            slots = [shard * SHARD_CAPACITY + i for shard, size in sizes for i in range(size)]
            self._write(len(self._parts), list(map(Placed._make, zip(slots, new, strict=True))))
        new.clear()
        changed.clear()


def _shard_sizes(count: int, workers: int) -> Iterator[int]:
    """The last shards of a listing shrink, so that the workers finish together."""
    usual = int(np.clip(count // (_SHARDS_PER_WORKER * workers), 1, SHARD_CAPACITY))
    full = count == _PART
    while count:
        size = SHARD_CAPACITY if full else min(usual, count, max(count // (2 * workers), _SMALL_SHARD))
        count -= size
        yield size


def _index_of(table: pa.Table) -> Array:
    return np.rec.fromarrays([column.to_numpy() for column in table.columns], INDEX).view(INDEX, np.ndarray)


class _Lookup:
    """From an id to its part and row."""

    def __init__(self, indexes: list[Array]) -> None:
        self._places = {
            key: part * _PART + row
            for part, index in enumerate(indexes)
            for row, key in enumerate(index["key"].tolist())
        }

    def find(self, id_: str) -> tuple[int, int] | None:
        place = self._places.get(int(id_, 16))
        return None if place is None else divmod(place, _PART)
