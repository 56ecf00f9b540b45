"""Finding the lettering that agents and sites print on their photos."""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array

# Pixels, in a picture of about 640 x 480.
_STROKE, _GAP = 7, 11  # the widest stroke, and the widest gap within a line of text
_HEIGHTS = (5, 45)
_CONTRAST = 22  # grey levels
_LEAST_LENGTH = 2.5  # heights
_FILLED = 0.6  # share of its box that a level line of text fills, once its gaps are closed
_STROKES = 1.1  # crossings along each height of its length
_MOST_INK = 0.62


def lettering(pixels: Array) -> Array:
    """The boxes of level rows of thin, light or dark strokes. What is in the room seldom runs level in the picture."""
    grey, found = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.zeros(pixels.shape[:2], bool)
    for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        ink = (cv2.morphologyEx(grey, kind, np.ones((_STROKE, _STROKE), np.uint8)) > _CONTRAST).view(np.uint8)
        rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, _HEIGHTS[1]), np.uint8))
        ink &= ~(rules | cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((_HEIGHTS[1], 1), np.uint8)))
        lines = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, _GAP), np.uint8))
        lines = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((3, _GAP), np.uint8))
        boxes = cv2.connectedComponentsWithStats(lines)[2][1:]
        _, _, wide, high, area = boxes.T
        is_line = (high >= _HEIGHTS[0]) & (high <= _HEIGHTS[1]) & (wide > _LEAST_LENGTH * high)
        for left, top, width, height, _ in boxes[is_line & (area > _FILLED * wide * high)].tolist():
            own = ink[top : top + height, left : left + width]
            if own.mean() < _MOST_INK and np.count_nonzero(np.diff(own)) > 2 * _STROKES * width:
                margin = height // 2 + 1
                found[max(top - margin, 0) : top + height + margin, max(left - height, 0) : left + width + height] = 1
    return found
