"""The fine tier on the CPU: rasterising a piece's real mesh.

Edge functions are set up in homogeneous coordinates, so a triangle that crosses the camera's plane needs no clipping.
"""

import math

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.render.boxes import eye_from, piece_window, scale_of, turned_rows
from dollhouse.render.lanes import LANES, cell_centres, load, minimum, store, where_above, zeros
from dollhouse.render.pixels import NOWHERE, Record, Window, along, first_lane, is_empty
from dollhouse.render.planes import CLASSES, PIECE_NORMALS
from dollhouse.render.records import Triangles
from dollhouse.scene.arrays import Array, Vector

_SEAM = -1e-5  # in barycentric units: neighbours overlap by this much, so that rounding opens no cracks
_AHEAD = 1e-6  # metres of depth from which a vertex is projected


def new_scratch(triangles: Triangles) -> Array:
    """Room for one mesh's projected vertices: u z, v z, z, u and v."""
    return np.empty((np.diff(triangles.vertex_starts).max(initial=0), 5))


@inner_kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner_kernel
def _project(triangles: Triangles, piece: Record, view: Record, points: Array) -> None:
    x, y, z = eye_from(piece, view)
    across, down, ahead = turned_rows(view.projection, piece)
    first, vertices = triangles.vertex_starts[piece.asset], triangles.vertices
    wide, deep, tall = scale_of(piece)
    for i in range(triangles.vertex_starts[piece.asset + 1] - first):
        offset = vertices[first + i, 0] * wide - x, vertices[first + i, 1] * deep - y, vertices[first + i, 2] * tall - z
        uz, vz, depth = _dot(across, offset), _dot(down, offset), _dot(ahead, offset)
        nearness = 1 / max(depth, _AHEAD)
        points[i, 0], points[i, 1], points[i, 2], points[i, 3], points[i, 4] = (
            uz,
            vz,
            depth,
            uz * nearness,
            vz * nearness,
        )


@inner_kernel
def _face_window(points: Array, a: int, b: int, c: int, within: Window) -> Window:
    if min(points[a, 2], points[b, 2], points[c, 2]) < _AHEAD:
        return within if max(points[a, 2], points[b, 2], points[c, 2]) > 0 else NOWHERE
    return (
        max(math.ceil(min(points[a, 3], points[b, 3], points[c, 3]) - 0.5), within[0]),
        min(math.floor(max(points[a, 3], points[b, 3], points[c, 3]) + 0.5), within[1]),
        max(math.ceil(min(points[a, 4], points[b, 4], points[c, 4]) - 0.5), within[2]),
        min(math.floor(max(points[a, 4], points[b, 4], points[c, 4]) + 0.5), within[3]),
    )


@shared_kernel
def draw_triangles(
    triangles: Triangles, piece: Record, view: Record, evidence: Array | None, layer: Array, points: Array
) -> Window:
    """Draw a piece's front faces into a layer; return the cells touched.

    The value drawn is what a face earns before the depth term or, without evidence, its row in `triangles`.
    """
    _, rows, columns = layer.shape
    size = rows * columns
    touched = piece_window(triangles.halves, piece, view, columns, rows)
    if is_empty(touched):
        return NOWHERE
    _project(triangles, piece, view, points)
    right, down, ahead = turned_rows(view.rotation, piece)
    for face in range(triangles.face_starts[piece.asset], triangles.face_starts[piece.asset + 1]):
        i, j, k = triangles.faces[face, 0], triangles.faces[face, 1], triangles.faces[face, 2]
        window = _face_window(points, i, j, k, touched)
        if is_empty(window):
            continue
        a = points[i, 0], points[i, 1], points[i, 2]
        b = points[j, 0], points[j, 1], points[j, 2]
        c = points[k, 0], points[k, 1], points[k, 2]
        p = _cross(b, c)
        volume = _dot(a, p)
        if volume >= 0:
            continue
        q, r, scale = _cross(c, a), _cross(a, b), 1 / volume
        normal = triangles.normals[face, 0], triangles.normals[face, 1], triangles.normals[face, 2]
        nx, ny, nz = _dot(right, normal), _dot(down, normal), _dot(ahead, normal)
        for row in range(window[2], window[3]):
            for column in range(first_lane(window[0]), window[1], LANES):
                cell, start = row * columns + column, (float(column), row + 0.5, 1.0)
                wa = cell_centres() * (p[0] * scale) + _dot(p, start) * scale
                wb = cell_centres() * (q[0] * scale) + _dot(q, start) * scale
                wc = cell_centres() * (r[0] * scale) + _dot(r, start) * scale
                nearness, drawn = wa + wb + wc, load(layer, cell)
                nearness = where_above(minimum(minimum(wa, wb), wc), nearness * _SEAM, nearness, 0)
                if evidence is None:
                    value = zeros() + face
                else:
                    value = load(evidence, (CLASSES + triangles.surfaces[face]) * size + cell)
                    value = value + along(evidence, PIECE_NORMALS, cell, nx, ny, nz)
                store(layer, cell, where_above(nearness, drawn, nearness, drawn))
                store(layer, size + cell, where_above(nearness, drawn, value, load(layer, size + cell)))
    return touched
