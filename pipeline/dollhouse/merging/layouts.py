"""One layout from those of several views. A wall that any of them shows is there, unless another sees through it."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.layout import Layout
from dollhouse.scene.polygons import outline_of

# Metres.
_SAME_WALL, _PER_METRE = 0.2, 0.1  # apart, and more for each metre from the cameras
_BEHIND_THE_CAMERA = 0.08  # a photographer may stand in a doorway, but the room must hold the camera
_GIVES_WAY = 0.7  # the furthest that a wall is moved for that
_ELSEWHERE = 100.0
_SLIVER = 0.2
_SEEN_FREE, _SEEN_FREE_AREA = 0.35, 0.6  # share of a cell, and square metres, that must show for it to be floor


class _Line(NamedTuple):
    """One view's wall in the common frame."""

    view: int
    edge: int
    axis: int
    outward: int
    offset: float
    distance: float
    """From that view's camera; infinite if it does not show the wall."""


def joint_layouts(views: Sequence[View], poses: Sequence[Pose], eyes: Array, height: float) -> list[Layout]:
    """Where the views disagree, several to choose from. Each holds all the cameras, at the (N, 3) `eyes`."""
    lines = _agreed([line for n, each in enumerate(zip(views, poses, strict=True)) for line in _lines(n, *each)], eyes)
    claims = [_claimed([line for line in lines if line.view == number], views[number]) for number in range(len(views))]
    xs, ys = (_cuts([line for line in lines if line.axis == axis], claims) for axis in range(2))
    cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:]).ravel()
    allowed = np.array([shapely.contains(claim, shapely.centroid(cells)) for claim in claims])
    shown = shapely.union_all(
        [_in_sight(view, pose, claim) for view, pose, claim in zip(views, poses, claims, strict=True)]
    )
    in_sight = shapely.area(shapely.intersection(cells, shown))
    seen_free = in_sight > np.maximum(_SEEN_FREE * shapely.area(cells), _SEEN_FREE_AREA)
    stood_in = shapely.intersects(cells, shapely.multipoints(eyes[:, :2]))
    believed = np.array([allowed[list(some)].all(axis=0) for some in _believable(len(views))])
    floors = np.unique(np.r_[believed, believed | seen_free, [allowed.any(axis=0)]] | stood_in, axis=0)
    layouts = (Layout(outline_of(shapely.union_all(cells[floor])), height) for floor in floors if floor.any())
    return [layout for layout in layouts if layout.contains(eyes).all()]


def _believable(count: int) -> set[tuple[int, ...]]:
    """Sets of views whose walls may all be real: every view, all but one, or one."""
    views = range(count)
    return {some for size in (count, max(count - 1, 1), 1) for some in itertools.combinations(views, size)}


def _lines(number: int, view: View, pose: Pose) -> list[_Line]:
    """In the order of the outline. A wall that shows is placed by the middle of what does."""
    layout, lines = view.scene.layout, []
    for face, wall in sorted(enumerate(layout.walls), key=lambda pair: pair[1].edge):
        normal = turn_about_z(pose.quarters * QUARTER) @ wall.normal
        axis, is_seen = int(np.abs(normal).argmax()), wall.name in view.scene.seen
        middle = view.face_middles.get(face, wall.point_at(wall.length / 2, 0))
        distance = abs(float(wall.local(view.eye)[1])) if is_seen else np.inf
        lines.append(_Line(number, wall.edge, axis, -round(normal[axis]), float(pose(middle)[axis]), distance))
    return lines


def _agreed(lines: list[_Line], eyes: Array) -> list[_Line]:
    """Walls of different views that nearly coincide are put at their mean, in which the nearer view counts more."""
    groups: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.distance):
        group = next((group for group in groups if _may_join(line, group)), None)
        if group is None:
            groups.append(group := [])
        group.append(line)
    agreed = []
    for group in groups:
        axis, outward = group[0].axis, group[0].outward
        weights = [1 / (1 + line.distance) ** 2 + 1e-9 for line in group]
        offset = float(np.average([line.offset for line in group], weights=weights))
        beyond = outward * (eyes[:, axis] - offset) + _BEHIND_THE_CAMERA
        offset += outward * beyond[beyond < _GIVES_WAY].max(initial=0)
        agreed += [line._replace(offset=round(offset, 4)) for line in group]
    return sorted(agreed)


def _may_join(line: _Line, group: list[_Line]) -> bool:
    leader = group[0]
    reach = _SAME_WALL + _PER_METRE * (line.distance + leader.distance) if np.isfinite(line.distance) else _SAME_WALL
    same_way = (line.axis, line.outward) == (leader.axis, leader.outward)
    return same_way and abs(line.offset - leader.offset) < reach and all(line.view != other.view for other in group)


def _claimed(lines: list[_Line], view: View) -> shapely.Geometry:
    """Where one view allows floor: within its outline, and anywhere past the outermost walls that it only assumes."""
    layout = view.scene.layout
    is_open = {wall.edge: layout.is_outermost(wall) and wall.name not in view.scene.seen for wall in layout.walls}
    offsets = [line.outward * _ELSEWHERE if is_open[line.edge] else line.offset for line in lines]
    corners = [
        (offsets[i - 1], offsets[i]) if line.axis else (offsets[i], offsets[i - 1]) for i, line in enumerate(lines)
    ]
    return shapely.make_valid(shapely.Polygon(corners))


def _cuts(lines: list[_Line], claims: Sequence[shapely.Geometry]) -> Array:
    """The coordinates along one axis at which a wall may stand. An assumed one gives way to one that shows."""
    bounds = np.array([claim.bounds for claim in claims])[:, lines[0].axis :: 2]
    ends = []
    for end, outward in enumerate((-1, 1)):
        closed = outward * bounds[np.abs(bounds[:, end]) < _ELSEWHERE, end]
        assumed = [outward * line.offset for line in lines if line.outward == outward]
        ends.append(outward * (closed.max() if len(closed) else max(assumed)))
    inner = {line.offset for line in lines if ends[0] + _SLIVER < line.offset < ends[1] - _SLIVER}
    return np.array([ends[0], *sorted(inner), ends[1]])


def _in_sight(view: View, pose: Pose, claim: shapely.Geometry) -> shapely.Geometry:
    """The floor between a camera and the walls that it looks at."""
    return shapely.make_valid(shapely.Polygon(pose(view.sight_line)[:, :2])) & claim
