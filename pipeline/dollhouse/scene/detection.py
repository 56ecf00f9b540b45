"""What the network detects in a photo, and the arithmetic of boxes in a picture.

A box is its left, top, right and bottom.
"""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import SURFACE_OF, Surface

DETECTED = {
    "bed": ("bed",),
    "sofa": ("sofa",),
    "chair": ("chair", "armchair", "stool"),
    "table": ("table", "coffee_table", "side_table"),
    **{
        name: (name,)
        for name in (
            *("desk", "nightstand", "dresser", "wardrobe", "shelf", "cabinet", "tv_stand", "refrigerator", "tv"),
            *("lamp", "toilet", "sink", "bathtub", "stove", "dishwasher", "microwave", "vanity", "shower", "crib"),
            *("bench", "ottoman", "fireplace", "plant", "picture", "mirror", "rug", "curtain"),
        )
    },
    "door": (),
    "window": (),
    "passage": (),
}
"""The detector's classes in the order of its channels, each with the categories of piece that explain it.

Counters and fitted cupboards have no clear ends, so they are matched by their pixels alone.
"""

CLASSES = tuple(DETECTED)

CLASS_OF = {category: kind for kind, categories in DETECTED.items() for category in categories}

SURFACES = tuple(SURFACE_OF[categories[0]] if categories else Surface.WALL for categories in DETECTED.values())
"""What each class shows in the map of classes."""

WITH_A_FRONT = {"bed", "sofa", "chair", "desk", "nightstand", "dresser", "wardrobe", "shelf", "cabinet", "tv_stand"}
WITH_A_FRONT |= {"refrigerator", "tv", "toilet", "stove", "dishwasher", "vanity", "fireplace"}
"""The classes whose facing is detected."""

ACCESSORIES = {"tv", "lamp", "sink", "microwave", "plant", "picture", "mirror", "rug", "curtain"}
"""The classes that are fitted last, since they stand on the others or hang on the finished walls."""


def areas(boxes: Array) -> Array:
    """Of (..., 4) boxes."""
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def shared_areas(first: Array, second: Array) -> Array:
    """(N, M) areas of the intersections of (N, 4) with (M, 4) boxes."""
    a, b = first.T[:, :, None], np.ascontiguousarray(second.T)[:, None]
    wide, high = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0)
    return wide * high


def overlaps(first: Array, second: Array) -> Array:
    """(N, M) intersections over unions."""
    shared = shared_areas(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared).clip(1e-12)


def unsuppressed(clashes: Array) -> list[int]:
    """Non-maximum suppression of N things, the best first, given which (N, N) pairs cannot both stay."""
    kept, gone = [], np.zeros(len(clashes), bool)
    for index, rivals in enumerate(clashes):
        if not gone[index]:
            kept.append(index)
            gone |= rivals
    return kept


def cells_in(box: Array, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a grid that a box touches; it is given as shares of the sides."""
    (left, top, right, bottom), (rows, columns) = box.tolist(), shape
    first_row, first_column = min(int(top * rows), rows - 1), min(int(left * columns), columns - 1)
    return slice(first_row, int(bottom * rows) + 1), slice(first_column, int(right * columns) + 1)


def box_around(mask: Array) -> Array:
    """The box of a (rows, columns) mask that is not empty, as shares of its sides."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) / np.tile(mask.shape[::-1], 2)


def boxes_around(numbers: Array, count: int) -> Array:
    """(count, 4) boxes of the cells that hold each number from 0, as shares of the sides; zeros where none does."""
    boxes = np.zeros((count, 4))
    for number, box in enumerate(boxes):
        left, top, wide, high = cv2.boundingRect((numbers == number).view(np.uint8))
        box[:] = left, top, left + wide, top + high
    return boxes / np.tile(numbers.shape[::-1], 2)
