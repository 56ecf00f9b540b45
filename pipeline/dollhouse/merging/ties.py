"""What two views share: image features, pieces, openings and walls."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dollhouse.merging.adjusting import Ties
from dollhouse.merging.landmarks import landmarks, paired
from dollhouse.merging.poses import Pose
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array

# Standard deviations. Those of a point that a camera sees are shares of its distance.
_ACROSS_A_RAY, _ALONG_A_RAY = 0.005, 0.1
_WALL, _CEILING = 0.025, 0.05  # the latter in metres
_FREE = 30.0  # metres along a wall
_INDEPENDENT = 40  # more features than this share their errors of depth
_CONSISTENT = 9.0  # squared standard deviations
_SAME_WALL = 0.6  # metres
_ELBOW_ROOM, _ELBOW_ROOM_SPREAD = 0.35, 0.2  # metres between a camera and the wall behind it
_BACKED_UP = (-0.7, 0.9)  # metres before a wall between which it is taken for that one
_BACKING = 0.3  # cosine between that wall's normal and the line of sight


class _Face(NamedTuple):
    """A wall or ceiling that shows: the middle of what does, its normal, and its distance from the camera."""

    middle: Array
    normal: Array
    distance: float


def room_ties(first: View, second: View, pose: Pose) -> Ties:
    """The pieces, openings, walls and ceilings that a pose brings near each other."""
    ours, theirs = landmarks(first), landmarks(second)
    i, j, _ = paired(ours, theirs, pose)
    spreads = np.array([ours.spreads[i], theirs.spreads[j]])
    parts = [Ties(np.array([ours.centers[i], theirs.centers[j]]), spreads[..., None, None] ** 2 * np.eye(3))]
    for own, normal, distance in _seen_faces(first):
        for other, other_normal, other_distance in _seen_faces(second):
            if normal @ pose.turn @ other_normal > 0.9 and abs((own - pose(other)) @ normal) < _SAME_WALL:
                across = (_CEILING, _CEILING) if normal[2] else (_WALL * distance, _WALL * other_distance)
                parts.append(_on_one_plane(own, other, normal, across))
    parts += _photographer_ties(first, second, pose)
    parts += [ties.swapped() for ties in _photographer_ties(second, first, pose.inverse)]
    return Ties.joined(parts)


def _photographer_ties(view: View, other: View, pose: Pose) -> Iterator[Ties]:
    """Where the other's camera is near a wall that this view shows, its photographer has backed up against that."""
    for (middle, normal, distance), gap in walls_behind(view, other, pose):
        if _BACKED_UP[0] < gap < _BACKED_UP[1]:
            spreads = _WALL * distance, _ELBOW_ROOM_SPREAD
            yield _on_one_plane(middle + _ELBOW_ROOM * normal, other.eye, normal, spreads)


def walls_behind(view: View, other: View, pose: Pose) -> list[tuple[_Face, float]]:
    """This view's walls that the other's camera looks away from, each with the metres back to it."""
    eye, ahead = pose(other.eye), pose.turn @ other.camera.rotation[2]
    walls = (face for face in _seen_faces(view) if not face.normal[2] and ahead @ face.normal > _BACKING)
    return [(wall, float((eye - wall.middle) @ wall.normal)) for wall in walls]


def _on_one_plane(own: Array, other: Array, normal: Array, spreads: tuple[float, float]) -> Ties:
    """Only the first end may slide along it, since two views' normals never quite agree."""
    sliding = _FREE**2 * (np.eye(3) - np.outer(normal, normal))
    covariances = np.square(spreads)[:, None, None] * np.eye(3) + [sliding, 0 * sliding]
    return Ties(np.array([[own], [other]]), covariances[:, None])


@lru_cache(maxsize=32)
def _seen_faces(view: View) -> list[_Face]:
    layout, faces = view.scene.layout, []
    for face, middle in view.face_middles.items():
        if face != layout.floor_face and layout.face_names[face] in view.scene.seen:
            normal = layout.face_normals[face]
            faces.append(_Face(middle, normal, abs(float((middle - view.eye) @ normal))))
    return faces


def feature_ties(first: View, second: View, matches: tuple[Array, Array], pose: Pose, slack: float) -> Ties:
    """Those of the matched features that agree with a pose, give or take that share of their distance."""
    points = np.array([first.keypoint_points[matches[0]], second.keypoint_points[matches[1]]])
    ours, theirs = points[0], pose(points[1])
    covariances = _ray_covariances(np.array([ours - first.eye, theirs - pose(second.eye)]), slack).sum(axis=0)
    misses = np.vecdot(ours - theirs, np.linalg.solve(covariances, (ours - theirs)[..., None])[..., 0])
    kept = points[:, misses < _CONSISTENT]
    rays = kept - np.array([[first.eye], [second.eye]])
    return Ties(kept, _ray_covariances(rays, 0, max(kept.shape[1] / _INDEPENDENT, 1)))


def _ray_covariances(rays: Array, slack: float, sharing: float = 1.0) -> Array:
    """For (..., 3) rays to features, of which so many share each error of depth."""
    across = (_ACROSS_A_RAY**2 + slack**2) * np.square(rays).sum(axis=-1)[..., None, None] * np.eye(3)
    return across + sharing * _ALONG_A_RAY**2 * rays[..., None] * rays[..., None, :]
