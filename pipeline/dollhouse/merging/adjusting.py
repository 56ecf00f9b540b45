"""The poses that bring what several views share together, by robust least squares."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array

_UNKNOWNS = 5  # of a view: its camera's place, its angle, and the logarithm of its scale
_ANGLE, _LOG_SCALE = 3, 4
_STEPS = 3

# Standard deviations.
_HEADING = 0.015  # radians
_ON_A_FLOOR, _WITHOUT_A_FLOOR = 0.07, 0.2  # metres by which a camera's height may be off, at its own scale
_PER_HALF_WIDTH = 0.55  # of a scale, against the half-width of its interval
_ANCHOR = 100.0  # metres: only keeps the whole from drifting


class Ties(NamedTuple):
    """(N, 3) points in two views' frames that should coincide, and the (N, 3, 3) covariances in the first's."""

    first: Array
    second: Array
    covariances: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def misses(self, pose: Pose) -> Array:
        """(N,) squared distances in standard deviations, given the second view's pose in the first's frame."""
        offsets = self.first - pose(self.second)
        return (offsets * np.linalg.solve(self.covariances, offsets[..., None])[..., 0]).sum(axis=1)


def adjusted(views: Sequence[View], poses: Sequence[Pose], ties: Mapping[tuple[int, int], Ties]) -> list[Pose]:
    """Better poses of the views in one frame. Its scale is the one on which they agree best."""
    poses = list(poses)
    for _ in range(_STEPS):
        normal, gradient = np.zeros((len(views), _UNKNOWNS) * 2), np.zeros((len(views), _UNKNOWNS))
        for (a, b), shared in ties.items():
            matrix, vector = _tie_terms(shared, views[a], views[b], poses[a], poses[b])
            normal[np.ix_((a, b), range(_UNKNOWNS), (a, b), range(_UNKNOWNS))] += matrix.reshape((2, _UNKNOWNS) * 2)
            gradient[[a, b]] += vector.reshape(2, _UNKNOWNS)
        for number, (view, pose) in enumerate(zip(views, poses, strict=True)):
            slopes, misses = _prior_terms(view, pose)
            normal[number, :, number] += slopes.T @ slopes
            gradient[number] += slopes.T @ misses
        steps = -np.linalg.solve(normal.reshape(gradient.size, -1), gradient.ravel()).reshape(gradient.shape)
        poses = [_stepped(*each) for each in zip(views, poses, steps, strict=True)]
    return poses


def _stepped(view: View, pose: Pose, step: Array) -> Pose:
    angle, scale = pose.angle + step[_ANGLE], pose.scale * np.exp(step[_LOG_SCALE].clip(-0.3, 0.3))
    return Pose.taking(view.eye, pose(view.eye) + step[:3], float(angle), float(scale))


def _tie_terms(ties: Ties, first: View, second: View, here: Pose, there: Pose) -> tuple[Array, Array]:
    """Their share of the normal equations, for the two views' unknowns."""
    ends = here(ties.first), there(ties.second)
    slopes = np.concatenate([_slopes(ends[0] - here(first.eye)), -_slopes(ends[1] - there(second.eye))], axis=2)
    offsets = ends[0] - ends[1]
    slopes[..., _LOG_SCALE::_UNKNOWNS] -= offsets[..., None] / 2  # or else shrinking both views would always pay
    information = here.turn @ np.linalg.inv(ties.covariances) @ here.turn.T / (here.scale * there.scale)
    misses = np.einsum("ni,nij,nj->n", offsets, information, offsets)
    weighted = (information / (1 + misses / 4)[:, None, None] @ slopes).reshape(-1, 2 * _UNKNOWNS)
    return weighted.T @ slopes.reshape(weighted.shape), weighted.T @ offsets.ravel()


def _slopes(from_eye: Array) -> Array:
    """(N, 3, unknowns): how points move with their view."""
    slopes = np.zeros((len(from_eye), 3, _UNKNOWNS))
    slopes[..., :3], slopes[..., _LOG_SCALE] = np.eye(3), from_eye
    slopes[:, 0, _ANGLE], slopes[:, 1, _ANGLE] = -from_eye[:, 1], from_eye[:, 0]
    return slopes


def _prior_terms(view: View, pose: Pose) -> tuple[Array, Array]:
    """Slopes and misses, in standard deviations, of what a view knows alone."""
    floor = _ON_A_FLOOR if "floor" in view.scene.seen else _WITHOUT_A_FLOOR
    spreads = np.array([_ANCHOR, _ANCHOR, floor, _HEADING, _PER_HALF_WIDTH * view.scale_doubt])
    slopes = np.eye(_UNKNOWNS)
    slopes[2, _LOG_SCALE] = -pose.scale * view.eye[2]
    misses = np.array([0, 0, pose.shift[2], pose.angle - pose.quarters * QUARTER, np.log(pose.scale)])
    return slopes / spreads[:, None], misses / spreads
