"""How many photos go into each shard."""

import numpy as np

from dollhouse.store.cue_store import SHARD_CAPACITY

_SHARDS_PER_WORKER, _ENOUGH_SHARDS = 8, 64  # in a small run, so that progress shows
_TAPER = 2  # what is left is always enough for this many shards per worker
_LAST_SHARE = 0.04  # of a worker's photos are in its last shard: it idles for half of that on average
_SMALL_SHARD = 3  # photos: writing a shard costs about a third of one


def tapering_entries(workers: int) -> int:
    """How many photos at the end of a listing go into shards that are not full."""
    return _TAPER * workers * SHARD_CAPACITY


def shard_sizes(count: int, workers: int, before: int = 0) -> list[int]:
    """For the last `count` photos of a listing. The last shards shrink, so that the workers finish together."""
    total, sizes = before + count, []
    usual = int(np.clip(total // min(_SHARDS_PER_WORKER * workers, _ENOUGH_SHARDS), 1, SHARD_CAPACITY))
    smallest = int(np.clip(_LAST_SHARE * total / workers, _SMALL_SHARD, SHARD_CAPACITY // 8))
    while count:
        size = min(usual, max(count // (_TAPER * workers), smallest))
        for _ in range(workers):  # a round of equal shards
            if count:
                sizes.append(min(size, count))
                count -= sizes[-1]
    return sizes
