"""The places on a grid of taken floor where a piece can stand, square to the walls."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.analysis.doorways import blocked_openings
from dollhouse.analysis.occupancy import VOXEL
from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.layout import Layout, Wall


class Place(NamedTuple):
    """The middle of one stretch of floor on which the piece can stand."""

    center: Vector
    yaw: float
    wall: str | None


class Need(NamedTuple):
    """A piece, and the floor that it asks for."""

    size: Vector
    clearance: float = 0.0
    """Metres kept free on each side, but for one that is against a wall."""
    growth: float = 1.0
    """The factor on all that floor, which stands in for a room of another scale."""

    def sides(self, yaw: float, at_wall: bool) -> Array:
        """(2,) metres along x and y."""
        margins = self.clearance * np.array([2, 1 if at_wall else 2])
        return _turned(np.add(self.size[:2], margins) * self.growth, yaw)


@dataclass(frozen=True, eq=False)
class FreeFloor:
    """Cells beyond the array of `taken` ones are free. The piece, but not its clearance, keeps off the openings."""

    layout: Layout
    origin: Array
    taken: Array

    def places(self, need: Need, bounds: Array, walls: list[Wall | None]) -> list[Place]:
        """Within (2, 3) bounds, for each wall in turn or, for None, in the open: the longest stretches first."""
        found = []
        for wall in walls:
            yaws = (wall.yaw,) if wall else (0.0, np.pi / 2)
            stretches = [stretch for yaw in yaws for stretch in self._stretches(need, bounds, yaw, wall)]
            found += [place for _, place in sorted(stretches, key=lambda stretch: -stretch[0])]
        return found

    def _stretches(self, need: Need, bounds: Array, yaw: float, wall: Wall | None) -> list[tuple[int, Place]]:
        """Each with its number of cells."""
        sides, half_height = need.sides(yaw, at_wall=wall is not None), need.size[2] / 2
        if (sides > np.ptp(bounds[:, :2], axis=0) + 1e-6).any():
            return []
        low, high = np.round((bounds[:, :2] - self.origin[:2]) / VOXEL).astype(int)
        margin = max(0, *-low, *high - self.taken.shape)
        blocked = np.pad(self.taken, margin)[*map(slice, low + margin, high + margin, strict=True)]
        cells = np.round(sides / VOXEL).astype(int).clip(1, blocked.shape)
        clear = _clear_windows(blocked, *cells)
        middles = self.origin[:2] + (low + np.argwhere(clear) + cells / 2) * VOXEL
        centers, reach = middles.clip(bounds[0, :2] + sides / 2, bounds[1, :2] - sides / 2), _turned(need.size, yaw) / 2
        kept = np.ones(len(middles), bool)
        if wall:
            ends = self.origin[:2] + (np.array([low + cells / 2, high - cells / 2])) * VOXEL
            kept = self._backed(wall, middles, cells * VOXEL, ends[int(wall.outward > 0), wall.axis])
            centers[:, wall.axis] += wall.outward * (sides / 2 - reach)[wall.axis]
        boxes = np.insert(centers[kept], 2, half_height, axis=1), np.r_[reach, half_height]
        kept[kept] = ~blocked_openings(self.layout, *boxes).any(axis=1)
        clear[clear] = kept
        labels, stretches = cv2.connectedComponents(clear.view(np.uint8), connectivity=4)[1][clear], []
        for spots in (centers[kept][labels == label] for label in np.unique(labels)):
            x, y = spots[np.square(spots - spots.mean(axis=0)).sum(axis=1).argmin()].round(3).tolist()
            stretches.append((len(spots), Place((x, y, half_height), yaw, wall.name if wall else None)))
        return stretches

    def _backed(self, wall: Wall, middles: Array, sides: Array, outermost: float) -> Array:
        """Which of (N, 2) middles put the piece's back against a wall. An outermost one moves with the bounds."""
        if self.layout.is_outermost(wall):
            return np.abs(middles[:, wall.axis] - outermost) < VOXEL / 2
        along, ahead = wall.local(middles)
        overhang = np.abs(along - wall.length / 2) + sides[1 - wall.axis] / 2 - wall.length / 2
        return np.asarray((np.abs(ahead - sides[wall.axis] / 2) <= VOXEL / 2 + 1e-6) & (overhang <= VOXEL / 2))


def _turned(size: Array | Vector, yaw: float) -> Array:
    return np.array((size[1], size[0]) if abs(np.sin(yaw)) > abs(np.cos(yaw)) else size[:2])


def _clear_windows(blocked: Array, wide: int, deep: int) -> Array:
    """By its low corner: whether a window of that many cells holds no blocked one."""
    sums = cv2.integral(blocked.astype(np.uint8))
    return np.asarray(sums[wide:, deep:] - sums[:-wide, deep:] - sums[wide:, :-deep] + sums[:-wide, :-deep] == 0)
