"""Kernels on evidence and layers that do not depend on what is drawn: see `planes` for the layouts."""

from typing import Any

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.render.lanes import LANES, Lanes, cell_centres, load, maximum, minimum, store, total, where_above, zeros
from dollhouse.render.planes import CLASSES, DEPTH, DEPTH_TOLERANCE, SHELL_NORMALS, TOO_FAR, TOO_NEAR
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface

type Record = Any
type Window = tuple[int, int, int, int]
"""Left, right, top and bottom in cells; right and bottom are exclusive."""

NOWHERE = (1 << 20, 0, 1 << 20, 0)

_WALL, _FLOOR, _CEILING = int(Surface.WALL), int(Surface.FLOOR), int(Surface.CEILING)


@inner_kernel
def is_empty(window: Window) -> bool:
    return window[0] >= window[1] or window[2] >= window[3]


@inner_kernel
def union(a: Window, b: Window) -> Window:
    return min(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3])


@inner_kernel
def first_lane(column: int) -> int:
    """The start of the eight-cell block that holds a column."""
    return column & -LANES


@inner_kernel
def along(evidence: Array, plane: int, cell: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """The dot product of a vector with three consecutive planes."""
    size = evidence.shape[1] * evidence.shape[2]
    at = plane * size + cell
    return load(evidence, at) * x + load(evidence, at + size) * y + load(evidence, at + 2 * size) * z


@inner_kernel
def depth_penalty(evidence: Array, cell: int, nearness: Lanes, depth_scale: float) -> Lanes:
    size = evidence.shape[1] * evidence.shape[2]
    error = nearness * depth_scale * load(evidence, DEPTH * size + cell) - 1
    weight = where_above(error, 0, load(evidence, TOO_NEAR * size + cell), load(evidence, TOO_FAR * size + cell))
    return weight * minimum(maximum(error, 0 - error), DEPTH_TOLERANCE)


@shared_kernel
def draw_room(view: Record, evidence: Array, base: Array) -> float:
    """Fill the layer `base` with the empty room and what each of its pixels earns; return their sum."""
    _, rows, columns = base.shape
    size = rows * columns
    rays, rotation, eye, bounds = view.rays, view.rotation, view.eye, view.bounds
    low_x, low_y, low_z = 1 / (bounds[0] - eye[0]), 1 / (bounds[2] - eye[1]), 1 / (bounds[4] - eye[2])
    high_x, high_y, high_z = 1 / (bounds[1] - eye[0]), 1 / (bounds[3] - eye[1]), 1 / (bounds[5] - eye[2])
    earned = zeros()
    for row in range(rows):
        v = np.float32(row + 0.5)
        for column in range(0, columns, LANES):
            cell, u = row * columns + column, cell_centres() + column
            dx = u * rays[0, 0] + (v * rays[0, 1] + rays[0, 2])
            dy = u * rays[1, 0] + (v * rays[1, 1] + rays[1, 2])
            dz = u * rays[2, 0] + (v * rays[2, 1] + rays[2, 2])
            wx, wy = maximum(dx * low_x, dx * high_x), maximum(dy * low_y, dy * high_y)
            wz, wall = maximum(dz * low_z, dz * high_z), maximum(wx, wy)
            nx = where_above(wx, maximum(wy, wz), where_above(dx, 0, -1, 1), 0)
            nz = where_above(wz, wall, where_above(dz, 0, -1, 1), 0)
            ny = (1 - nx * nx - nz * nz) * where_above(dy, 0, -1, 1)
            level = where_above(
                dz,
                0,
                load(evidence, (CLASSES + _CEILING) * size + cell),
                load(evidence, (CLASSES + _FLOOR) * size + cell),
            )
            value = where_above(wz, wall, level, load(evidence, (CLASSES + _WALL) * size + cell)) + along(
                evidence,
                SHELL_NORMALS,
                cell,
                nx * rotation[0, 0] + ny * rotation[0, 1] + nz * rotation[0, 2],
                nx * rotation[1, 0] + ny * rotation[1, 1] + nz * rotation[1, 2],
                nx * rotation[2, 0] + ny * rotation[2, 1] + nz * rotation[2, 2],
            )
            nearness = maximum(wall, wz)
            value = value - depth_penalty(evidence, cell, nearness, view.depth_scale)
            store(base, cell, nearness)
            store(base, size + cell, value)
            earned = earned + value
    return total(earned)


@inner_kernel
def settle(layer: Array, window: Window, base: Array, evidence: Array, depth_scale: float, keep: bool) -> float:
    """What the score gains if `layer` is laid over `base`, as it is if `keep`. The layer is left empty."""
    _, rows, columns = base.shape
    size = rows * columns
    gain = zeros()
    for row in range(window[2], window[3]):
        for cell in range(row * columns + first_lane(window[0]), row * columns + window[1], LANES):
            nearness, behind, before = load(layer, cell), load(base, cell), load(base, size + cell)
            value = load(layer, size + cell) - depth_penalty(evidence, cell, nearness, depth_scale)
            after = where_above(nearness, behind, value, before)
            gain = gain + (after - before)
            store(layer, cell, 0)
            if keep:
                store(base, cell, maximum(nearness, behind))
                store(base, size + cell, after)
    return total(gain)
