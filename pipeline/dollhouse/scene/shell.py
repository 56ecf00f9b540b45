"""A layout's faces as triangles, which are counter-clockwise seen from inside the room."""

import itertools
from typing import NamedTuple

import mapbox_earcut
import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout, Wall, outline_area

QUAD = np.array([[0, 1, 2], [0, 2, 3]])
"""The two triangles of four corners."""

_Rectangle = tuple[float, float, float, float]
"""From and to along a wall, then from and to in height."""


class Patch(NamedTuple):
    """One face."""

    vertices: Array
    triangles: Array

    @property
    def corners(self) -> Array:
        """(triangles, 3, 3)."""
        return self.vertices[self.triangles]


def face_patches(layout: Layout) -> list[Patch]:
    """In the order of the layout's faces. Walls have holes, which the openings' own faces fill."""
    walls = [_upright(wall, _around_openings(layout, wall)) for wall in layout.walls]
    corners, triangles = np.array(layout.outline), _triangulated(np.array(layout.outline))
    floor = Patch(np.insert(corners, 2, 0, axis=1), triangles)
    ceiling = Patch(np.insert(corners, 2, layout.height, axis=1), triangles[:, ::-1])
    holders = [layout.wall_of(opening) for opening in layout.openings]
    openings = [
        _upright(wall, [(*wall.span(opening), opening.bottom, opening.top)])
        for wall, opening in zip(holders, layout.openings, strict=True)
    ]
    return [*walls, floor, ceiling, *openings]


def shell_triangles(layout: Layout) -> tuple[Array, Array]:
    """The (triangles, 3, 3) corners of all faces, and each triangle's face."""
    patches = face_patches(layout)
    faces = np.repeat(np.arange(len(patches)), [len(patch.triangles) for patch in patches])
    return np.concatenate([patch.corners for patch in patches]), faces


def face_coordinates(layout: Layout, face: int, points: Array) -> Array:
    """(..., 2) places from 0 to 1 of (..., 3) points on a face, for its texture. They grow with x, y and z."""
    low, high = np.array(layout.min), np.array(layout.max)
    if face in (layout.floor_face, layout.ceiling_face):
        return (points[..., :2] - low[:2]) / (high - low)[:2]
    wall = layout.walls[face] if face < layout.floor_face else layout.wall_of(layout.openings[face - layout.face_count])
    share = wall.local(points)[0] / wall.length
    return np.stack([share if wall.direction.sum() > 0 else 1 - share, points[..., 2] / layout.height], axis=-1)


def _around_openings(layout: Layout, wall: Wall) -> list[_Rectangle]:
    """Upright strips between the openings' sides, each less the openings that cross it."""
    holes = [(*wall.span(opening), opening.bottom, opening.top) for opening in layout.openings_in(wall)]
    cuts = sorted({0.0, wall.length, *(side for hole in holes for side in hole[:2])})
    rectangles = []
    for left, right in itertools.pairwise(cuts):
        gaps = sorted((bottom, top) for start, end, bottom, top in holes if start < right and end > left)
        levels = [0.0, *(level for gap in gaps for level in gap), layout.height]
        rectangles += [
            (left, right, low, high) for low, high in zip(levels[::2], levels[1::2], strict=True) if high > low
        ]
    return rectangles


def _upright(wall: Wall, rectangles: list[_Rectangle]) -> Patch:
    corners = [
        wall.point_at(np.array([a, a, b, b]), np.array([low, high, high, low])) for a, b, low, high in rectangles
    ]
    triangles = QUAD + 4 * np.arange(len(rectangles))[:, None, None]
    return Patch(np.reshape(corners, (-1, 3)), triangles.reshape(-1, 3))


def _triangulated(corners: Array) -> Array:
    triangles = (
        mapbox_earcut.triangulate_float64(corners, np.array([len(corners)], np.uint32)).reshape(-1, 3).astype(int)
    )
    return np.where(outline_area(corners[triangles])[:, None] > 0, triangles, triangles[:, ::-1])
