"""Chamfer distances between a photo's line segments and a drawing's creases (S equation 2.7, and 3.1)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from dollhouse.render.interface import Buffers
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array

TRUNCATIONS = (2, 5, 10, 160)
"""In cells of the fine grid: S's 10, 25 and 50 pixels of 640, and the whole diagonal."""

_BINS = 12  # 15 degrees apart and 30 wide, so that no edge sits on the rim of all its bins
_CREASE = np.cos(np.radians(20))
_STEP = 0.08  # share by which depth jumps at an outline


@dataclass(frozen=True, eq=False)
class Edges:
    """Edge cells of the fine grid, with their directions."""

    cells: Array
    """(N,) flat indices."""
    angles: Array
    """(N,) directions in bins, from 0 up to `_BINS`."""

    @classmethod
    def of_lines(cls, lines: Array) -> Self:
        """From (N, 2, 2) ends as shares of the picture's sides."""
        start, way = lines[:, 0] * FINE_GRID, (lines[:, 1] - lines[:, 0]) * FINE_GRID
        counts = np.abs(way).max(axis=1).astype(int) + 1
        line = np.repeat(np.arange(len(lines)), counts)
        along = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line] + 0.5) / counts[line]
        column, row = (start[line] + along[:, None] * way[line]).astype(int).T
        cells = np.ravel_multi_index((row, column), FINE_GRID[::-1], mode="clip")
        return cls(cells, _in_bins(np.arctan2(way[:, 1], way[:, 0]))[line])

    @classmethod
    def of_drawing(cls, buffers: Buffers) -> Self:
        """Where the normal turns by over 20 degrees or the depth jumps."""
        normals, depth = buffers.normals, np.log(buffers.depth)
        marked = np.zeros(depth.shape, np.float32)
        for near, far in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
            cosine = np.einsum("ijk,ijk->ij", normals[near], normals[far])
            marked[near][(cosine < _CREASE) | (np.abs(depth[near] - depth[far]) > _STEP)] = 1
        gx, gy = cv2.Sobel(marked, -1, 1, 0), cv2.Sobel(marked, -1, 0, 1)
        cells = np.flatnonzero(marked)
        doubled = (cv2.blur(term, (5, 5)).ravel()[cells] for term in (2 * gx * gy, gx * gx - gy * gy))
        return cls(cells, _in_bins(np.arctan2(*doubled) / 2 + np.pi / 2))

    @cached_property
    def distances(self) -> Array:
        """(bins, cells): how far each cell is from an edge that lies in each bin."""
        free = np.ones((_BINS, FINE_GRID[0] * FINE_GRID[1]), np.uint8)
        for offset in (0, 1):
            free[(self.angles.astype(int) + offset) % _BINS, self.cells] = 0
        maps = [cv2.distanceTransform(plane.reshape(FINE_GRID[::-1]), cv2.DIST_L2, 3) for plane in free]
        return np.reshape(maps, free.shape)


def _in_bins(radians: Array) -> Array:
    return radians * (_BINS / np.pi) % _BINS


def chamfer(a: Edges, b: Edges, oriented: bool) -> Array:
    """The symmetric distance for each of `TRUNCATIONS`, as a share of it: 0 for the same edges, at most 2."""
    total = np.zeros(len(TRUNCATIONS))
    for source, target in ((a, b), (b, a)):
        near = target.distances[:, source.cells]
        near = near[source.angles.round().astype(int) % _BINS, np.arange(near.shape[1])] if oriented else near.min(0)
        total += (near / np.array(TRUNCATIONS)[:, None]).clip(max=1).mean(axis=1) if len(near) else 1
    return total
