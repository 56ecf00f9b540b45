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
    stored_at: list[int]
    """For each entry, its slot in the run that lends its cues, or -1."""
    may_copy: bool
    """Whether the other shards that hold originals are finished."""


class Plan:
    """The shards whose done record is missing, is for other entries, or counts failures."""

    def __init__(self, run: Run, manifest: Manifest, lender: Run | None = None) -> None:
        self._manifest, index = manifest, manifest.index
        _, first, group = np.unique(index["work_key"], return_index=True, return_inverse=True)
        self._originals = index["slot"][first[group]]
        self._stored_at = _slots_in(Manifest(lender).index, index["content_key"]) if lender else np.full(len(index), -1)
        self._starts = np.searchsorted(index["slot"], np.arange(manifest.shard_count + 1) * SHARD_CAPACITY)
        facts = np.c_[index["listing_key"], index["work_key"], index["key"][first[group]]]
        self._fingerprints = [
            hashlib.sha256(rows.tobytes()).hexdigest()[:16] for rows in np.split(facts, self._starts[1:-1])
        ]

        done = run.done()
        self.pending = [
            shard
            for shard, fingerprint in enumerate(self._fingerprints)
            if shard not in done or done[shard].fingerprint != fingerprint or done[shard].counts.get("failed")
        ]
        self.waiting = [s for s in self.pending if self._originals[self._rows(s)].min() < s * SHARD_CAPACITY]
        """Pending shards with duplicates of photos in earlier shards. They are visited again when those are in."""
        self.photos, self.shard_count = len(index), manifest.shard_count
        self.needs_network = bool(((self._stored_at < 0) & (index["content_key"] != 0)).any())
        self.pending_photos = int(np.diff(self._starts)[self.pending].sum())

    def _rows(self, shard: int) -> slice:
        return slice(*self._starts[shard : shard + 2])

    def shards(self, second_pass: bool) -> Iterator[Shard]:
        """The work of the first or the second pass."""
        waiting = set(self.waiting)
        for number, entries in self._manifest.shards(self.waiting if second_pass else self.pending):
            originals = self._originals[self._rows(number)]
            stored_at = self._stored_at[self._rows(number)]
            may_copy = second_pass or number not in waiting
            yield Shard(number, self._fingerprints[number], entries, originals.tolist(), stored_at.tolist(), may_copy)


def _slots_in(index: Array, content_keys: Array) -> Array:
    keys, first = np.unique(index["content_key"], return_index=True)
    if not len(keys):
        return np.full(len(content_keys), -1)
    nearest = np.searchsorted(keys, content_keys).clip(max=len(keys) - 1)
    return np.where(keys[nearest] == content_keys, index["slot"][first[nearest]], -1)
