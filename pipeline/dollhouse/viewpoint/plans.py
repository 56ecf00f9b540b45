"""From the walls that a camera sees to a floor plan round it, and from that to a box with blocks standing in it."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.box import ENDLESS
from dollhouse.viewpoint.wall_runs import AHEAD, LEFT, RIGHT, Run

# Metres.
_PARTITION = 0.12  # thick
_SHORTEST_WALL, _NARROWEST = 0.1, 0.45  # the second is of a recess
_WIDEST_PASSAGE, _DEEPEST_ALCOVE = 2.0, 1.0
_IN_LINE = 0.15  # share of their distance within which the walls on both sides of a gap are one

_RIM = ENDLESS * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])  # clockwise, as walls are seen from left to right
_WAY = {LEFT: np.array([0, 1]), AHEAD: np.array([1, 0]), RIGHT: np.array([0, -1])}


def bridged(runs: Sequence[Run]) -> list[Run]:
    """With a wall that runs on over each gap that is a passage: narrow, and with a further room behind it."""
    for first, last in itertools.combinations(range(len(runs)), 2):
        before, after, beyond = runs[first], runs[last], runs[first + 1 : last]
        if not beyond or before.side != after.side or abs(np.log(before.distance / after.distance)) > _IN_LINE:
            continue
        gap = np.hypot(*(before.point_at(before.last_bearing) - before.point_at(after.first_bearing)))
        ends = np.array([run.point_at(bearing) for run in beyond for bearing in (run.first_bearing, run.last_bearing)])
        if gap < _WIDEST_PASSAGE and np.abs(ends[:, before.axis]).max() > before.distance + _DEEPEST_ALCOVE:
            longer = max(before, after, key=lambda run: run.last_bearing - run.first_bearing)
            whole = before._replace(distance=longer.distance, last_bearing=after.last_bearing)
            return bridged([*runs[:first], whole, *runs[last + 1 :]])
    return list(runs)


def is_buildable(corners: Array) -> bool:
    """Whether an outline has no wall too short to be one, and no recess too narrow to enter."""
    edges = np.roll(corners, -1, axis=0) - corners
    following = np.roll(edges, -1, axis=0)
    is_inner_corner = edges[:, 0] * following[:, 1] < edges[:, 1] * following[:, 0]
    ends_a_recess = is_inner_corner & np.roll(is_inner_corner, 1)
    return bool((np.abs(edges).sum(axis=1) >= np.where(ends_a_recess, _NARROWEST, _SHORTEST_WALL)).all())


def plan_of(runs: Sequence[Run]) -> Array:
    """(N, 2) corners, clockwise round the camera. The first and last wall go on without end."""
    first, last = runs[0], runs[-1]
    corners = [*_RIM[: first.side], _at_the_rim(first, -1)]
    for before, after in itertools.pairwise(runs):
        if after.behind_an_edge:
            corners += _hidden_corners(before, after)
        else:
            corners.append(np.array([run.offset for run in sorted((before, after), key=lambda run: run.axis)]))
    corners += [_at_the_rim(last, 1), *_RIM[last.side + 2 :]]
    path = np.array(corners, float)
    arriving, leaving = path - np.roll(path, 1, axis=0), np.roll(path, -1, axis=0) - path
    return path[arriving[:, 0] * leaving[:, 1] != arriving[:, 1] * leaving[:, 0]]


def _at_the_rim(run: Run, direction: int) -> Array:
    return np.where(_WAY[run.side], direction * ENDLESS * _WAY[run.side], run.offset)


def _hidden_corners(before: Run, after: Run) -> list[Array]:
    """The shortest way between two walls that stays behind the nearer one."""
    ends = [run.point_at(after.first_bearing) for run in (before, after)]
    near_is_first = bool(np.hypot(*ends[0]) < np.hypot(*ends[1]))
    (edge, far), near = (ends, before) if near_is_first else (ends[::-1], after)
    elbows = np.array([(far[0], edge[1]), (edge[0], far[1])])
    to_the_left = edge[0] * elbows[:, 1] - edge[1] * elbows[:, 0]
    elbow = elbows[to_the_left.argmax() if near_is_first else to_the_left.argmin()]
    way = [edge, elbow, far]
    if elbow[near.axis] == edge[near.axis]:  # back along the nearer wall, which is then a partition
        behind = np.sign(near.offset) * _PARTITION * (np.arange(2) == near.axis)
        way = [edge, edge + behind, elbow + behind, far]
        if abs(far[near.axis] - edge[near.axis]) < _NARROWEST + _PARTITION:  # or a step, whose face was overlooked
            way = [edge, edge + far - elbow, far]
    return way if near_is_first else way[::-1]


def as_blocks(corners: Array) -> tuple[Array, Array]:
    """The sides of an outline's bounds, and rectangles that cover what it leaves out of them."""
    xs, ys = (np.unique(values) for values in corners.T)
    contour = np.c_[xs.searchsorted(corners[:, 0]), ys.searchsorted(corners[:, 1])].astype(np.float32)
    cells = itertools.product(np.arange(len(xs) - 1) + 0.5, np.arange(len(ys) - 1) + 0.5)
    solid = np.reshape([cv2.pointPolygonTest(contour, cell, False) < 0 for cell in cells], (len(xs) - 1, -1))
    spans = set()
    for row, column in enumerate(solid.T):
        for left, right in _stretches(column):
            spans |= {(left, right, *it) for it in _stretches(solid[left:right].all(axis=0)) if it[0] <= row < it[1]}
    sides = np.r_[xs[[0, -1]], ys[[0, -1]]]
    xs[[0, -1]] = ys[[0, -1]] = -ENDLESS, ENDLESS
    return sides, np.array([(xs[a], xs[b], ys[c], ys[d]) for a, b, c, d in sorted(spans)]).reshape(-1, 4)


def _stretches(mask: Array) -> list[list[int]]:
    """Where each run of true values starts and stops."""
    return list(np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist())
