"""Passages that the detector overlooks, found where the depth cue runs on through a wall."""

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.detections import DETECTION
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.detection import CLASSES, box_around

_BEYOND = 1.25  # times a wall's depth
_LEAST_CELLS = 40
_KNEE, _HEAD = 0.5, 1.6  # metres: a passage reaches from below the first to above the second
_WIDEST = 2.2  # metres
_SCORE = 0.3  # such a gap counts like a detection of that score


def gaps_in(walls: Buffers, cues: Cues) -> Array:
    """DETECTION records, for a room that is drawn without furniture on the cue grid."""
    on_wall, further = walls.surfaces == Surface.WALL, cues.depth / walls.depth
    usual = np.median(further[cues.shell > 0.5]) if (cues.shell > 0.5).any() else np.inf
    labels = cv2.connectedComponents((on_wall & (further > _BEYOND * usual)).view(np.uint8), connectivity=4)[1]
    large = 1 + np.flatnonzero(np.bincount(labels.ravel())[1:] >= _LEAST_CELLS)
    points, found = walls.points(), []
    for gap in (labels == label for label in large):
        low, high = points[gap].min(axis=0), points[gap].max(axis=0)
        if low[2] < _KNEE and high[2] > _HEAD and (high - low)[:2].max() < _WIDEST:
            found.append((CLASSES.index("passage"), _SCORE, 0, box_around(gap), np.zeros(2)))
    return np.array(found, DETECTION)
