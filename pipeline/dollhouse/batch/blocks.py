"""Scoring one block of the photo x viewpoint x hypothesis x feature tensor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.batch.loading import ModelSource, models_from
from dollhouse.scene.arrays import Array


class Block(NamedTuple):
    """Some viewpoints of one photo, and a range of hypotheses."""

    evidence: Sequence[Array]
    """One stack per feature."""
    views: Array
    hypotheses: range


def score_block(source: ModelSource, block: Block) -> Array:
    """(views, hypotheses, features) gains over each view's empty room."""
    renderer = models_from(source).search.renderer
    view_of, hypotheses = np.meshgrid(np.arange(len(block.views)), block.hypotheses, indexing="ij")
    gains = [renderer.gains(planes, block.views, view_of.ravel(), hypotheses.ravel()) for planes in block.evidence]
    return np.stack(gains, axis=-1).reshape(*view_of.shape, -1)
