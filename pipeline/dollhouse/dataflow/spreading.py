"""A renderer that is a whole cluster, so that the exhaustive search of one photo can occupy it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dollhouse.batch.blocks import Block, score_block
from dollhouse.batch.loading import ModelSource
from dollhouse.dataflow.pool import Pool
from dollhouse.scene.arrays import Array

HYPOTHESES_PER_BLOCK = 8192


@dataclass(frozen=True)
class ClusterRenderer:
    """Scores blocks of one viewpoint by a range of hypotheses."""

    pool: Pool
    source: ModelSource
    description = "the cluster"

    def gains(self, evidence: Array, views: Array, view_of: Array, hypotheses: Array) -> Array:
        """See `Renderer.gains`. Every hypothesis up to the last one asked for is scored in every view."""
        every = range(int(hypotheses.max()) + 1)
        blocks = (
            Block([evidence], views[view : view + 1], every[start : start + HYPOTHESES_PER_BLOCK])
            for view in range(len(views))
            for start in every[::HYPOTHESES_PER_BLOCK]
        )
        parts = [gains.ravel() for _, gains in self.pool.map(partial(score_block, self.source), blocks, ordered=True)]
        return np.concatenate(parts).reshape(len(views), -1)[view_of, hypotheses]
