"""Candidate room boxes around one camera: six signed distances from it, in the order of `FACES`."""

import itertools
from collections.abc import Callable

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FACES, FLOOR, NO_BLOCKS
from dollhouse.scene.camera import Camera
from dollhouse.scene.layout import CEILING_HEIGHTS, FARTHEST

ASSUMED = np.array([1.0, 1.0, 0.6, 2.0])
"""Metres from the camera to each wall that the photo does not show, unless the view reaches further."""

ASSUMED_CEILING = 2.5

BEYOND_VIEW = 0.4  # an unseen wall leaves this much room for a piece that is half in the picture
_LEAST_SHARE = 0.01  # of the picture that a face must cover to count as in view
_WALLS = tuple(FACES.index(name) for name in ("y_max", "x_max", "x_min"))
_LADDER = np.geomspace(0.3, FARTHEST, 40)
_FINE_STEPS = np.linspace(0.95, 1.05, 9)
_PUSHES = (1.0, 0.93, 1.08, 1.2)  # furniture hides walls, so they are more often further than they seem
_SIGNS = np.tile((-1, 1), 3)

Scorer = Callable[[Array], Array]


def best_box(score: Scorer, camera_height: float) -> Array:
    """The box that coordinate descent finds, first on a coarse ladder of distances and then finely."""
    box = np.r_[np.full(4, FARTHEST), camera_height, ASSUMED_CEILING - camera_height] * _SIGNS
    for face in (*_WALLS, CEILING, *_WALLS):
        box[face] = _peaks(score, box, face, _ladder(face, camera_height))[0]
    for face in (FLOOR, *_WALLS, CEILING):
        box[face] = _peaks(score, box, face, box[face] * _FINE_STEPS)[0]
    return box


def candidate_boxes(score: Scorer, box: Array) -> Array:
    """(N, 6) boxes: every mix of a box's walls, those walls pushed in and out, and their best rivals."""
    options = [[distance] for distance in box]
    for face in _WALLS:
        rivals = [d for d in _peaks(score, box, face, _ladder(face, 0)) if abs(np.log(d / box[face])) > 0.25]
        options[face] = [*(box[face] * np.array(_PUSHES)), *rivals[:2]]
    return np.array(list(itertools.product(*options)))


def _ladder(face: int, camera_height: float) -> Array:
    if face == CEILING:
        return np.geomspace(max(CEILING_HEIGHTS[0], camera_height + 0.2), CEILING_HEIGHTS[1], 20) - camera_height
    return _LADDER * _SIGNS[face]


def _peaks(score: Scorer, box: Array, face: int, distances: Array) -> Array:
    """Those distances of one face at which the score has a local maximum, the best first."""
    boxes = np.tile(box, (len(distances), 1))
    boxes[:, face] = distances
    scores = np.r_[-np.inf, score(boxes), -np.inf]
    (peaks,) = np.nonzero((scores[1:-1] >= scores[:-2]) & (scores[1:-1] > scores[2:]))
    return distances[peaks[np.argsort(-scores[1:-1][peaks], kind="stable")]]


def faces_hit(rays: Array, boxes: Array) -> tuple[Array, Array]:
    """For (3, P) rays from the origin and (N, 6) boxes: the (N, P) face that each meets, and its depth there."""
    facing = 2 * np.arange(3)[:, None] + (rays > 0)
    x, y, z = (rays[axis] / boxes[:, facing[axis]] for axis in range(3))
    nearness = np.maximum(np.maximum(x, y), z)
    return np.where(nearness == x, facing[0], np.where(nearness == y, facing[1], facing[2])), 1 / nearness


def block_depths(rays: Array, blocks: Array) -> Array:
    """(P,) depths at which (3, P) rays from the origin first meet one of (N, 4) blocks; infinite where they miss."""
    crossings = np.sort(blocks.reshape(-1, 2, 2, 1) / (rays[:2, None] + 1e-12), axis=2)
    enters, leaves = crossings[:, :, 0].max(axis=1), crossings[:, :, 1].min(axis=1)
    return np.where((enters > 0) & (enters < leaves), enters, np.inf).min(axis=0, initial=np.inf)


def reach_of_view(camera: Camera, boxes: Array, blocks: Array = NO_BLOCKS) -> tuple[Array, Array]:
    """(N, 6) for each face: how far towards it the picture reaches, and whether it is in view."""
    rays = camera.rays(20, 15).reshape(3, -1)
    (faces, depths), blocked_at = faces_hit(rays, boxes), block_depths(rays, blocks)
    faces = np.where(depths < blocked_at, faces, -1)
    in_view = (faces[..., None] == np.arange(len(FACES))).mean(axis=1) >= _LEAST_SHARE
    kept = in_view | (np.arange(len(FACES)) == FLOOR)
    points = rays * faces_hit(rays, np.where(kept, boxes, FARTHEST * _SIGNS))[1].clip(max=blocked_at)[:, None]
    reach = np.stack([-points.min(axis=2), points.max(axis=2)], axis=-1).reshape(-1, len(FACES))
    return reach, in_view


def closed(camera: Camera, boxes: Array, blocks: Array = NO_BLOCKS) -> tuple[Array, Array]:
    """The boxes with faces that are out of view at their assumed distances, and (N, 6) whether each is in view."""
    reach, in_view = reach_of_view(camera, boxes, blocks)
    kept = in_view | (np.arange(len(FACES)) == FLOOR)
    assumed = np.empty_like(boxes)
    assumed[:, :FLOOR] = (reach[:, :FLOOR] + BEYOND_VIEW).clip(ASSUMED, FARTHEST)
    assumed[:, FLOOR:] = (reach[:, FLOOR:] + 0.1 - boxes[:, FLOOR, None]).clip(ASSUMED_CEILING, CEILING_HEIGHTS[1])
    assumed[:, CEILING] += boxes[:, FLOOR]
    return np.where(kept, boxes, assumed * _SIGNS), in_view
