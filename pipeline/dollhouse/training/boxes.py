"""The boxes that one picture teaches."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.detection import CLASSES

MOST_BOXES = 96

KIND, SURE, BOX, FACING = 0, 1, slice(2, 6), slice(6, 8)
"""Columns of a table of labels. A row of zeros is no label."""


class Label(NamedTuple):
    """One piece or opening in a picture."""

    kind: str
    box: Array
    """As shares of the picture's sides."""
    sure: bool = True
    """If not, the network is neither rewarded nor punished for finding it."""
    facing: tuple[float, float] = (0.0, 0.0)
    """As in `cues.detections.DETECTION`; zeros if unknown."""


def boxes_of(labels: Iterable[Label]) -> Array:
    """(N, 4)."""
    return np.array([label.box for label in labels]).reshape(-1, 4)


def label_table(labels: Iterable[Label]) -> Array:
    """(MOST_BOXES, 8), the sure ones first."""
    rows = [(CLASSES.index(label.kind), label.sure, *label.box, *label.facing) for label in labels]
    table = np.zeros((MOST_BOXES, FACING.stop), np.float32)
    for row, values in zip(table, sorted(rows, key=lambda values: not values[SURE]), strict=False):
        row[:] = values
    return table
