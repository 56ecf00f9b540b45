"""Bundle adjustment: the poses that bring what several views share together, by robust least squares.

A view's unknowns are its camera's place and rotation, its scale, and the factor on its focal length. The shared points
are not among them, since each is eliminated in closed form, as in the Gauss-Helmert model.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array

_PLACE, _TURN, _LOG_SCALE, _LOG_ZOOM, _UNKNOWNS = slice(0, 3), slice(3, 6), 6, 7, 8
_LARGEST_STEP = 0.3  # radians, or of a logarithm
_NORMAL_LENS = 0.9  # spans of the picture: a wider one is better known, since its vanishing points are nearer

# Standard deviations.
_HEADING, _TILT = 0.015, 0.012  # radians
_ZOOM, _ONE_LENS = 0.03, 0.012  # logarithms of a focal length, and of the ratio of two in photos of one size
_ON_A_FLOOR, _WITHOUT_A_FLOOR = 0.07, 0.2  # metres by which the floor may be off
_PER_HALF_WIDTH = 0.55  # of a scale, against the half-width of its interval
_ANCHOR = 100.0  # metres: only keeps the whole from drifting
_KNOWN = 1e-6
_OUTLIER = 2.0  # squared standard deviations at which a miss counts by half

_CROSSING = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(1, 2, 0).reshape(3, 9)
"""Takes a ray to the matrix that crosses a turn with it."""


class Ties(NamedTuple):
    """(2, N, 3) points in two views' own frames that should coincide, and their (2, N, 3, 3) covariances there."""

    points: Array
    covariances: Array

    @property
    def size(self) -> int:
        return self.points.shape[1]

    def swapped(self) -> Self:
        """With the second view as the first."""
        return type(self)(self.points[::-1], self.covariances[::-1])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(column, axis=1) for column in zip(*parts, strict=True)))


class _Estimate(NamedTuple):
    """One view's unknowns."""

    view: View
    eye: Array
    rotation: Array
    scale: float
    zoom: float

    @classmethod
    def near(cls, view: View, pose: Pose) -> Self:
        own, moved = view.camera, pose.camera(view.camera)
        zoom = 1.0 if view.lens_is_known else moved.focal_px / own.focal_px
        return cls(view, moved.position, moved.rotation.T @ own.rotation, pose.depth_scale(own) / zoom, zoom)

    @property
    def axis(self) -> Array:
        return self.rotation @ self.view.camera.rotation[2]

    @property
    def pose(self) -> Pose:
        stretch = np.eye(3) + (self.zoom - 1) * np.outer(self.axis, self.axis)
        return Pose.taking(self.view.eye, self.eye, self.scale * stretch @ self.rotation)

    def slopes(self, points: Array) -> Array:
        """(N, 3, unknowns): how (N, 3) points of the common frame move with this view."""
        rays, slopes = points - self.eye, np.zeros((len(points), 3, _UNKNOWNS))
        slopes[..., _PLACE], slopes[..., _LOG_SCALE] = np.eye(3), rays
        slopes[..., _TURN] = (rays @ _CROSSING).reshape(-1, 3, 3)
        slopes[..., _LOG_ZOOM] = np.outer(rays @ self.axis, self.axis)
        return slopes

    def stepped(self, step: Array) -> Self:
        tame = step.clip(-_LARGEST_STEP, _LARGEST_STEP)
        scale, zoom = np.exp(tame[[_LOG_SCALE, _LOG_ZOOM]]) * (self.scale, self.zoom)
        rotation = cv2.Rodrigues(tame[_TURN])[0] @ self.rotation
        return self._replace(eye=self.eye + step[_PLACE], rotation=rotation, scale=scale, zoom=zoom)


class _Terms(NamedTuple):
    """Misses and their slopes in some views' unknowns, and how much they count."""

    views: tuple[int, ...]
    misses: Array
    slopes: Array
    weighted_slopes: Array


def adjusted(
    views: Sequence[View], poses: Sequence[Pose], ties: Mapping[tuple[int, int], Ties], slacks: Sequence[float]
) -> list[Pose]:
    """Better poses of the views in one frame. Its scale is the one on which they agree best.

    There is a step for each slack: the share of its distance by which any point may be off besides, as long as the
    poses are rough.
    """
    estimates = [_Estimate.near(*each) for each in zip(views, poses, strict=True)]
    for slack in slacks:
        poses = [estimate.pose for estimate in estimates]
        terms = [_of_ties(pair, shared, estimates, poses, slack) for pair, shared in ties.items()]
        terms += [_of_one_view(number, *each) for number, each in enumerate(zip(estimates, poses, strict=True))]
        terms += _of_shared_lenses(estimates)
        estimates = [it.stepped(step) for it, step in zip(estimates, _solved(terms, len(views)), strict=True)]
    return [estimate.pose for estimate in estimates]


