"""Finding the picture inside an added frame or above a caption strip."""

import numpy as np

from dollhouse.scene.arrays import Array

_WIDEST = 0.25  # share of a side that one border may take
_SAME = 5  # levels within which JPEG keeps a flat colour
_STEP = 14  # levels by which the picture differs from its border
_PLAIN = 0.75  # share of a border that has its colour; the rest may be lettering or a logo


def content_box(pixels: Array) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of what is left of an (rows, columns, 3) picture without its plain borders."""
    rows, columns = pixels.shape[:2]
    sideways = pixels.transpose(1, 0, 2)
    left, right = _border(sideways), columns - _border(sideways[::-1])
    top, bottom = _border(pixels[:, left:right]), rows - _border(pixels[::-1, left:right])
    if top or bottom < rows:  # a caption strip can hide the side borders' edges
        sideways = sideways[:, top:bottom]
        left, right = _border(sideways), columns - _border(sideways[::-1])
    return left, top, right, bottom


def _border(pixels: Array) -> int:
    """How many leading rows are border: one colour, ending in a straight step. A blown-out wall has no such step."""
    strip = pixels[: int(len(pixels) * _WIDEST) + 3, :: max(pixels.shape[1] // 96, 1)].astype(np.int16)
    color = np.median(strip[0], axis=0)
    if len(strip) < 8 or (np.abs(strip[0] - color).max(axis=1) <= _SAME).mean() < 0.9:
        return 0
    distance = np.abs(strip - color).max(axis=2)
    plain_so_far = (distance <= _SAME).mean(axis=1).cumsum() / np.arange(1, len(strip) + 1)
    stepping = ((distance[:-2] <= _STEP) & (distance[2:] > _STEP)).mean(axis=1) * (plain_so_far[:-2] > _PLAIN)
    (ends,) = np.nonzero((stepping > 0.5) & ((distance[:-2] <= _STEP).mean(axis=1) > 0.85))
    return int(ends[-1]) + 1 if len(ends) else 0
