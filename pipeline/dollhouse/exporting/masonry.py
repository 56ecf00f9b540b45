"""A layout's walls, floor and ceiling as closed solids."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from dollhouse.exporting.joinery import Board
from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout, Wall, outline_area
from dollhouse.scene.shell import QUAD

THICKNESS = 0.1
"""Metres, outside the outline."""

_SKIRTING = (0.08, 0.012)  # metres high and deep
_BEVEL = 0.14  # metres that a wall's top rises outward, so that it too is unseen from outside
_SLIVER = 0.02


class Solid(NamedTuple):
    """(N, 3, 3) triangles, counter-clockwise from outside the solid."""

    inner: Array
    """Towards the room."""
    rim: Array
    outer: Array
    """With a wall's mitred ends."""


def solids(layout: Layout) -> list[Solid]:
    """For the walls, the floor and the ceiling, in the order of the layout's faces. Walls meet in mitres."""
    outside = shapely.Polygon(np.array(layout.outline) + _mitres(layout)).buffer(0)
    floor = _extruded(outside, lambda points, side: np.insert(points, 2, -side * THICKNESS, axis=-1))
    ceiling = Solid(*((part * (1, 1, -1) + (0, 0, layout.height))[:, ::-1] for part in floor))
    return [*(_wall(layout, wall) for wall in layout.walls), floor, ceiling]


def solid_stretches(layout: Layout, wall: Wall, on_the_floor: bool = False) -> Array:
    """(N, 2) from where to where a wall runs between its openings, or between those that reach the floor."""
    openings = (it for it in layout.openings_in(wall) if not on_the_floor or it.bottom < _SKIRTING[0])
    cuts = [0, *(side for opening in openings for side in wall.span(opening)), wall.length]
    spans = np.maximum.accumulate(cuts).reshape(-1, 2)  # a window may lie above a door
    return spans[spans[:, 1] > spans[:, 0]]


def footprints(layout: Layout, wall: Wall) -> Array:
    """(N, 4, 2) corners, from above, of the parts of a wall between its openings."""
    along, outward = solid_stretches(layout, wall)[:, [0, 1, 1, 0]], np.array([0, 0, 1, 1])
    along += outward * _overhang(layout, wall, along)
    return (wall.point_at(along, 0) - THICKNESS * outward[:, None] * wall.normal)[..., :2]


def _overhang(layout: Layout, wall: Wall, along: Array) -> Array:
    """How much further along a wall its outer side is, which is 0 but at its mitred ends."""
    start, end = _mitres(layout)[[wall.edge, (wall.edge + 1) % len(layout.outline)]] @ wall.direction
    return start * (along <= 0) + end * (along >= wall.length)


def skirting(layout: Layout, wall: Wall) -> Iterator[Board]:
    for start, end in solid_stretches(layout, wall, on_the_floor=True).tolist():
        if end - start > _SLIVER:
            yield Board("skirting", (start, end), (0, _SKIRTING[1]), (0, _SKIRTING[0]))


def _mitres(layout: Layout) -> Array:
    """From each corner of the outline to the outer corner of its walls."""
    after = np.array([wall.normal[:2] for wall in sorted(layout.walls, key=lambda wall: wall.edge)])
    before = np.roll(after, 1, axis=0)
    return -THICKNESS * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True)).clip(0.3)


def _wall(layout: Layout, wall: Wall) -> Solid:
    holes = (shapely.box(-wall.span(it)[1], it.bottom, -wall.span(it)[0], it.top) for it in layout.openings_in(wall))
    face = shapely.box(-wall.length, 0, 0, layout.height) - shapely.union_all(list(holes))

    def in_world(points: Array, side: int) -> Array:
        along = -points[..., 0]
        along = along + side * _overhang(layout, wall, along)
        height = points[..., 1] + side * _BEVEL * (points[..., 1] >= layout.height)
        return wall.point_at(along, height) - side * THICKNESS * wall.normal

    (inner, rim, outer), (start, end) = _extruded(face, in_world), _edges(face)[..., 0].T
    at_corner = ((start == end) & np.isin(start, (-wall.length, 0))).repeat(2)
    return Solid(inner, rim[~at_corner], np.r_[outer, rim[at_corner]])


def _extruded(face: shapely.Geometry, in_world: Callable[[Array, int], Array]) -> Solid:
    """`in_world` takes the points of a face, as seen from the room, to its inner side (0) or its outer one (1)."""
    triangles = shapely.get_coordinates(shapely.constrained_delaunay_triangles(face)).reshape(-1, 4, 2)[:, :3]
    triangles = np.where(outline_area(triangles)[:, None, None] > 0, triangles, triangles[:, ::-1])
    edges = _edges(face)
    quads = np.concatenate([in_world(edges[:, ::-1], 0), in_world(edges, 1)], axis=1)
    return Solid(in_world(triangles, 0), quads[:, QUAD].reshape(-1, 3, 3), in_world(triangles[:, ::-1], 1))


def _edges(face: shapely.Geometry) -> Array:
    """(N, 2, 2), with the face on their left."""
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shapely.orient_polygons(face))))
    return np.concatenate([np.empty((0, 2, 2)), *(np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings)])