def _solved(terms: list[_Terms], count: int) -> Array:
    """(views, unknowns): one step of Gauss and Newton."""
    places = np.arange(count * _UNKNOWNS).reshape(count, _UNKNOWNS)
    normal, gradient = np.zeros((places.size, places.size)), np.zeros(places.size)
    for views, misses, slopes, weighted_slopes in terms:
        own = places[list(views)].ravel()
        normal[own[:, None], own] += weighted_slopes.T @ slopes
        gradient[own] += weighted_slopes.T @ misses
    return -np.linalg.solve(normal, gradient).reshape(places.shape)


def _of_ties(pair: tuple[int, int], ties: Ties, estimates: list[_Estimate], poses: list[Pose], slack: float) -> _Terms:
    ends, covariances = [], []
    for number, points, own in zip(pair, *ties, strict=True):
        pose = poses[number]
        ends.append(pose(points))
        loose = slack**2 * np.square(ends[-1] - estimates[number].eye).sum(axis=1)
        covariances.append(pose.matrix @ own @ pose.matrix.T + loose[:, None, None] * np.eye(3))
    offsets, information = ends[0] - ends[1], np.linalg.inv(covariances[0] + covariances[1])
    pulls = np.matvec(information, offsets)
    # Slopes are taken where the two ends meet. At the ends themselves, shrinking both views would always pay.
    met = ends[0] - np.matvec(covariances[0], pulls)
    slopes = np.concatenate([estimates[pair[0]].slopes(met), -estimates[pair[1]].slopes(met)], axis=2)
    weighted = information * _trust(np.vecdot(offsets, pulls))[:, None, None] @ slopes
    return _Terms(pair, offsets.ravel(), slopes.reshape(-1, 2 * _UNKNOWNS), weighted.reshape(-1, 2 * _UNKNOWNS))


def _of_one_view(number: int, estimate: _Estimate, pose: Pose) -> _Terms:
    """What it knows alone: it stands on the floor, upright and square to the walls, with its own scale and lens."""
    view, up = estimate.view, estimate.rotation[:, 2]
    on_floor = pose(view.floor_point)
    slopes = np.eye(_UNKNOWNS)
    slopes[2] = estimate.slopes(on_floor[None])[0, 2]
    askew = pose.angle - pose.quarters * QUARTER
    misses = np.array([0, 0, on_floor[2], -up[1], up[0], askew, np.log(estimate.scale), np.log(estimate.zoom)])
    floor = _ON_A_FLOOR if "floor" in view.scene.seen else _WITHOUT_A_FLOOR
    zoom = _KNOWN if view.lens_is_known else _ZOOM * min(view.camera.focal_px / view.cues.span / _NORMAL_LENS, 1) ** 2
    spreads = np.array([_ANCHOR, _ANCHOR, floor, _TILT, _TILT, _HEADING, _PER_HALF_WIDTH * view.scale_doubt, zoom])
    weights = _trust((misses / spreads) ** 2) / spreads**2
    return _Terms((number,), misses, slopes, weights[:, None] * slopes)


def _of_shared_lenses(estimates: list[_Estimate]) -> Iterator[_Terms]:
    """Photos of one size, upright or not, are mostly taken with one lens."""
    slopes = np.zeros((1, 2 * _UNKNOWNS))
    slopes[0, _LOG_ZOOM::_UNKNOWNS] = 1, -1
    lenses = [(sorted(it.view.cues.photo_size), it.view.camera.focal_px * it.zoom, n) for n, it in enumerate(estimates)]
    for (size, shorter, a), (other_size, longer, b) in itertools.pairwise(sorted(lenses)):
        if size == other_size:
            misses = np.log([shorter / longer])
            yield _Terms((a, b), misses, slopes, slopes * _trust((misses / _ONE_LENS) ** 2) / _ONE_LENS**2)


def _trust(squared_misses: Array) -> Array:
    """Cauchy's weights, for misses in standard deviations."""
    return 1 / (1 + squared_misses / _OUTLIER)
