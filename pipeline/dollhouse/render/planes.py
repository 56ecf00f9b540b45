"""The layout of the two kinds of float32 image stack that kernels work on, each (planes, rows, columns).

*Evidence* is what a photo says, with the feature weights already multiplied in. A surface of class `c`, with
camera-frame normal `n` and inverse depth `w`, earns at a pixel

    evidence[CLASSES + c] + n . evidence[normals]
        - evidence[TOO_NEAR] * clip(r, 0, t) - evidence[TOO_FAR] * clip(-r, 0, t)

where `r = w * evidence[DEPTH] * depth_scale - 1` and `t` is `DEPTH_TOLERANCE`. A score is the sum over pixels.

A *layer* holds the nearest surface drawn so far: its inverse depth (0 where there is none) and a value.
"""

import math

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface

SHELL_NORMALS, PIECE_NORMALS, DEPTH, TOO_NEAR, TOO_FAR, CLASSES = 0, 3, 6, 7, 8, 9
EVIDENCE_PLANES = CLASSES + len(Surface)

DEPTH_TOLERANCE = 0.3  # a relative error past which a surface is simply the wrong one

NEARNESS, VALUE = 0, 1

COARSE_GRID = (64, 48)
FINE_GRID = (128, 96)
"""Columns and rows. A grid spans the photo whatever its shape, so its cells need not be square."""


def aligned_zeros(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no eight-lane load straddles two."""
    count = math.prod(shape)
    spare = np.zeros(count + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:count].reshape(shape)


def new_layer(columns: int, rows: int) -> Array:
    """An empty layer. `columns` must be a multiple of eight."""
    return aligned_zeros(2, rows, columns)
