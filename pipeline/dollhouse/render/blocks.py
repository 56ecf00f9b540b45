"""Drawing the blocks that make a box a room with more corners. Each is as high as the room."""

import numpy as np

from dollhouse.jit import shared_kernel
from dollhouse.render.lanes import LANES, cell_centres, load, maximum, minimum, store, total, where_above, zeros
from dollhouse.render.pixels import Record, along, depth_penalty
from dollhouse.render.planes import CLASSES, SHELL_NORMALS
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface

_WALL = int(Surface.WALL)


@shared_kernel
def draw_block(view: Record, block: Array, evidence: Array, base: Array) -> float:
    """Lay a block, given by its low and high x and y, over a layer that holds the room; return what the score gains."""
    _, rows, columns = base.shape
    size, rays, rotation, gain = rows * columns, view.rays, view.rotation, zeros()
    left, right = block[0] - view.eye[0], block[1] - view.eye[0]
    near, far = block[2] - view.eye[1], block[3] - view.eye[1]
    for row in range(rows):
        v = np.float32(row + 0.5)
        for column in range(0, columns, LANES):
            cell, u = row * columns + column, cell_centres() + column
            dx = u * rays[0, 0] + (v * rays[0, 1] + rays[0, 2])
            dy = u * rays[1, 0] + (v * rays[1, 1] + rays[1, 2])
            per_x, per_y = 1 / dx, 1 / dy
            in_x, out_x = minimum(per_x * left, per_x * right), maximum(per_x * left, per_x * right)
            in_y, out_y = minimum(per_y * near, per_y * far), maximum(per_y * near, per_y * far)
            depth = maximum(in_x, in_y)
            nearness = where_above(minimum(out_x, out_y), depth, 1 / depth, 0)
            nx = where_above(in_x, in_y, where_above(dx, 0, -1, 1), 0)
            ny = (1 - nx * nx) * where_above(dy, 0, -1, 1)
            value = load(evidence, (CLASSES + _WALL) * size + cell) + along(
                evidence,
                SHELL_NORMALS,
                cell,
                nx * rotation[0, 0] + ny * rotation[0, 1],
                nx * rotation[1, 0] + ny * rotation[1, 1],
                nx * rotation[2, 0] + ny * rotation[2, 1],
            )
            behind, before = load(base, cell), load(base, size + cell)
            value = value - depth_penalty(evidence, cell, nearness, view.depth_scale)
            after = where_above(nearness, behind, value, before)
            store(base, cell, maximum(nearness, behind))
            store(base, size + cell, after)
            gain = gain + (after - before)
    return total(gain)
