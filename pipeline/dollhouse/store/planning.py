"""Which shards of a run still need work."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dollhouse.photos.entries import Entry
from dollhouse.scene.arrays import Array
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import Manifest
from dollhouse.store.run import Run


class Shard(NamedTuple):
    """All that a worker is told about one shard."""

    number: int
    fingerprint: str
    entries: list[Entry]
    originals: list[int]
    """For each entry, the slot of the first entry with the same content: its own, unless it is a duplicate."""
    original_keys: list[int]
    """The ids of those entries."""
    lent_slots: list[int]
    """For each entry, its slot in the run that lends its cues, or -1."""
    first_pass: bool
    """Failures are tried again in the first pass. Originals in other shards can be copied only in later ones."""


class Plan:
    """The shards whose done record is missing or is for other entries and, in a first pass, those with failures."""

    def __init__(self, manifest: Manifest, lender: Run | None = None, first_pass: bool = True) -> None:
        self._manifest, self._first_pass, index = manifest, first_pass, manifest.index
        _, first, group = np.unique(index["work_key"], return_index=True, return_inverse=True)
        self._originals, self._original_keys = index["slot"][first[group]], index["key"][first[group]]
        self._lent_slots = _lent_slots(index, Manifest(lender)) if lender else np.full(len(index), -1)
        self._starts = np.searchsorted(index["slot"], np.arange(manifest.shard_count + 1) * SHARD_CAPACITY)
        self._fingerprints = _fingerprints(index, self._original_keys, self._starts)
        self.photos, self.shard_count = len(index), manifest.shard_count

        records = manifest.run.done()
        self.done = {shard: record for shard, record in records.items() if self._holds(shard, record.fingerprint)}
        """The records that still hold."""
        retried = {shard for shard, record in self.done.items() if record.counts.get("failed") or record.kept}
        finished = self.done.keys() - retried if first_pass else self.done.keys()
        self.pending = [shard for shard in range(self.shard_count) if shard not in finished]
        self.pending_photos = int(np.diff(self._starts)[self.pending].sum())
        self.needs_network = bool(((self._lent_slots < 0) & (index["content_key"] != 0) | index["on_web"]).any())

    def _holds(self, shard: int, fingerprint: str) -> bool:
        return shard < len(self._fingerprints) and self._fingerprints[shard] == fingerprint

    def shards(self) -> Iterator[Shard]:
        """The pending ones."""
        for number, entries in self._manifest.shards(self.pending):
            rows = slice(*self._starts[number : number + 2])
            columns = (column[rows].tolist() for column in (self._originals, self._original_keys, self._lent_slots))
            originals, original_keys, lent_slots = columns
            yield Shard(
                number, self._fingerprints[number], entries, originals, original_keys, lent_slots, self._first_pass
            )


def _fingerprints(index: Array, original_keys: Array, starts: Array) -> list[str]:
    """For each shard, a hash of all that its rows depend on, apart from what only downloading can tell."""
    moved = index["place_key"] ^ index["key"]  # 0 for a photo that is where it was first seen
    work = np.where(index["on_web"], index["key"], index["work_key"])
    facts = np.c_[index["listing_key"] ^ moved, work, original_keys]
    return [hashlib.sha256(rows.tobytes()).hexdigest()[:16] for rows in np.split(facts, starts[1:-1])]


def _lent_slots(index: Array, manifest: Manifest) -> Array:
    """By content or, for a photo that has not been read, by place."""
    lender = manifest.index
    if manifest.run.header.format_version == 1:  # its ids are hashes of URLs with their secrets
        lender["place_key"] = [entry.place for _, entry in manifest.at(np.arange(len(lender)))]
    by_content, by_place = (_slots_in(lender, field, index[field]) for field in ("content_key", "place_key"))
    return np.where(index["content_key"] != 0, by_content, by_place)


def _slots_in(index: Array, field: str, wanted: Array) -> Array:
    keys, first = np.unique(index[field], return_index=True)
    if not len(keys):
        return np.full(len(wanted), -1)
    nearest = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[nearest] == wanted, index["slot"][first[nearest]], -1)
