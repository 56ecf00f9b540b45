"""Poses that might lay one view's room on another's. Both are upright and square, so one shared thing gives one."""

import numpy as np

from dollhouse.merging.landmarks import agreement, landmarks, likeness
from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z

_TURNS = np.array([turn_about_z(quarters * QUARTER).round() for quarters in range(4)])
_SCALES = np.array([0.8, 0.9, 1.0, 1.11, 1.25])
_SEEDS = 48  # matched features that are tried
_FEWEST_FEATURES = 5
_NEAR = 0.09  # share of their distance within which two features coincide
_ANCHORS = 12  # pairs of landmarks that are tried
_HOPELESS = -0.3  # the merit of a pose that puts much behind walls: 2% of the right ones do
_DISTINCT = 0.6  # metres between the second camera's places


def by_features(first: View, second: View, matches: tuple[Array, Array]) -> list[Pose]:
    """The one that most of the matched features agree with, if enough do."""
    ours, theirs = first.keypoint_points[matches[0]], second.keypoint_points[matches[1]]
    if len(ours) < _FEWEST_FEATURES:
        return []
    turned = np.einsum("s,qij,nj->sqni", _SCALES, _TURNS, theirs)
    shifts = (ours - turned).astype(np.float32)
    seeds = shifts[:, :, :: len(ours) // _SEEDS + 1]
    apart = np.square(shifts).sum(axis=3)[:, :, None] + np.square(seeds).sum(axis=3)[..., None]
    apart -= 2 * seeds @ shifts.swapaxes(2, 3)
    near = _NEAR**2 * (np.square(ours - first.eye).sum(axis=1) + np.square(theirs - second.eye).sum(axis=1))
    votes = (1 - apart / near.astype(np.float32)).clip(0).sum(axis=3)
    scale, quarters, seed = np.unravel_index(votes.argmax(), votes.shape)
    inliers = apart[scale, quarters, seed] < near
    if inliers.sum() < _FEWEST_FEATURES:
        return []
    return [
        Pose.upright(quarters * QUARTER, _SCALES[scale], shifts[scale, quarters, inliers].mean(axis=0).astype(float))
    ]


def by_landmarks(first: View, second: View, count: int) -> list[Pose]:
    """The best few that lay a piece or an opening on a like one."""
    ours, theirs = landmarks(first), landmarks(second)
    worths = np.sqrt(ours.worths[:, None] * theirs.worths)
    promise = likeness(ours, theirs) * worths
    best = np.argsort(-promise, axis=None, kind="stable")[: min(_ANCHORS, np.count_nonzero(promise))]
    if not len(best):
        return []
    (i, j), quarters = np.unravel_index(best.repeat(4), promise.shape), np.tile(np.arange(4), len(best))
    turned = np.einsum("hij,mj->hmi", _TURNS[quarters], np.r_[theirs.centers, [second.eye]])
    shifts = (ours.centers[i] - turned[np.arange(len(j)), j]) * (1, 1, 0)
    centers, eyes = turned[:, :-1] + shifts[:, None], turned[:, -1] + shifts
    merits = (agreement(ours, theirs, centers, quarters) * worths).max(axis=2).sum(axis=1)
    merits -= _behind_walls(first, np.concatenate([centers, eyes[:, None]], axis=1))
    back = np.einsum("hnj,hji->hni", np.r_[ours.centers, [first.eye]] - shifts[:, None], _TURNS[quarters])
    merits -= _behind_walls(second, back)
    poses: list[Pose] = []
    while len(poses) < count and merits.max() > _HOPELESS:
        chosen = merits.argmax()
        poses.append(Pose.upright(quarters[chosen] * QUARTER, 1.0, shifts[chosen]))
        merits[(quarters == quarters[chosen]) & (np.linalg.norm(eyes - eyes[chosen], axis=1) < _DISTINCT)] = -np.inf
    return poses


def _behind_walls(view: View, points: Array) -> Array:
    """(H,) what it costs that (H, N, 3) points lie outside a room's outermost seen walls."""
    costs = np.zeros(len(points))
    for wall in view.bounds:
        costs += (-wall.local(points)[1] - _DISTINCT / 2).clip(0, 1).sum(axis=1) / 3
    return costs
