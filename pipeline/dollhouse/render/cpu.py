"""The Numba renderer. It needs no system library."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from dollhouse.jit import inner_kernel, kernel, single
from dollhouse.render.blocks import draw_block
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
    piece_record,
    piece_records,
)
from dollhouse.render.stretch import stretch
from dollhouse.render.triangles import draw_triangles, new_scratch
from dollhouse.scene.arrays import Array, Vector, size_of, vector
from dollhouse.scene.box import FACES, NO_BLOCKS, RoomBox, is_box
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.shell import shell_triangles
from dollhouse.scene.viewpoint import Viewpoint

_SHELL_FACES = len(FACES)
_HORIZON = 1e-3  # the inverse depth of what a camera outside the room sees past it

_Slab = tuple[float, float, float, float, float, float]
"""Two opposite faces of the room: a ray's three coefficients across them, their offsets, and the first's number."""


class CpuRenderer:
    """Scores hypotheses on the calling thread."""

    description = "cpu (Numba)"

    def __init__(self, proxies: Proxies, hypotheses: Hypotheses) -> None:
        self._proxies, self._hypotheses = proxies, hypotheses

    def gains(self, evidence: Array, views: Array, view_of: Array, hypotheses: Array) -> Array:
        """See `Renderer.gains`. Pairs of one view should be adjacent: its empty room is drawn at each change."""
        grid = size_of(evidence[0])
        pairs = np.ascontiguousarray(view_of, np.int32), np.ascontiguousarray(hypotheses, np.int32)
        return _gains(self._proxies, self._hypotheses, evidence, views, *pairs, new_layer(*grid), new_layer(*grid))


def view_of(scene: Scene, columns: int, rows: int) -> Record:
    """The VIEW record of its first camera and the bounds of its layout."""
    return pack_views([Viewpoint(scene.camera, RoomBox.around(scene.layout))], columns, rows)[0]


def draw(scene: Scene, columns: int, rows: int) -> Buffers:
    """See `Draw`."""
    view, layer = _empty_room(scene, columns, rows)
    _draw_meshes([item.mesh for item in scene.objects], piece_records(scene.objects), view, layer)
    return Buffers.of(scene, layer[NEARNESS, :, :columns], layer[VALUE, :, :columns] + scene.layout.face_count)


def cells_alone(scene: Scene, numbers: Iterable[int], columns: int, rows: int) -> list[int]:
    """How many each of those pieces would cover if it were the only one."""
    view, empty = _empty_room(scene, columns, rows)
    layer, counts = new_layer(*size_of(empty[0])), []
    for item in (scene.objects[number] for number in numbers):
        layer[:] = empty
        _draw_meshes([item.mesh], piece_records([item]), view, layer)
        counts.append(int(np.count_nonzero(layer[VALUE, :, :columns] >= 0)))
    return counts


def _empty_room(scene: Scene, columns: int, rows: int) -> tuple[Record, Array]:
    """Its view, and a layer that shows it."""
    view, layer = view_of(scene, columns, rows), new_layer(columns + -columns % LANES, rows)
    if is_box(scene.layout):
        _draw_box(view, layer)
    else:
        _draw_shell(scene.layout, view, layer)
    return view, layer


def draw_mesh(mesh: Mesh, camera: Camera, columns: int, rows: int) -> Array:
    """(rows, columns): the triangle that is shown of a mesh alone on the origin, or -1."""
    view = pack_views([Viewpoint(camera, RoomBox((0, 0, 0), (0, 0, 0)))], columns, rows)[0]
    layer = new_layer(columns + -columns % LANES, rows)
    layer[VALUE] = -1
    _draw_meshes([mesh], _unturned((0, 0, 0)), view, layer)
    return layer[VALUE, :, :columns].astype(np.int32)


@lru_cache(maxsize=8)
def _shell(layout: Layout) -> tuple[Mesh, Vector, Array]:
    corners, faces = shell_triangles(layout)
    middle = np.add(layout.min, layout.max) / 2
    vertices = (corners.reshape(-1, 3) - middle).astype(np.float32)
    triangles = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    mesh = Mesh(vertices, triangles, np.zeros(triangles.shape, np.uint8), layout.face_surfaces[faces])
    return mesh, vector(middle), faces


def shell_mesh(layout: Layout) -> tuple[Mesh, Vector]:
    """A layout as one mesh, and where its middle is."""
    return _shell(layout)[:2]


def _draw_shell(layout: Layout, view: Record, layer: Array) -> None:
    """Fill a layer like `_draw_box`, with any layout."""
    mesh, middle, faces = _shell(layout)
    layer[NEARNESS] = _HORIZON
    _draw_meshes([mesh], _unturned(middle), view, layer)
    layer[VALUE] = faces[layer[VALUE].astype(int)] - layout.face_count


def _unturned(center: Vector) -> Array:
    return np.array([piece_record(0, center, 0)])


def _draw_meshes(meshes: Sequence[Mesh], pieces: Array, view: Record, layer: Array) -> None:
    """Leave in the layer the numbers of the triangles that are shown, counted through all the meshes."""
    triangles = pack_triangles(meshes)
    _draw_pieces(triangles, pieces, view, layer, new_scratch(triangles))


def empty_rooms(evidence: Array, views: Array) -> tuple[Array, Array]:
    """The views' rooms without furniture: their (V, 2, rows, columns) layers, and their (V,) scores."""
    bases = aligned_zeros(len(views), 2, *evidence.shape[1:])
    return bases, _empty_scores(evidence, views, bases)


def score_pieces(
    shapes: Proxies | Triangles, pieces: Array, view: Record, evidence: Array, blocks: Array = NO_BLOCKS
) -> float:
    """The score of a view's room with PIECE records in it, drawn with proxies or with real meshes."""
    base, layer = (new_layer(*size_of(evidence[0])) for _ in range(2))
    for piece in pieces:
        if isinstance(shapes, Proxies):
            draw_proxies(shapes, piece, view, evidence, layer)
        else:
            draw_triangles(shapes, piece, view, evidence, layer, new_scratch(shapes))
    everywhere = 0, layer.shape[2], 0, layer.shape[1]
    room = draw_room(view, evidence, base) + sum(draw_block(view, it, evidence, base) for it in blocks.astype(single))
    return room + _settled(layer, everywhere, base, evidence, view)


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
    gains, pieces = np.empty(len(hypotheses), np.float32), np.zeros(MOST_PIECES, PIECE)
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
def _draw_pieces(triangles: Triangles, pieces: Array, view: Record, layer: Array, points: Array) -> None:
    for i in range(len(pieces)):
        draw_triangles(triangles, pieces[i], view, None, layer, points)


@kernel
def _draw_box(view: Record, layer: Array) -> None:
    """Fill a layer with the view's box. The value is a face's number less the number of faces."""
    x, y, z = _slab(view, 0), _slab(view, 1), _slab(view, 2)
    for row in range(layer.shape[1]):
        nearness, faces = layer[NEARNESS, row], layer[VALUE, row]
        for column in range(layer.shape[2]):
            u, v = single(column + 0.5), single(row + 0.5)
            hit = _nearer(x, u, v, (single(0), single(0)))
            hit = _nearer(y, u, v, hit)
            nearness[column], faces[column] = _nearer(z, u, v, hit)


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
