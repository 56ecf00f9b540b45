"""An ordering from a score tensor that need not fit in memory."""

from typing import Any

import dask
import dask.array
import numpy as np

from dollhouse.matching.ordering import RANK, Ordering, greedy_sequence, leaders

_VIEWS_PER_CHUNK = 256


def fit_ordering(gains: Any, client: Any) -> Ordering:
    """From a (views, hypotheses) Dask or NumPy array, by a randomised SVD that passes over it a few times."""
    gains = dask.array.asarray(gains, name=False).rechunk((_VIEWS_PER_CHUNK, -1)).astype(np.float32)
    options = {"scheduler": client or "synchronous"}
    best = [dask.delayed(leaders)(block) for block in gains.to_delayed().ravel()]
    mean, variance, *best = dask.compute(gains.mean(axis=0), gains.var(axis=0).sum(), *best, **options)
    rank = min(RANK, *gains.shape)
    with dask.config.set(options):
        _, strengths, directions = dask.array.linalg.svd_compressed(gains - mean, rank, n_power_iter=2, seed=0)
        strengths, directions = dask.compute(strengths / np.sqrt(len(gains)), directions)
    noise = np.sqrt(max(variance - np.square(strengths).sum(), 0) / gains.shape[1]) + 1e-3
    return Ordering(greedy_sequence(best), mean, (directions * strengths[:, None]).astype(np.float32), float(noise))
