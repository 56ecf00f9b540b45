"""`RUN/receipts/`: what downloads held. Workers write it down, and the client moves it into the manifest."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import PART, Manifest
from dollhouse.store.run import Run

_FILES_AT_ONCE = 4 * PART // SHARD_CAPACITY


class Receipt(NamedTuple):
    """The `Entry` fields that only a download can tell."""

    content: str
    stamp: str | None


def write_receipts(run: Run, shard: int, receipts: Mapping[int, Receipt]) -> None:
    """`receipts` are by slot."""
    if receipts:
        run.folder.write(f"receipts/{shard:06}.json", json.dumps(receipts).encode())


def take_receipts(manifest: Manifest) -> None:
    folder = manifest.run.folder / "receipts"
    names = [name for name in folder.names() if name.endswith(".json")]
    for first in range(0, len(names), _FILES_AT_ONCE):
        files = folder.read_all(names[first : first + _FILES_AT_ONCE]).values()
        _enter(manifest, {int(slot): Receipt(*item) for text in files for slot, item in json.loads(text).items()})
    if names:
        manifest.run.folder.remove("receipts")


def _enter(manifest: Manifest, by_slot: dict[int, Receipt]) -> None:
    """A receipt also serves the other entries that wait for the same link."""
    index = manifest.index
    positions = np.searchsorted(index["slot"], list(by_slot))
    receipts = dict(zip(positions.tolist(), by_slot.values(), strict=True))
    unread = index["content_key"] == 0
    by_link = {int(index["work_key"][position]): receipts[position] for position in positions[unread[positions]]}
    waiting = np.flatnonzero(unread & np.isin(index["work_key"], np.array(list(by_link), np.uint64)))
    receipts = {position: by_link[int(index["work_key"][position])] for position in waiting.tolist()} | receipts
    manifest.change(receipts, lambda position, entry: entry._replace(**receipts[position]._asdict()))
