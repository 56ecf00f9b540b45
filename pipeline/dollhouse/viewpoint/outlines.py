"""Rooms with more than four corners: from the walls that a camera sees to a box with blocks standing in it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render import planes
from dollhouse.render.evidence import weigh
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.box import ENDLESS, FACES, FLOOR, MOST_BLOCKS, RoomBox
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.detection import CLASSES, cells_in
from dollhouse.scene.layout import FARTHEST
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.box_features import TABLE_FEATURES
from dollhouse.viewpoint.boxes import closed
from dollhouse.viewpoint.wall_runs import AHEAD, LEFT, RIGHT, Run, SlicedView

_ON_A_LINE, _OFF_LINES = 0.03, 0.15  # what a corner costs, in the units of a box's score
_LONG_LINE = 0.15  # share of the picture's height that upright lines must cover to mark a corner in full
_UPRIGHT, _NEAR_A_LINE = 0.1, 0.03  # radians
_DEARER = (1, 2, 4)  # factors on those costs that are tried until the outline can be built
_PARTITION = 0.12  # metres that a wall is thick
_SHORTEST_WALL = 0.1  # metres

_STANDS_OFF = np.isin(CLASSES, ("door", "curtain", "shower", "mirror", "window"))
"""What counts as wall in the maps, but has a depth and a direction of its own."""
_SURE, _DISCOUNT = 0.3, 0.3  # the score of such a thing from which its cells count for that much

_RIM = ENDLESS * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])  # clockwise, as walls are seen from left to right
_WAY = {LEFT: np.array([0, 1]), AHEAD: np.array([1, 0]), RIGHT: np.array([0, -1])}


class Outliner:
    """Finds one photo's outline, once for each camera that it is asked about."""

    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        self._evidence, trust = weigh(cues, TABLE_FEATURES, weights), np.ones_like(cues.depth)
        for found in cues.detections[_STANDS_OFF[cues.detections["kind"]] & (cues.detections["score"] > _SURE)]:
            trust[cells_in(found["box"], trust.shape)] = _DISCOUNT
        self._evidence[np.arange(planes.EVIDENCE_PLANES) != planes.DEPTH] *= trust
        self._lines, self._on_wall = cues.lines, sampled(cues.classes[Surface.WALL], *cues.lines.mean(axis=1).T)
        self._found: dict[bytes, tuple[Array, Array] | None] = {}

    def shaped(self, viewpoint: Viewpoint) -> Viewpoint:
        """With the walls that the photo shows, if those of no box come near them."""
        camera, eye = viewpoint.camera, viewpoint.camera.position
        if (lens := camera.projection(1, 1).tobytes()) not in self._found:
            self._found[lens] = self._plan(viewpoint)
        if (plan := self._found[lens]) is None:
            return viewpoint
        sides, blocks = (part * viewpoint.depth_scale for part in plan)
        box = np.r_[sides.clip(-FARTHEST, FARTHEST), viewpoint.room.bounds[FLOOR:] - eye[2]]
        (box,), (in_view,) = closed(camera, box[None], blocks)
        seen = tuple(itertools.compress(FACES, in_view))
        return replace(
            viewpoint, held=(), room=RoomBox.of_bounds(box + eye.repeat(2), blocks + eye[:2].repeat(2), seen)
        )

    def _plan(self, viewpoint: Viewpoint) -> tuple[Array, Array] | None:
        """The (4,) sides and the (N, 4) blocks, from the camera and in units of the depth cue; None for a box."""
        view = SlicedView(self._evidence, viewpoint.camera, viewpoint.room.max[2], viewpoint.depth_scale)
        costs = _OFF_LINES + (_ON_A_LINE - _OFF_LINES) * self._marked(viewpoint.camera, view.edges)
        for factor in _DEARER:
            corners = plan_of(view.runs(factor * costs))
            if len(corners) == len(_RIM):
                return None
            sides, blocks = _as_blocks(corners)
            shortest = np.abs(corners - np.roll(corners, 1, axis=0)).sum(axis=1).min()
            if len(blocks) <= MOST_BLOCKS and shortest >= _SHORTEST_WALL:
                return sides / viewpoint.depth_scale, blocks / viewpoint.depth_scale
        return None

    def _marked(self, camera: Camera, bearings: Array) -> Array:
        """From 0 to 1: how plainly the photo has an upright line on a wall at each bearing."""
        x, y, _ = np.linalg.solve(camera.projection(1, 1), np.insert(self._lines, 2, 1, axis=2).reshape(-1, 3).T)
        ends, lengths = np.arctan2(x, y).reshape(-1, 2), np.abs(self._lines[:, 1, 1] - self._lines[:, 0, 1])
        weights = lengths * self._on_wall * (np.ptp(ends, axis=1) < _UPRIGHT * lengths)
        nearby = np.abs(bearings[:, None] - ends.mean(axis=1)) < _NEAR_A_LINE
        return np.minimum(nearby @ weights / _LONG_LINE, 1)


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
    return way if near_is_first else way[::-1]


def _as_blocks(corners: Array) -> tuple[Array, Array]:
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
