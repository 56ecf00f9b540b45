"""Taking a listing into a run's manifest. Nothing is ever removed, and nothing known is replaced by less."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dollhouse.io.tables.columns import Columns
from dollhouse.photos.entries import Entry, place_key
from dollhouse.photos.surveying import Sighting
from dollhouse.scene.arrays import Array
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import PART, Manifest, content_key, listing_key
from dollhouse.store.relinking import Arrival, Relinking, Survey
from dollhouse.store.sharding import shard_sizes, tapering_entries

_CHANGES_AT_ONCE = 4 * PART


@dataclass
class Findings:
    """What listings have shown of photos that the run already had."""

    moved: int = 0
    missing: int = 0
    """Those that were read once, and cannot be now."""


class Update:
    """One listing's way into the manifest. `ask_servers` is whether downloaded photos are checked for changes."""

    def __init__(self, manifest: Manifest, columns: Columns, survey: Survey, workers: int, ask_servers: bool) -> None:
        self._manifest, self._columns, self._survey = manifest, columns, survey
        self._workers, self._ask_servers = workers, ask_servers
        self._index = manifest.index
        self._position_of = dict(zip(self._index["place_key"].tolist(), itertools.count()))
        self._ids, self._contents = np.sort(self._index["key"]), np.sort(self._index["content_key"])
        self._new: list[Entry] = []
        self._changed: dict[int, Arrival] = {}
        self._added = 0

    def take(self, entries: Iterable[Entry], findings: Findings) -> None:
        """Add new entries in new shards, follow those that moved, and bring the others up to date."""
        with Relinking(self._manifest, self._position_of) as relinking:
            for entry in self._survey(self._to_survey(entries)):
                position = self._position_of.get(entry.place) if self._position_of else None
                if self._may_have_moved(position, entry):
                    relinking.add(Arrival(position, entry))
                    continue
                if position is not None and not entry.content and not entry.on_web:
                    findings.missing += bool(self._index["content_key"][position])
                self._place(Arrival(position, entry))
            self._write_changes()
            for arrival in relinking.resolved(self._survey):
                if arrival.position is not None and not arrival.outdated:
                    findings.moved += int(self._index["place_key"][arrival.position]) != arrival.entry.place
                self._place(arrival)
        self._write_changes()
        self._write_new(shard_sizes(len(self._new), self._workers, before=self._added))

    def _to_survey(self, entries: Iterable[Entry]) -> Iterator[Sighting]:
        """The entries that may be new or changed, each with the hash and the stamp that the manifest has for it."""
        settled = self._index["listing_key"] * (self._index["content_key"] != 0)
        for entry in entries:
            position = self._position_of.get(entry.place) if self._position_of else None
            if position is not None and entry.stamp and not entry.link and settled[position] == listing_key(entry):
                continue
            if position is None or entry.content:
                yield Sighting(entry, entry.stamp if entry.content else None)
                continue
            stamp, content = (column[position].as_py() for column in self._confirmed)
            trusted = content and (self._ask_servers or not entry.on_web)
            yield Sighting(entry._replace(content=content), stamp if trusted else None)

    @cached_property
    def _confirmed(self) -> tuple[pa.ChunkedArray, ...]:
        return self._manifest.column("stamp"), self._manifest.column("content")

    def _may_have_moved(self, position: int | None, entry: Entry) -> bool:
        """Whether this file may be another entry's photo, or the photo that was here may be elsewhere."""
        if entry.on_web or not len(self._index):
            return False
        if position is None:
            return not entry.content or _holds(self._contents, content_key(entry))
        return bool(entry.content) and content_key(entry) != self._index["content_key"][position]

    def _place(self, arrival: Arrival) -> None:
        position, entry, _ = arrival
        if position is not None:
            self._changed[position] = arrival
            if len(self._changed) == _CHANGES_AT_ONCE:
                self._write_changes()
            return
        while len(self._ids) and _holds(self._ids, int(entry.id, 16)):  # the id of a photo that has moved on from here
            entry = entry._replace(id=f"{place_key(entry.id):016x}")
        self._new.append(entry)
        if len(self._new) == PART + tapering_entries(self._workers):
            self._write_new([SHARD_CAPACITY] * (PART // SHARD_CAPACITY))

    def _write_changes(self) -> None:
        run = self._manifest.run
        run.carry(self._columns.schema)
        edited_on_web = [position for position, arrival in self._changed.items() if _edited_on_web(arrival.entry)]
        for shard in np.unique(self._index["slot"][edited_on_web] // SHARD_CAPACITY).tolist():
            run.mark_undone(shard)  # a fingerprint leaves out what downloads hold
        self._manifest.change(self._changed, lambda position, stored: _merged(stored, self._changed[position]))
        self._changed.clear()

    def _write_new(self, sizes: list[int]) -> None:
        """Write the first of the new entries, as shards of those sizes."""
        self._manifest.run.carry(self._columns.schema)
        while sizes:
            count = int(np.searchsorted(np.cumsum(sizes), PART, side="right"))
            part, sizes = sizes[:count], sizes[count:]
            self._manifest.append(self._new[: sum(part)], part)
            del self._new[: sum(part)]
            self._added += sum(part)


def _holds(ascending: Array, key: int) -> bool:
    position = ascending.searchsorted(np.uint64(key))
    return bool(position < len(ascending) and int(ascending[position]) == key)


def _edited_on_web(entry: Entry) -> bool:
    return entry.on_web and bool(entry.stamp) and not entry.content


def _merged(stored: Entry, arrival: Arrival) -> Entry:
    """What a listing says wins, and what it does not say stays."""
    listed = arrival.entry
    if arrival.outdated:
        listed = stored._replace(carried=listed.carried, focal_px=listed.focal_px, states_focal=listed.states_focal)
    moved = listed.place != stored.place
    entry = listed._replace(
        id=stored.id,
        name=listed.name if moved or listed.carried is not None else stored.name,
        focal_px=listed.focal_px if listed.states_focal else stored.focal_px,
        states_focal=False,
        carried={**(stored.carried or {}), **(listed.carried or {})} or None,
        former_places=[*(stored.former_places or ()), stored.place] if moved else stored.former_places,
    )
    if listed.content or _edited_on_web(listed):
        return entry
    return entry._replace(stamp=stored.stamp, content=stored.content)
