"""Scoring pieces one by one over any room, from Python."""

from dollhouse.jit import kernel
from dollhouse.render.cpu import shell_mesh
from dollhouse.render.pixels import Record, settle
from dollhouse.render.planes import new_layer
from dollhouse.render.records import Triangles, pack_triangles, pack_views, piece_record
from dollhouse.render.triangles import draw_triangles, new_scratch
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera
from dollhouse.scene.layout import Layout
from dollhouse.scene.viewpoint import Viewpoint


class Canvas:
    """One photo's evidence, and what has been drawn for it so far."""

    def __init__(self, evidence: Array, camera: Camera, depth_scale: float, layout: Layout) -> None:
        grid = size_of(evidence[0])
        self._view = pack_views([Viewpoint(camera, RoomBox.around(layout), depth_scale)], *grid)[0]
        self._evidence, self._base, self._layer = evidence, new_layer(*grid), new_layer(*grid)
        mesh, middle = shell_mesh(layout)
        self.score = self.gain(pack_triangles([mesh]), piece_record(0, middle, 0), keep=True)
        """Of the empty room."""

    def gain(self, triangles: Triangles, piece: Record, keep: bool = False) -> float:
        """What a PIECE record would add to the score. With `keep`, it stays."""
        return _gain(
            triangles, piece, self._view, self._evidence, self._base, self._layer, new_scratch(triangles), keep
        )


@kernel
def _gain(
    triangles: Triangles,
    piece: Record,
    view: Record,
    evidence: Array,
    base: Array,
    layer: Array,
    points: Array,
    keep: bool,
) -> float:
    window = draw_triangles(triangles, piece, view, evidence, layer, points)
    return settle(layer, window, base, evidence, view.depth_scale, keep)
