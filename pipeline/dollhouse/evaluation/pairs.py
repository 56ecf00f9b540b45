"""How two labelled photos of one room truly lie to each other."""

from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from dollhouse.evaluation.truth import Truth
from dollhouse.merging.keypoints import Keypoints
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.camera import Camera
from dollhouse.store.results import empty_scene_from

_FEWEST_INLIERS = 10
_PIXELS = 5.0  # by which an inlier may miss


class Motion(NamedTuple):
    """`x_second = rotation @ x_first + translation`, between two cameras' frames."""

    rotation: Array
    translation: Array

    @classmethod
    def between(cls, first: Camera, second: Camera) -> Self:
        return cls(second.rotation @ first.rotation.T, second.rotation @ (first.position - second.position))

    def is_near(self, other: Self, degrees: float = 10, metres: float = 0.5) -> bool:
        cosine = (np.trace(self.rotation.T @ other.rotation) - 1) / 2
        return bool(
            cosine > np.cos(np.radians(degrees)) and np.linalg.norm(self.translation - other.translation) < metres
        )


def true_motion(first: Truth, second: Truth) -> Motion | None:
    """That of rendered rooms' cameras; or else derived from matched features and measured depth, if they suffice."""
    if first.fields and second.fields:
        return Motion.between(*(empty_scene_from(fields).camera for fields in (first.fields, second.fields)))
    ours, theirs = _keypoints(first), _keypoints(second)
    i, j = ours.matches(theirs)
    points = sampled(np.moveaxis(first.points, 2, 0), *ours.places[i].T).T
    if (known := np.isfinite(points[:, 2])).sum() < _FEWEST_INLIERS:
        return None
    pixels = theirs.places[j][known] * second.labels.shape[::-1]
    found, turn, shift, inliers = cv2.solvePnPRansac(
        points[known].astype(float), pixels, second.intrinsics, None, iterationsCount=1000, reprojectionError=_PIXELS
    )
    return Motion(cv2.Rodrigues(turn)[0], shift.ravel()) if found and len(inliers) >= _FEWEST_INLIERS else None


@lru_cache(maxsize=32)
def _keypoints(truth: Truth) -> Keypoints:
    return Keypoints.of(open_photo(truth.photo).pixels)
