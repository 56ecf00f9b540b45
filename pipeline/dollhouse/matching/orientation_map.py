"""The line-sweep orientation map of Lee, Hebert and Kanade (2009), which S 2.2 uses as a source of normals.

A line along one axis, swept towards another axis's vanishing point, covers a plane until a line along the third axis
stops it. Here the sweep runs backwards: each cell looks along each axis for the first line that it meets.
"""

import cv2
import numpy as np

from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.jit import kernel
from dollhouse.scene.arrays import Array

_ALONG_AXIS = np.radians(3)
_SHORTEST = 2.5  # cells


def orientation_map(lines: Array, projection: Array) -> Array:
    """(ROWS, COLUMNS): the world axis that each cell's surface faces, or -1 where the lines do not tell."""
    vanishing, ends = projection.T, lines * (COLUMNS, ROWS)
    way = ends[:, 1] - ends[:, 0]
    toward = vanishing[:, None, :2] - ends.mean(axis=1) * vanishing[:, None, 2:]
    misses = np.abs(np.sin(np.arctan2(toward[..., 1], toward[..., 0]) - np.arctan2(way[:, 1], way[:, 0])))
    usable = (misses.min(axis=0) < _ALONG_AXIS) & (np.linalg.norm(way, axis=1) > _SHORTEST)
    drawn = np.zeros((ROWS, COLUMNS), np.int32)
    for (start, end), axis in zip(ends[usable].astype(int).tolist(), misses.argmin(0)[usable].tolist(), strict=True):
        cv2.line(drawn, start, end, axis + 1, lineType=cv2.LINE_4)
    return _sweep(drawn, np.array(vanishing, order="C"))


@kernel
def _sweep(drawn: Array, vanishing: Array) -> Array:
    facing = np.full((ROWS, COLUMNS), -1, np.int8)
    for row in range(ROWS):
        for column in range(COLUMNS):
            met = 0  # bit 3 a + b: looking along axis a, the first line across the way runs along axis b
            for axis in range(3):
                dx = vanishing[axis, 0] - (column + 0.5) * vanishing[axis, 2]
                dy = vanishing[axis, 1] - (row + 0.5) * vanishing[axis, 2]
                for sign in (-1, 1):
                    x, y, step = column + 0.5, row + 0.5, sign / max(abs(dx), abs(dy), 1e-9)
                    for _ in range(COLUMNS // 2):
                        x, y = x + dx * step, y + dy * step
                        if not (0 <= x < COLUMNS and 0 <= y < ROWS):
                            break
                        if drawn[int(y), int(x)] not in (0, axis + 1):
                            met |= 1 << 3 * axis + drawn[int(y), int(x)] - 1
                            break
            votes = 0
            for normal in range(3):
                a, b = (normal + 1) % 3, (normal + 2) % 3
                if met >> 3 * a + b & met >> 3 * b + a & 1:
                    facing[row, column], votes = (-1 if votes else normal), votes + 1
    return facing
