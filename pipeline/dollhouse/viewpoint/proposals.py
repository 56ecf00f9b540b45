"""The viewpoints that matching chooses among (S 3.4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array, vector
from dollhouse.scene.box import CEILING, FACES, FLOOR, RoomBox
from dollhouse.scene.camera import Camera
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.box_features import BoxScorer
from dollhouse.viewpoint.boxes import best_box, candidate_boxes, closed
from dollhouse.viewpoint.calibration import Calibration
from dollhouse.viewpoint.scale import Scale

# Priors are in the units of the matching score, where a piece that fills a tenth of the picture gains about 0.1.
_PER_CAMERA_COST = 0.04
_PER_BOX_SCORE = 0.03
_SHORTLIST = 24  # boxes per camera
_ALIKE = 0.06  # viewpoints whose distances and focal lengths all differ by a smaller share are one
_CROWDING = 0.004  # taken off a candidate's rank for each viewpoint already chosen with its camera


@dataclass(frozen=True, eq=False)
class RankedBoxes:
    """Boxes around one camera at the origin, the best first."""

    camera: Camera
    scale: Scale
    boxes: Array
    scores: Array


def rank_boxes(cues: Cues, calibration: Calibration, scorer: BoxScorer, borrowed: Array | None = None) -> RankedBoxes:
    """Candidate boxes for one camera; `borrowed` ones, in camera heights, compete with those found here."""
    camera = calibration.camera(cues, np.zeros(3))
    scale = Scale.estimate(cues, camera)
    scorer.aim(camera, scale.depth_scale)
    best = best_box(scorer, scale.camera_height)
    boxes = candidate_boxes(scorer, best)
    if borrowed is not None:
        boxes = np.concatenate([boxes, borrowed * -best[FLOOR]])
    scores = scorer(boxes)
    order = np.argsort(-scores, kind="stable")
    fused = scale = replace(scale, camera_height=-best[FLOOR])
    if closed(camera, best[None])[1][0, CEILING]:
        fused = scale.with_ceiling(best[CEILING] - best[FLOOR])
    return RankedBoxes(camera, fused, boxes[order] * fused.depth_scale / scale.depth_scale, scores[order])


def propose_viewpoints(
    cues: Cues,
    cameras: Sequence[Calibration],
    weights: Mapping[str, float],
    count: int,
    borrowed: Array | None = None,
) -> list[Viewpoint]:
    """`count` viewpoints that differ in camera and walls, the most plausible first."""
    scorer = BoxScorer(cues, weights)
    layouts = [rank_boxes(cues, calibration, scorer, borrowed) for calibration in cameras]
    rows, costs = [], np.array([it.cost + layout.scale.discord for it, layout in zip(cameras, layouts, strict=True)])
    for number, (camera_cost, layout) in enumerate(zip(costs - costs.min(), layouts, strict=True)):
        distinct = np.sort(np.unique(layout.scores.round(6), return_index=True)[1])[:_SHORTLIST]
        boxes, in_view = closed(layout.camera, layout.boxes[distinct])
        priors = _PER_BOX_SCORE * (layout.scores[distinct] - layout.scores[0]) - _PER_CAMERA_COST * camera_cost
        rows += [(number, *row) for row in zip(boxes, in_view, priors, strict=True)]
    number_of, boxes, in_view, priors = map(np.array, zip(*rows, strict=True))

    logs, rank, chosen = np.log(np.abs(boxes)), priors.copy(), []
    for _ in range(count):
        chosen.append(pick := int(rank.argmax()))
        same_camera = number_of == number_of[pick]
        rank -= _CROWDING * same_camera
        rank -= same_camera & (np.abs(logs - logs[pick]).max(axis=1) < _ALIKE)
    return [_viewpoint(layouts[number_of[i]], boxes[i], in_view[i], priors[i]) for i in chosen]


def _viewpoint(layout: RankedBoxes, box: Array, in_view: Array, prior: float) -> Viewpoint:
    low, high = box.reshape(3, 2).T
    room = RoomBox((0.0, 0.0, 0.0), vector(high - low), tuple(np.array(FACES)[in_view].tolist()))
    return Viewpoint(replace(layout.camera, position=-low), room, layout.scale.depth_scale, float(prior))
