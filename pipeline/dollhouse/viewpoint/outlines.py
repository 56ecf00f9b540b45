"""Giving a viewpoint more than four corners, where its photo shows them."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render import planes
from dollhouse.render.evidence import weigh
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.box import FACES, FLOOR, MOST_BLOCKS, RoomBox
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.detection import CLASSES, cells_in
from dollhouse.scene.layout import FARTHEST, SIDES
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.box_features import TABLE_FEATURES
from dollhouse.viewpoint.boxes import closed
from dollhouse.viewpoint.plans import as_blocks, bridged, is_buildable, plan_of
from dollhouse.viewpoint.wall_runs import SlicedView

_ON_A_LINE, _OFF_LINES = 0.05, 0.15  # what a corner costs, in the units of a box's score
_LONG_LINE = 0.15  # share of the picture's height that upright lines must cover to mark a corner in full
_UPRIGHT, _NEAR_A_LINE = 0.1, 0.03  # radians
_EDGES = 6.0  # weight added to the classes: a step shows best where the wall meets the floor and the ceiling
_AT_THE_FRAME = 2  # slices in which a line is no help, since the maps are poor there
_DEARER = (1, 2, 4)  # factors on those costs that are tried until the outline can be built

_STANDS_OFF = np.isin(CLASSES, ("door", "curtain", "shower", "mirror", "window"))
"""What counts as wall in the maps, but has a depth and a direction of its own."""
_SURE, _DISCOUNT = 0.3, 0.15  # the score of such a thing from which its cells count for that much
_IS_A_WAY = np.isin(CLASSES, ("passage",))
_MARGIN = 0.01  # share of a side round a box


class Outliner:
    """Finds one photo's outline, once for each camera that it is asked about."""

    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        weights = {**weights, **{name: weights.get(name, 0) + _EDGES for name in ("wall", "floor", "ceiling")}}
        self._evidence, trust = weigh(cues, TABLE_FEATURES, weights), np.ones_like(cues.depth)
        for found in cues.detections[_STANDS_OFF[cues.detections["kind"]] & (cues.detections["score"] > _SURE)]:
            trust[cells_in(found["box"], trust.shape)] = _DISCOUNT
        self._evidence[np.arange(planes.EVIDENCE_PLANES) != planes.DEPTH] *= trust
        self._lines, self._on_wall = cues.lines, sampled(cues.classes[Surface.WALL], *cues.lines.mean(axis=1).T)
        self._on_wall *= ~_on_things(cues)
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
        costs[: _AT_THE_FRAME + 1] = costs[-_AT_THE_FRAME - 1 :] = _OFF_LINES
        for factor in _DEARER:
            runs = view.runs(factor * costs)
            corners = plan_of(bridged(runs))
            if len(corners) == len(SIDES) and len(bridged(runs)) == len(runs):
                return None
            sides, blocks = as_blocks(corners)
            if len(blocks) <= MOST_BLOCKS and is_buildable(corners):
                return sides / viewpoint.depth_scale, blocks / viewpoint.depth_scale
        return None

    def _marked(self, camera: Camera, bearings: Array) -> Array:
        """From 0 to 1: how plainly the photo has an upright line on a wall at each bearing."""
        x, y, _ = np.linalg.solve(camera.projection(1, 1), np.insert(self._lines, 2, 1, axis=2).reshape(-1, 3).T)
        ends, lengths = np.arctan2(x, y).reshape(-1, 2), np.abs(self._lines[:, 1, 1] - self._lines[:, 0, 1])
        weights = lengths * self._on_wall * (np.ptp(ends, axis=1) < _UPRIGHT * lengths)
        nearby = np.abs(bearings[:, None] - ends.mean(axis=1)) < _NEAR_A_LINE
        return np.minimum(nearby @ weights / _LONG_LINE, 1)


def _on_things(cues: Cues) -> Array:
    """For each line: whether it belongs to something that was detected, such as a picture's frame."""
    things = cues.detections[(cues.detections["score"] > _SURE) & ~_IS_A_WAY[cues.detections["kind"]]]
    middles, boxes = cues.lines.mean(axis=1)[:, None], things["box"]
    return np.asarray(((middles > boxes[:, :2] - _MARGIN) & (middles < boxes[:, 2:] + _MARGIN)).all(axis=2).any(axis=1))
