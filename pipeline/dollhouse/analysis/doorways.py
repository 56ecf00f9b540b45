"""The space that must stay clear before doors, passages and windows."""

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout

DOORWAY_DEPTH = 0.8
"""Metres: what a door's leaf sweeps."""

_WINDOW_DEPTH = 0.4  # metres within which a piece takes the light
_OVER_THE_SILL = 0.2  # metres of a window that a sofa's back or a headboard may cover
_TOUCHING = 1e-3  # metres


def clear_spaces(layout: Layout) -> Array:
    """(openings, 2, 3) low and high corners of that space."""
    boxes = []
    for opening in layout.openings:
        depth, covered = (DOORWAY_DEPTH, 0) if opening.is_way_through else (_WINDOW_DEPTH, _OVER_THE_SILL)
        ends = np.array([(*opening.start, opening.bottom + covered), (*opening.end, opening.top)])
        corners = np.r_[ends, ends + depth * layout.wall_of(opening).normal]
        boxes.append([corners.min(axis=0), corners.max(axis=0)])
    return np.reshape(boxes, (-1, 2, 3))


def blocked_openings(layout: Layout, centers: Array, reaches: Array) -> Array:
    """(..., openings): which are blocked by boxes with (..., 3) centres, which reach that far along the axes."""
    low, high = (centers - reaches + _TOUCHING)[..., None, :], (centers + reaches - _TOUCHING)[..., None, :]
    spaces = clear_spaces(layout)
    return np.asarray(((low < spaces[:, 1]) & (spaces[:, 0] < high)).all(axis=-1))
