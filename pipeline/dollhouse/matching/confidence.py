"""Signs, visible without the truth, of whether a match is right."""

import numpy as np

from dollhouse.matching.buffer_features import Comparison
from dollhouse.scene.categories import ARE_KIN, Surface

GOOD_OVERLAP = 0.75
"""`confidence` is the chance that the furniture's outline overlaps the true one by at least this much."""

_LITTLE = 0.01  # share of a picture: keeps the ratios meaningful in a room without furniture


def confidence_features(comparison: Comparison) -> dict[str, float]:
    """Named numbers for the confidence model."""
    cues, surfaces = comparison.cues, comparison.buffers.surfaces[::2, ::2]
    drawn = surfaces >= Surface.BED
    union = (cues.furniture + drawn * cues.shell).mean() + _LITTLE
    same_kind = (ARE_KIN[surfaces] * cues.classes.transpose(1, 2, 0)).sum(axis=-1)
    return {
        "constant": 1.0,
        "mask_overlap": float(((drawn * cues.furniture).mean() + _LITTLE) / union),
        "class_overlap": float(((drawn * same_kind).mean() + _LITTLE) / union),
        "doubt": float(np.minimum(cues.furniture, cues.shell).mean() / union),
        "clutter": float(cues.classes[Surface.CLUTTER].mean() / union),
    }
