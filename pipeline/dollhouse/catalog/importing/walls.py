"""An imported room's true outline, with its doors and windows put into its walls."""

from dataclasses import replace

import numpy as np
import shapely

from dollhouse.meshes.parts import Hole, Plan
from dollhouse.scene.arrays import Array, point
from dollhouse.scene.layout import Layout, Opening, OpeningKind, Wall
from dollhouse.scene.polygons import outline_of

# Metres.
_SNAP = 0.02  # within which corners are meant to be in line
_THICKEST_WALL = 0.45
_SMALLEST_OPENING = 0.2
_USUAL_HEIGHT = 2.5


def layout_of(plan: Plan, turn: Array, corner: Array) -> Layout:
    """In the frame that a (3, 3) turn and then a shift of the (2,) `corner` to the origin lead to."""
    corners = np.column_stack([_in_line(values) for values in (plan.outline @ turn[:2, :2] - corner).T])
    layout = Layout(outline_of(shapely.make_valid(shapely.Polygon(corners))), plan.height or _USUAL_HEIGHT)
    holes = [hole._replace(points=hole.points @ turn - np.r_[corner, 0]) for hole in plan.holes]
    openings = [opening for wall in layout.walls for opening in _openings_in(wall, holes, layout.height)]
    return replace(layout, openings=tuple(openings))


def _in_line(values: Array) -> Array:
    """Values that are nearly the same become the first of them."""
    return values[(np.abs(values[:, None] - values) < _SNAP).argmax(axis=1)].round(4) + 0.0


def _openings_in(wall: Wall, holes: list[Hole], height: float) -> list[Opening]:
    """Holes that overlap are parts of one, such as a door's jambs and its threshold."""
    spans = []
    for kind, points in holes:
        along, ahead = wall.local(points)
        left, right = np.clip((along.min(), along.max()), 0, wall.length)
        is_in_it = -_THICKEST_WALL < ahead.mean() < _THICKEST_WALL / 3 and np.ptp(ahead) < np.ptp(along)
        if is_in_it and right - left > max(_SMALLEST_OPENING, np.ptp(along) / 3):
            spans.append((left, right, max(points[:, 2].min(), 0), min(points[:, 2].max(), height), kind))
    merged: list[tuple[float, float, float, float, OpeningKind]] = []
    for left, right, bottom, top, kind in sorted(spans):
        if merged and left < merged[-1][1] - _SNAP:
            first, end, low, high, earlier = merged.pop()
            left, right, bottom, top, kind = (
                first,
                max(right, end),
                min(bottom, low),
                max(top, high),
                min(kind, earlier),
            )
        merged.append((left, right, bottom, top, kind))
    return [
        Opening(kind, point(wall.point_at(left, 0)), point(wall.point_at(right, 0)), float(bottom), float(top))
        for left, right, bottom, top, kind in merged
        if top - bottom > _SMALLEST_OPENING
    ]
