"""The coarse tier on the CPU: casting rays at a piece's proxy boxes.

The inverse depth of a plane is linear in the pixel, so the slab test needs no division per pixel. No clipping is
needed either: the part of a box behind the camera has a negative inverse depth, and loses every comparison.
"""

import math

from dollhouse.jit import inner_kernel, shared_kernel, single
from dollhouse.render.lanes import (
    LANES,
    Lanes,
    cell_centres,
    corner_x,
    corner_y,
    corner_z,
    greatest,
    least,
    load,
    maximum,
    minimum,
    store,
    where_above,
)
from dollhouse.render.pixels import NOWHERE, Record, Window, along, first_lane, is_empty, union
from dollhouse.render.planes import CLASSES, PIECE_NORMALS
from dollhouse.render.records import Proxies
from dollhouse.scene.arrays import Array, Vector

Matrix = tuple[Vector, Vector, Vector]

_HAIR = single(1e-6)  # keeps a camera that lies in a face's plane from dividing by zero
_NEVER = single(1e9)  # an inverse depth that is never the least


@inner_kernel
def turned(vector: Array | Vector, piece: Record) -> Vector:
    """A world vector in the piece's frame."""
    return piece.cos * vector[0] + piece.sin * vector[1], piece.cos * vector[1] - piece.sin * vector[0], vector[2]


@inner_kernel
def turned_rows(matrix: Array, piece: Record) -> Matrix:
    """A matrix that acts on world vectors, made to act on vectors in the piece's frame."""
    return (
        turned((matrix[0, 0], matrix[0, 1], matrix[0, 2]), piece),
        turned((matrix[1, 0], matrix[1, 1], matrix[1, 2]), piece),
        turned((matrix[2, 0], matrix[2, 1], matrix[2, 2]), piece),
    )


@inner_kernel
def eye_from(piece: Record, view: Record) -> Vector:
    """The camera's position in the piece's frame."""
    return turned((view.eye[0] - piece.x, view.eye[1] - piece.y, view.eye[2] - piece.z), piece)


@inner_kernel
def scale_of(piece: Record) -> Vector:
    """The factors on its asset's width, depth and height."""
    return single(1) + piece.stretch[0], single(1) + piece.stretch[1], single(1) + piece.stretch[2]


@inner_kernel
def half_size(halves: Array, piece: Record) -> Vector:
    """Half a piece's width, depth and height, from the (A, 3) half sizes of the assets."""
    x, y, z = scale_of(piece)
    return halves[piece.asset, 0] * x, halves[piece.asset, 1] * y, halves[piece.asset, 2] * z


@inner_kernel
def _cells_spanned(scaled: Lanes, z: Lanes, count: int) -> tuple[int, int]:
    """The cells whose centres a box may cover along one image axis, from its corners' u z and z."""
    beyond = z * count - scaled
    if greatest(scaled) < 0 or greatest(beyond) < 0:
        return 0, 0
    ahead = maximum(z, _HAIR)
    low = least(minimum(maximum(scaled / ahead, 0), count))
    high = least(minimum(maximum(beyond / ahead, 0), count))
    return math.ceil(low - 0.5), count - math.ceil(high - 0.5)


@inner_kernel
def box_window(low: Vector, high: Vector, projection: Matrix, columns: int, rows: int) -> Window:
    """The cells that a box may cover; its corners are given as offsets from the camera."""
    x = corner_x() * (high[0] - low[0]) + low[0]
    y = corner_y() * (high[1] - low[1]) + low[1]
    z = corner_z() * (high[2] - low[2]) + low[2]
    across, down, ahead = projection
    depth = x * ahead[0] + y * ahead[1] + z * ahead[2]
    if greatest(depth) <= 0:
        return NOWHERE
    left, right = _cells_spanned(x * across[0] + y * across[1] + z * across[2], depth, columns)
    top, bottom = _cells_spanned(x * down[0] + y * down[1] + z * down[2], depth, rows)
    return left, right, top, bottom


@inner_kernel
def piece_window(halves: Array, piece: Record, view: Record, columns: int, rows: int) -> Window:
    """The cells that a piece's bounding box may cover."""
    x, y, z = eye_from(piece, view)
    hx, hy, hz = half_size(halves, piece)
    projection = turned_rows(view.projection, piece)
    return box_window((-hx - x, -hy - y, -hz - z), (hx - x, hy - y, hz - z), projection, columns, rows)


@inner_kernel
def _is_out_of_view(halves: Array, piece: Record, eye: Vector, projection: Matrix, columns: int) -> bool:
    """Whether the bounding box lies wholly beyond the left or the right side of the view."""
    across, _, ahead = projection
    left = right = single(0)
    extents = half_size(halves, piece)
    for axis in range(3):
        half, beyond = extents[axis], ahead[axis] * single(columns) - across[axis]
        left += abs(across[axis]) * half - across[axis] * eye[axis]
        right += abs(beyond) * half - beyond * eye[axis]
    return min(left, right) < 0


