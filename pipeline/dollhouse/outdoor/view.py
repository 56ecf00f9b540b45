"""All that is measured in one outdoor photo, before anything is classified."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.outdoor.stereo import Depth
from dollhouse.outdoor.superpixels import Superpixels
from dollhouse.photos.decoding import Photo
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera
from dollhouse.viewpoint.calibration import propose_cameras

STEREO_AREA = 480_000
"""Pixels to decode."""

_AREA, _PATCHES = 150_000, 600
_ALONG_AXIS = np.radians(2.5)
_SPREAD = 0.04  # share of the picture's span over which a line speaks for its surroundings


@dataclass(frozen=True, eq=False)
class View:
    """Maps are on the grid of `pixels`, which spans the photo."""

    pixels: Array
    tokens: Array
    """(rows, columns, channels) of the backbone, on its own coarser grid."""
    cues: Cues
    camera: Camera
    """At the origin, with its axes along the buildings, as the photo's lines suggest."""
    superpixels: Superpixels
    nearness: Array
    """Inverse depth from stereo; NaN where there is none."""
    metric: bool

    @classmethod
    def of(
        cls, photo: Photo, extractor: CueExtractor, depth: Depth | None = None, focal_px: float | None = None
    ) -> Self:
        size = np.ceil(np.multiply(size_of(photo.pixels), min(1, np.sqrt(_AREA / photo.pixels[..., 0].size)))).astype(
            int
        )
        pixels = cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA)
        cues, tokens = extractor.extract_with_tokens(photo, _PATCHES)  # a clear sky looks like a border
        lens = depth and depth.lens
        camera = propose_cameras(cues, lens[0] if lens else focal_px)[0].camera(cues, np.zeros(3))
        camera = replace(camera, principal_point=lens[1:]) if lens else camera
        nearness = (
            cv2.resize(depth.nearness, size, interpolation=cv2.INTER_NEAREST_EXACT)
            if depth
            else np.full(size[::-1], np.nan)
        )
        return cls(pixels, tokens, cues, camera, Superpixels.of(pixels), nearness, bool(lens))

    @cached_property
    def image_plane(self) -> Array:
        """(rows, columns, 3) rays in the camera frame, at a depth of one."""
        return np.moveaxis(replace(self.camera, rotation=np.eye(3)).rays(*size_of(self.pixels)), 0, 2)

    @cached_property
    def line_votes(self) -> Array:
        """(rows, columns, 3): how much length of line runs along each of the buildings' axes nearby."""
        size = np.array(size_of(self.pixels)) // 4 + 1
        vanishing, ends = self.camera.projection(*size).T, self.cues.lines * size
        way, toward = ends[:, 1] - ends[:, 0], vanishing[:, None, :2] - ends.mean(axis=1) * vanishing[:, None, 2:]
        along = (
            np.abs(np.sin(np.arctan2(toward[..., 1], toward[..., 0]) - np.arctan2(way[:, 1], way[:, 0]))) < _ALONG_AXIS
        )
        votes = np.zeros((3, *size[::-1]), np.float32)
        for plane, chosen in zip(votes, along & (along.sum(axis=0) == 1), strict=True):
            cv2.polylines(plane, list(ends[chosen].astype(np.int32)), False, 1)
        reach = _SPREAD * np.sqrt(size.prod())
        blurred = [cv2.GaussianBlur(np.moveaxis(votes, 0, 2), (0, 0), width) for width in (reach, 3 * reach)]
        return cv2.resize(blurred[0] + blurred[1], size_of(self.pixels))

    @cached_property
    def sideways(self) -> Array:
        """For each superpixel, were it a wall: the rightward part of its normal, by the lines around it."""
        along_x, along_y, _ = self.superpixels.means(self.line_votes).T
        normals = self.camera.rotation.T[(along_x >= along_y).astype(int)]
        return normals[:, 0] * -np.sign((normals * self.superpixels.means(self.image_plane)).sum(axis=1))
