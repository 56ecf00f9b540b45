"""Finding the floor, the walls and the rooms of a scene, whatever its unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import ndimage

from dollhouse.scene.arrays import Array

WALLED = 0.4
"""The `wall_share` from which a scene has walls."""

_CELLS = 400  # along the longer side of the plan
_ABOVE_DOORS = 0.9  # share of the walls' height at which they part the rooms


def crossed(corners: Array) -> Array:
    """(F, 3) normals of (F, 3, 3) triangles, as long as their areas."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def wall_angle(directions: Array) -> float:
    """The angle, within 45 degrees of zero, to which most of the length of (N, 2) vectors is parallel or square."""
    ways = directions @ (1, 1j)
    bins = np.round(np.angle(ways**4, deg=True) / 4).astype(int) % 90
    commonest = ways[bins == np.bincount(bins, np.abs(ways), 90).argmax()]
    return float(np.angle((np.abs(commonest) * np.exp(4j * np.angle(commonest))).sum()) / 4)


@dataclass(frozen=True, eq=False)
class Shell:
    """A scene's extent, with the low corner on its floor."""

    low: Array
    high: Array
    floor_share: float
    """Of the plan that level faces cover at the floor's height."""
    wall_share: float
    """The area of upright faces that are nearly as high as the scene, in units of its longer side times its height."""

    @classmethod
    def of(cls, corners: Array) -> Self:
        """From all (F, 3, 3) triangles."""
        low, high, normals = corners.min(axis=(0, 1)), corners.max(axis=(0, 1)), crossed(corners)
        size, rise = (high - low).clip(1e-9), np.ptp(corners[..., 2], axis=1)
        levels = ((corners[:, 0, 2] - low[2]) / size[2] * 200).astype(int)
        level = (rise < 0.002 * size[2]) & (levels < 30)
        shares = np.bincount(levels[level], np.abs(normals[level, 2]), 30) / (size[0] * size[1])
        if shares.max() > 0.3:
            topmost = level & (levels == np.flatnonzero(shares > max(0.3, 0.45 * shares.max()))[-1])
            low = np.r_[low[:2], np.average(corners[topmost, 0, 2], weights=np.abs(normals[topmost, 2]))]
        walls = np.linalg.norm(normals[rise > 0.6 * size[2], :2], axis=1).sum() / (size[:2].max() * size[2])
        return cls(low, high, float(shares.max()), float(walls))

    @property
    def height(self) -> float:
        return float(self.high[2] - self.low[2])

    @property
    def is_roomy(self) -> bool:
        """Whether it has the proportions of a room, and a floor or walls."""
        return bool(
            (self.high - self.low)[:2].min() > 0.6 * self.height and self.floor_share + self.wall_share > WALLED
        )

    def holds(self, bounds: Array) -> Array:
        """Which of (N, 2, 3) boxes around connected surfaces belong to the building, or lie flat on its floor."""
        size, (bottom, top) = np.ptp(bounds, axis=1), (bounds[..., 2].T - self.low[2]) / self.height
        spans = size[:, :2] / (self.high - self.low)[:2]
        short, long = np.sort(size[:, :2]).T / self.height
        tall, thin = (top - bottom > 0.9) & (self.wall_share > WALLED), short < 0.12
        wall = tall & ((thin & (long > 0.35)) | (spans.max(axis=1) > 0.7))
        return wall | (top < 0.015) | (spans.min(axis=1) > 0.8) | ((short < 0.03) & (spans.max(axis=1) > 0.85))

    def rooms(self, building: Array, points: Array) -> tuple[Array, Sequence[Array]]:
        """The room of each of (N, 2) points, or -1; and each room's (2, 2) low and high corners."""
        cell = (self.high - self.low)[:2].max() / _CELLS
        drawn = np.round((building[..., 1::-1] - self.low[1::-1]) / cell).astype(np.int32)
        heights = (building[..., 2] - self.low[2]) / self.height
        free = np.zeros(np.round((self.high - self.low)[:2] / cell).astype(int) + 1, np.uint8)
        for triangle in drawn[(np.abs(heights) < 0.005).all(axis=1)]:
            cv2.fillConvexPoly(free, triangle, 1)
        free |= free.mean() < 0.3
        walls = (heights.min(axis=1) < _ABOVE_DOORS) & (heights.max(axis=1) > _ABOVE_DOORS)
        cv2.polylines(free, list(drawn[walls]), True, 0)
        labels = ndimage.label(free)[0]
        at = np.round((points - self.low[:2]) / cell).astype(int).clip(0, np.array(free.shape) - 1)
        boxes = [np.array([[x.start - 1, y.start - 1], [x.stop, y.stop]]) for x, y in ndimage.find_objects(labels)]
        return labels[*at.T] - 1, [box * cell + self.low[:2] for box in boxes]
