"""Straight line segments."""

import cv2
import numpy as np

from dollhouse.cues.segments import segments_in
from dollhouse.scene.arrays import Array, size_of

MOST_LINES = 320

_SPAN = 360  # pixels at which lines are sought: more give no better cameras
_BLUR = 0.6  # pixels there, against staircases
_SHORTEST = 0.022  # of the picture's span: 12 pixels at 640 x 480
_MARGIN = 0.012  # of the span: a segment that hugs the picture's edge is the edge of a frame


def detect_lines(pixels: Array) -> Array:
    """(N, 4) ends x1, y1, x2, y2 as shares of the picture's width and height, the longest first."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    scale = float(np.clip(_SPAN / np.sqrt(grey.size), 0.3, 0.8))
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _BLUR / scale, borderType=cv2.BORDER_REPLICATE)
    ends = segments_in(cv2.resize(smooth, None, fx=scale, fy=scale)).reshape(-1, 2, 2) / scale
    size, span = np.array(size_of(grey)), np.sqrt(grey.size)
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    on_edge = (np.minimum(ends, size - ends) < _MARGIN * span).all(axis=1).any(axis=1)
    (kept,) = np.nonzero((lengths > _SHORTEST * span) & ~on_edge)
    return (ends[kept[np.argsort(-lengths[kept], kind="stable")[:MOST_LINES]]] / size).reshape(-1, 4).clip(0, 1)
