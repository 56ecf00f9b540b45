"""Views of rendered rooms, from which a new catalog gets its ordering with no photos."""

from collections.abc import Sequence

import numpy as np

from dollhouse.batch.blocks import Block, score_block
from dollhouse.batch.loading import ModelSource, models_from
from dollhouse.catalog.catalog import built_in_catalog
from dollhouse.matching.ordering import handedness
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.evidence import weigh
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import pack_views
from dollhouse.scene.arrays import Array
from dollhouse.synthetic.perfect_cues import perfect_cues
from dollhouse.synthetic.views import random_view
from dollhouse.viewpoint.closing import true_viewpoint

_BLUR = 1.2  # cells: about as sharp as the network's maps
_FIELD_DEG = (50, 105)


def rendered_gains(source: ModelSource, seeds: Sequence[int]) -> Array:
    """(seeds, hypotheses) float16 gains of the source's catalog, each in one view of a built-in room."""
    models, built_in, rows = models_from(source), built_in_catalog(), []
    hypotheses = range(models.catalog.hypothesis_count)
    for rng in map(np.random.default_rng, seeds):
        scene = random_view(built_in, int(rng.integers(len(built_in.rooms))), rng, field_deg=_FIELD_DEG)
        cues = perfect_cues(scene, np.empty((0, 4)), _BLUR)
        viewpoint = true_viewpoint(scene, scene.camera.focal_px / cues.span)
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        gains = score_block(source, Block([evidence], pack_views([viewpoint], *COARSE_GRID), hypotheses)).ravel()
        rows.append(gains[np.array(hypotheses) ^ handedness(viewpoint)])
    return np.array(rows, np.float16)
