"""The floor that must stay clear before doors and passages."""

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout

DOORWAY_DEPTH = 0.8
"""Metres: what a door's leaf sweeps."""


def doorways(layout: Layout) -> Array:
    """(N, 2, 2) low and high corners of that floor."""
    rectangles = []
    for opening in (opening for opening in layout.openings if opening.is_way_through):
        ends = np.array([opening.start, opening.end])
        corners = np.r_[ends, ends + DOORWAY_DEPTH * layout.wall_of(opening).normal[:2]]
        rectangles.append([corners.min(axis=0), corners.max(axis=0)])
    return np.reshape(rectangles, (-1, 2, 2))


def in_doorway(layout: Layout, centers: Array, reaches: Array | float = 0.0) -> Array:
    """Whether rectangles with (..., 2) centres, which reach that far along x and y, overlap a doorway."""
    low, high = (centers - reaches)[..., None, :], (centers + reaches)[..., None, :]
    ways = doorways(layout)
    return np.asarray(((low < ways[:, 1]) & (ways[:, 0] < high)).all(axis=-1).any(axis=-1))
