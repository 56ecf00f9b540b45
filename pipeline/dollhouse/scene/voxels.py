"""Triangles as voxels."""

from collections.abc import Sequence

import numpy as np

from dollhouse.jit import kernel
from dollhouse.scene.arrays import Array


@kernel
def mark_surface(corners: Array, cells: Array) -> None:
    """Set the voxels that (F, 3, 3) triangles pass through. Corners are in voxels, and are clamped to the grid."""
    nx, ny, nz = cells.shape
    for triangle in corners:
        steps = 1
        for axis in range(3):
            a, b, c = triangle[0, axis], triangle[1, axis], triangle[2, axis]
            steps = max(steps, int(1.5 * (max(a, b, c) - min(a, b, c))) + 1)
        for i in range(steps + 1):
            for j in range(steps + 1 - i):
                u, v, w = i / steps, j / steps, (steps - i - j) / steps
                x = int(u * triangle[0, 0] + v * triangle[1, 0] + w * triangle[2, 0])
                y = int(u * triangle[0, 1] + v * triangle[1, 1] + w * triangle[2, 1])
                z = int(u * triangle[0, 2] + v * triangle[1, 2] + w * triangle[2, 2])
                cells[min(max(x, 0), nx - 1), min(max(y, 0), ny - 1), min(max(z, 0), nz - 1)] = True


def enclosed(cells: Array, axes: Sequence[int] = (0, 1)) -> Array:
    """The voxels that lie under a surface, and between two along each of those axes."""
    solid = np.logical_or.accumulate(cells[..., ::-1], 2)[..., ::-1]
    for axis in axes:
        solid = solid & np.logical_or.accumulate(cells, axis)
        solid &= np.flip(np.logical_or.accumulate(np.flip(cells, axis), axis), axis)
    return solid
