"""The Numba renderer. It needs no system library."""

import numpy as np

from dollhouse.jit import inner_kernel, kernel, single
from dollhouse.render.boxes import draw_proxies
from dollhouse.render.interface import Buffers
from dollhouse.render.lanes import LANES
from dollhouse.render.pixels import NOWHERE, Record, Window, draw_room, settle, union
from dollhouse.render.planes import NEARNESS, VALUE, aligned_zeros, new_layer
from dollhouse.render.records import (
    MOST_PIECES,
    PIECE,
    Hypotheses,
    Proxies,
    Triangles,
    pack_triangles,
    pack_views,
    piece_records,
)
from dollhouse.render.stretch import stretch
from dollhouse.render.triangles import draw_triangles, new_scratch
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import FACES, Viewpoint

_SHELL_FACES = len(FACES)

_Slab = tuple[float, float, float, float, float, float]
"""Two opposite faces of the room: a ray's three coefficients across them, their offsets, and the first's number."""


class CpuRenderer:
    """Scores hypotheses on the calling thread."""

    description = "cpu (Numba)"

    def __init__(self, proxies: Proxies, hypotheses: Hypotheses) -> None:
        self._proxies, self._hypotheses = proxies, hypotheses

    def gains(self, evidence: Array, views: Array, view_of: Array, hypotheses: Array) -> Array:
        """See `Renderer.gains`. Pairs of one view should be adjacent: its empty room is drawn at each change."""
        grid = evidence.shape[:0:-1]
        pairs = np.ascontiguousarray(view_of, np.int32), np.ascontiguousarray(hypotheses, np.int32)
        return _gains(self._proxies, self._hypotheses, evidence, views, *pairs, new_layer(*grid), new_layer(*grid))

    def draw(self, scene: Scene, columns: int, rows: int) -> Buffers:
        """See `Renderer.draw`."""
        return draw(scene, columns, rows)


def draw(scene: Scene, columns: int, rows: int) -> Buffers:
    """Draw a scene's real meshes on a grid that spans the photo."""
    triangles = pack_triangles([item.mesh for item in scene.objects])
    view = pack_views([Viewpoint(scene.camera, scene.room)], columns, rows)[0]
    layer = new_layer(columns + -columns % LANES, rows)
    _draw_faces(triangles, piece_records(scene.objects), view, layer, new_scratch(triangles))
    return Buffers.of(scene, layer[NEARNESS, :, :columns], layer[VALUE, :, :columns] + _SHELL_FACES)


def empty_rooms(evidence: Array, views: Array) -> tuple[Array, Array]:
    """The views' rooms without furniture: their (V, 2, rows, columns) layers, and their (V,) scores."""
    bases = aligned_zeros(len(views), 2, *evidence.shape[1:])
    return bases, _empty_scores(evidence, views, bases)


def score_pieces(shapes: Proxies | Triangles, pieces: Array, view: Record, evidence: Array) -> float:
    """The score of a view's room with PIECE records in it, drawn with proxies or with real meshes."""
    base, layer = (new_layer(*evidence.shape[:0:-1]) for _ in range(2))
    for piece in pieces:
        if isinstance(shapes, Proxies):
            draw_proxies(shapes, piece, view, evidence, layer)
        else:
            draw_triangles(shapes, piece, view, evidence, layer, new_scratch(shapes))
    everywhere = 0, layer.shape[2], 0, layer.shape[1]
    return draw_room(view, evidence, base) + _settled(layer, everywhere, base, evidence, view)


@kernel
def _settled(layer: Array, window: Window, base: Array, evidence: Array, view: Record) -> float:
    return settle(layer, window, base, evidence, view.depth_scale, False)


@kernel
def _empty_scores(evidence: Array, views: Array, bases: Array) -> Array:
    scores = np.empty(len(views), np.float32)
    for i in range(len(views)):
        scores[i] = draw_room(views[i], evidence, bases[i])
    return scores


@kernel
def _gains(
    proxies: Proxies,
    table: Hypotheses,
    evidence: Array,
    views: Array,
    view_of: Array,
    hypotheses: Array,
    base: Array,
    layer: Array,
) -> Array:
    gains, pieces = np.empty(len(hypotheses), np.float32), np.empty(MOST_PIECES, PIECE)
    for i in range(len(hypotheses)):
        view = views[view_of[i]]
        if i == 0 or view_of[i] != view_of[i - 1]:
            draw_room(view, evidence, base)
        kept, touched, slot = stretch(table, hypotheses[i], view, pieces), NOWHERE, 0
        while kept >> slot:
            if kept >> slot & 1:
                touched = union(touched, draw_proxies(proxies, pieces[slot], view, evidence, layer))
            slot += 1
        gains[i] = settle(layer, touched, base, evidence, view.depth_scale, False)
    return gains


@kernel
def _draw_faces(triangles: Triangles, pieces: Array, view: Record, layer: Array, points: Array) -> None:
    """Leave each pixel's row in `triangles` in the layer, or for the room its face's index less six."""
    x, y, z = _slab(view, 0), _slab(view, 1), _slab(view, 2)
    for row in range(layer.shape[1]):
        nearness, faces = layer[NEARNESS, row], layer[VALUE, row]
        for column in range(layer.shape[2]):
            u, v = single(column + 0.5), single(row + 0.5)
            nearness[column], faces[column] = _nearer(
                z, u, v, _nearer(y, u, v, _nearer(x, u, v, (single(0), single(0))))
            )
    for i in range(len(pieces)):
        draw_triangles(triangles, pieces[i], view, None, layer, points)


@inner_kernel
def _slab(view: Record, axis: int) -> _Slab:
    low, high = view.bounds[2 * axis] - view.eye[axis], view.bounds[2 * axis + 1] - view.eye[axis]
    return view.rays[axis, 0], view.rays[axis, 1], view.rays[axis, 2], low, high, single(2 * axis - _SHELL_FACES)


@inner_kernel
def _nearer(slab: _Slab, u: float, v: float, hit: tuple[float, float]) -> tuple[float, float]:
    """The inverse depth and the number of the slab's face at a pixel, or `hit` if that is nearer."""
    per_u, per_v, offset, low, high, face = slab
    ray = per_u * u + per_v * v + offset
    nearness = ray / (high if ray > 0 else low)
    return (nearness, face + single(ray > 0)) if nearness > hit[0] else hit
