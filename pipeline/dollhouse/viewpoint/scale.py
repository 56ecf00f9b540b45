"""Metric scale, fused from several witnesses so that no single one can inflate the room."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface

CAMERA_HEIGHTS = (0.6, 2.1)
"""Metres. No hand or tripod holds a camera outside this range."""

_USUAL_CAMERA, _USUAL_CEILING = 1.3, 2.5

# Standard deviations of each witness's log scale.
_DEPTH, _FURNITURE, _CAMERA, _CEILING = 0.12, 0.25, 0.11, 0.09
_MEASURED_DEPTH = 0.005
_SOME_FLOOR = 0.03  # share of the picture below which the camera's height is only a guess


@dataclass(frozen=True)
class Scale:
    """Metres per unit of the depth cue, with the camera height that follows."""

    depth_scale: float
    camera_height: float
    precision: float
    """The inverse variance of the log scale."""

    @classmethod
    def estimate(cls, cues: Cues, camera: Camera) -> Self:
        """From predicted depth, from how high the things in view usually stand, and from how cameras are held."""
        per_lens = camera.focal_px / cues.span
        rise = (camera.rays(COLUMNS, ROWS)[2] * cues.depth * per_lens).ravel()
        floor, elevation = cues.classes[Surface.FLOOR].ravel(), cues.elevation.ravel()
        height = _median(elevation * (1 - floor) - rise, floor + 0.05 * cues.furniture.ravel() + 0.005)
        height = float(np.clip(height, 0.3, 4))
        stretch = np.clip(elevation.std() / rise.std().clip(1e-3), 0.5, 2)
        depth_spread = _MEASURED_DEPTH if cues.depth_is_measured else _DEPTH
        scale = cls(per_lens, height, depth_spread**-2).fused(stretch, _FURNITURE)
        camera_spread = _CAMERA if floor.mean() > _SOME_FLOOR else 3 * _CAMERA
        return scale.fused(_USUAL_CAMERA / scale.camera_height, camera_spread)

    def with_ceiling(self, height: float) -> Self:
        """After seeing the ceiling at that height. An unusual one counts for less, since halls are tall."""
        factor = _USUAL_CEILING / height
        return self.fused(factor, np.hypot(_CEILING, np.log(factor) / 2))

    def fused(self, factor: float, spread: float) -> Self:
        """With an estimate that everything is `factor` times as large, give or take `spread` in its logarithm."""
        precision = self.precision + spread**-2
        height = np.clip(self.camera_height * factor ** (spread**-2 / precision), *CAMERA_HEIGHTS)
        return type(self)(float(self.depth_scale * height / self.camera_height), float(height), precision)


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
