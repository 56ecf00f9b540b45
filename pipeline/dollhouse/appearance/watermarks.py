"""Finding the lettering that agents and sites print on their photos."""

from collections.abc import Iterator

import cv2
import numpy as np

from dollhouse.scene.arrays import Array

# Pixels, in a picture of about 640 x 480.
_STROKE, _GAP = 7, 11  # the widest stroke, and the widest gap within a line of text
_HEIGHTS = (5, 45)

_CONTRASTS = (18, 50)  # grey levels: for faint letters on a plain surface, and for strong ones on a pattern
_LEAST_LENGTH = 2.2  # heights
_FILLED = 0.6  # share of its box that a level line of text fills, once its gaps are closed
_CROSSINGS = 1.6  # edges of strokes along a row, for each height of its length
_INK = (0.15, 0.7)  # share of its box
_ALONE = 0.2  # the ink above and below a line, against its own


def lettering(pixels: Array) -> Array:
    """The boxes of level rows of thin, light or dark strokes. What is in the room seldom runs level in the picture."""
    grey, found = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.zeros(pixels.shape[:2], bool)
    for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        strokes = cv2.morphologyEx(grey, kind, np.ones((_STROKE, _STROKE), np.uint8))
        for left, top, wide, high in (box for level in _CONTRASTS for box in _lines((strokes > level).view(np.uint8))):
            found[max(top - high // 2, 0) : top + high + high // 2, max(left - high, 0) : left + wide + high] = True
    return found


def _lines(ink: Array) -> Iterator[tuple[int, int, int, int]]:
    rows = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, _GAP), np.uint8))
    rows = cv2.morphologyEx(rows, cv2.MORPH_OPEN, np.ones((3, _GAP), np.uint8))
    for contour in cv2.findContours(rows, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, wide, high = box = cv2.boundingRect(contour)
        is_line = _HEIGHTS[0] <= high <= _HEIGHTS[1] and wide > _LEAST_LENGTH * high
        if is_line and cv2.contourArea(contour) > _FILLED * (wide - 1) * (high - 1):
            own = ink[top : top + high, left : left + wide]
            around = ink[max(top - high // 2 - 1, 0) : top + high + high // 2 + 1, left : left + wide].sum() - own.sum()
            has_strokes = np.count_nonzero(np.diff(own)) > _CROSSINGS * wide and _INK[0] < own.mean() < _INK[1]
            if has_strokes and around < _ALONE * own.sum():
                yield box