@inner_kernel
def _slab(low: float, high: float) -> tuple[float, float, float, float, float]:
    """For a ray component d: it enters at inverse depth `d * entry + never`, and has left by `max(d * a, d * b)`.

    Returns entry, never, a, b, and the sign of the entered face's normal.
    """
    zero, one = single(0), single(1)
    if low > _HAIR:
        return one / low, zero, one / high, one / high, -one
    if high < -_HAIR:
        return one / high, zero, one / low, one / low, one
    return zero, _NEVER, one / min(low, -_HAIR), one / max(high, _HAIR), zero


@inner_kernel
def _draw_box(
    low: Vector, high: Vector, surface: int, window: Window, rays: Matrix, axes: Matrix, evidence: Array, layer: Array
) -> None:
    _, rows, columns = layer.shape
    size = rows * columns
    entry_x, never_x, a_x, b_x, sign_x = _slab(low[0], high[0])
    entry_y, never_y, a_y, b_y, sign_y = _slab(low[1], high[1])
    entry_z, never_z, a_z, b_z, sign_z = _slab(low[2], high[2])
    if sign_x == 0 and sign_y == 0 and sign_z == 0:
        return
    per_u, per_v, at_origin = rays
    right, down, ahead = axes
    table = (CLASSES + surface) * size
    first = first_lane(window[0])
    u, v = cell_centres() + first, single(window[2]) + single(0.5)
    row_x = u * per_u[0] + (v * per_v[0] + at_origin[0])
    row_y = u * per_u[1] + (v * per_v[1] + at_origin[1])
    row_z = u * per_u[2] + (v * per_v[2] + at_origin[2])
    for row in range(window[2], window[3]):
        dx, dy, dz = row_x, row_y, row_z
        row_x, row_y, row_z = dx + per_v[0], dy + per_v[1], dz + per_v[2]
        cell, end = row * columns + first, row * columns + window[1]
        while cell < end:
            wx, wy, wz = dx * entry_x + never_x, dy * entry_y + never_y, dz * entry_z + never_z
            side = minimum(wx, wy)
            nearness, drawn = minimum(side, wz), load(layer, cell)
            left_at = maximum(maximum(dx * a_x, dx * b_x), maximum(dy * a_y, dy * b_y))
            limit = maximum(left_at, maximum(maximum(dz * a_z, dz * b_z), drawn))
            value = load(evidence, table + cell) + along(
                evidence,
                PIECE_NORMALS,
                cell,
                where_above(side, wz, sign_z * right[2], where_above(wx, wy, sign_y * right[1], sign_x * right[0])),
                where_above(side, wz, sign_z * down[2], where_above(wx, wy, sign_y * down[1], sign_x * down[0])),
                where_above(side, wz, sign_z * ahead[2], where_above(wx, wy, sign_y * ahead[1], sign_x * ahead[0])),
            )
            store(layer, cell, where_above(nearness, limit, nearness, drawn))
            store(layer, size + cell, where_above(nearness, limit, value, load(layer, size + cell)))
            dx = dx + per_u[0] * single(LANES)
            dy = dy + per_u[1] * single(LANES)
            dz = dz + per_u[2] * single(LANES)
            cell += LANES


@shared_kernel
def draw_proxies(proxies: Proxies, piece: Record, view: Record, evidence: Array, layer: Array) -> Window:
    """Draw a piece's boxes into a layer, with what they earn before the depth term; return the cells touched."""
    _, rows, columns = layer.shape
    first, last = proxies.starts[piece.asset], proxies.starts[piece.asset + 1]
    x, y, z = eye = eye_from(piece, view)
    projection = turned_rows(view.projection, piece)
    if _is_out_of_view(proxies.halves, piece, eye, projection, columns):
        return NOWHERE
    axes = turned_rows(view.rotation, piece)
    rays = (
        turned((view.rays[0, 0], view.rays[1, 0], view.rays[2, 0]), piece),
        turned((view.rays[0, 1], view.rays[1, 1], view.rays[2, 1]), piece),
        turned((view.rays[0, 2], view.rays[1, 2], view.rays[2, 2]), piece),
    )
    touched, boxes = NOWHERE, proxies.boxes
    wide, deep, tall = scale_of(piece)
    for box in range(first, last):
        low = boxes[box, 0, 0] * wide - x, boxes[box, 0, 1] * deep - y, boxes[box, 0, 2] * tall - z
        high = boxes[box, 1, 0] * wide - x, boxes[box, 1, 1] * deep - y, boxes[box, 1, 2] * tall - z
        window = box_window(low, high, projection, columns, rows)
        if not is_empty(window):
            _draw_box(low, high, proxies.surfaces[box], window, rays, axes, evidence, layer)
            touched = union(touched, window)
    return touched
