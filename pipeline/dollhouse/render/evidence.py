"""Turning cues and feature weights into the evidence that renderers look up."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render import planes
from dollhouse.scene.arrays import Array


class Terms(NamedTuple):
    """One feature's share of the planes that `planes` describes, on the cue grid."""

    classes: Array | None = None
    shell_normals: Array | None = None
    piece_normals: Array | None = None
    too_near: Array | None = None
    too_far: Array | None = None


TableFeature = Callable[[Cues], Terms]
"""A feature that is a mean over pixels of something looked up by class, normal and depth."""

_PLANES: tuple[slice | int, ...] = (
    slice(planes.CLASSES, None),
    slice(planes.SHELL_NORMALS, planes.SHELL_NORMALS + 3),
    slice(planes.PIECE_NORMALS, planes.PIECE_NORMALS + 3),
    planes.TOO_NEAR,
    planes.TOO_FAR,
)


def weigh(cues: Cues, features: Mapping[str, TableFeature], weights: Mapping[str, float]) -> Array:
    """Evidence on the coarse grid whose score is the weighted sum of those features that have a weight."""
    evidence = planes.aligned_zeros(planes.EVIDENCE_PLANES, *cues.depth.shape)
    evidence[planes.DEPTH] = cues.depth
    for name, feature in features.items():
        if weight := weights.get(name):
            for where, term in zip(_PLANES, feature(cues), strict=True):
                if term is not None:
                    evidence[where] += np.float32(weight / cues.depth.size) * term
    return evidence


def resampled(evidence: Array, grid: tuple[int, int]) -> Array:
    """The same evidence on another grid, giving about the same scores."""
    finer = planes.aligned_zeros(len(evidence), *grid[::-1])
    for number, plane in enumerate(evidence):
        share = 1 if number == planes.DEPTH else plane.size / finer[0].size
        cv2.resize(plane * np.float32(share), grid, finer[number], interpolation=cv2.INTER_LINEAR)
    return finer
