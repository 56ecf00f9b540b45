"""How two labelled photos of one room truly lie to each other, and how near merging came."""

import itertools
import json
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from dollhouse.evaluation.measures import Figures
from dollhouse.evaluation.truth import Truth
from dollhouse.merging.keypoints import Keypoints
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Scene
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


def merging_figures(rooms: Mapping[str, str], scenes: Mapping[str, Scene], truths: Mapping[str, Truth]) -> Figures:
    """By the photos' names: their rooms' ids, and those rooms as they see them. A photo without one is a miss."""
    members = defaultdict(list)
    for name, room in rooms.items():
        members[room].append(name)
    merged = [pair for names in members.values() for pair in itertools.combinations(names, 2)]
    wrong = sum(truths[a].scene != truths[b].scene for a, b in merged)
    figures: Figures = {"merged_pairs": len(merged), "wrong_merges": round(wrong / max(len(merged), 1), 3)}
    if not (true := _known_motions(truths)):
        return figures
    together = [(a, b) for a, b in true if a in rooms and rooms[a] == rooms.get(b)]
    right = [true[a, b].is_near(Motion.between(scenes[a].camera, scenes[b].camera)) for a, b in together]
    figures |= {"pairs": len(true), "pairs_together": len(together) / len(true), "pairs_right": sum(right) / len(true)}
    areas = [(scenes[a].layout.area, fields) for a, _ in together if (fields := truths[a].fields)]
    if misses := [abs(area / empty_scene_from(fields).layout.area - 1) for area, fields in areas]:
        figures["median_merged_area_error"] = float(np.median(misses))
    return {name: round(value, 3) for name, value in figures.items()}


def _known_motions(truths: Mapping[str, Truth]) -> dict[tuple[str, str], Motion]:
    """Those of the folder's `pairs.json`, or else those between rendered photos of one scene."""
    if (path := next(iter(truths.values())).folder / "pairs.json").is_file():
        listed = ((names.split(), pair) for names, pair in json.loads(path.read_bytes()).items())
        return {(a, b): Motion(np.array(it["rotation"]), np.array(it["translation"])) for (a, b), it in listed}
    pairs = itertools.combinations((truth for truth in truths.values() if truth.fields), 2)
    return {(a.name, b.name): motion for a, b in pairs if a.scene == b.scene and (motion := true_motion(a, b))}
