"""Metric scale, fused from several witnesses so that no single one can inflate the room."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.viewpoint.witnesses import USUAL, Usual, measured_sizes

CAMERA_HEIGHTS = (0.6, 2.1)
"""Metres. No hand or tripod holds a camera outside this range."""

_USUAL_CAMERA, _USUAL_CEILING = 1.3, 2.5

# Standard deviations of each witness's log scale.
_DEPTH, _FURNITURE, _CAMERA, _CEILING = 0.11, 0.3, 0.11, 0.12
_MEASURED_DEPTH = 0.005
_SOME_FLOOR, _ANY_FLOOR = 0.03, 0.003  # shares of the picture below which the camera's height is doubtful; a guess
_FIRST_HEIGHTS = (0.5, 2.6)  # metres, before the scale is mended


@dataclass(frozen=True)
class Scale:
    """Metres per unit of the depth cue, with the camera height that follows."""

    depth_scale: float
    camera_height: float
    precision: float
    """The inverse variance of the log scale."""
    discord: float = 0.0
    """The negative log likelihood of the witnesses' disagreement."""

    @classmethod
    def estimate(cls, cues: Cues, camera: Camera) -> Self:
        """From predicted depth, the usual heights and sizes of the things in view, and how cameras are held."""
        per_lens = camera.focal_px / cues.span
        rise = (camera.rays(COLUMNS, ROWS)[2] * cues.depth * per_lens).ravel()
        floor, elevation = cues.classes[Surface.FLOOR].ravel(), cues.elevation.ravel()
        height = _median(elevation * (1 - floor) - rise, floor + 0.05 * cues.furniture.ravel() + 0.005)
        height = float(np.clip(height, *_FIRST_HEIGHTS))
        stretch = np.clip(elevation.std() / rise.std().clip(1e-3), 0.5, 2)
        depth_spread = _MEASURED_DEPTH if cues.depth_is_measured else _DEPTH
        scale = cls(per_lens, height, depth_spread**-2).fused(stretch, _FURNITURE)
        for name, metres in measured_sizes(cues, camera, per_lens, height).items():
            scale = scale._heard(USUAL[name], metres * scale.depth_scale / per_lens)
        if floor.mean() < _ANY_FLOOR:
            return scale
        camera_spread = _CAMERA if floor.mean() > _SOME_FLOOR else 3 * _CAMERA
        return scale.fused(_USUAL_CAMERA / scale.camera_height, camera_spread)

    def with_ceiling(self, height: float) -> Self:
        """After seeing the ceiling at that height."""
        return self._heard(Usual(_USUAL_CEILING, _CEILING), height)

    def _heard(self, usual: Usual, metres: float) -> Self:
        """An unusual size counts for less: halls are tall, and a cot is a bed."""
        factor = usual.metres / metres
        return self.fused(factor, np.hypot(usual.spread, np.log(factor) / 2))

    def fused(self, factor: float, spread: float) -> Self:
        """With an estimate that everything is `factor` times as large, give or take `spread` in its logarithm."""
        precision = self.precision + spread**-2
        growth = factor ** (spread**-2 / precision)
        discord = self.discord + np.log(factor) ** 2 / (spread**2 + 1 / self.precision) / 2
        return type(self)(float(self.depth_scale * growth), float(self.camera_height * growth), precision, discord)


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
