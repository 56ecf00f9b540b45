"""Whether a piece of some size fits into a room, square to its walls."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from dollhouse.analysis.doorways import in_doorway
from dollhouse.analysis.extents import known_bounds
from dollhouse.analysis.occupancy import VOXEL, Occupancy
from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import CEILING_HEIGHTS, FARTHEST, SIDES, Layout, Wall

_MOST_PLACES = 8
_LONG, _SHALLOW = 1.2, 1.5  # metres of width, and width over depth


class Place(NamedTuple):
    """The middle of one stretch of floor on which the piece can stand."""

    center: Vector
    yaw: float
    wall: str | None


@dataclass(frozen=True)
class Fit:
    """`places` are certain for "yes". For "unknown" they are those in the room as it is assumed."""

    answer: Literal["yes", "no", "unknown"]
    reason: str
    places: list[Place]


def usually_at_a_wall(size: Vector) -> bool:
    """Long and shallow, like a sofa or a wardrobe."""
    return size[0] > _LONG and size[0] >= _SHALLOW * size[1]


def fit_piece(scene: Scene, size: Vector, at_wall: bool) -> Fit:
    """Try the room as far as it is known; then the largest room that the photos allow."""
    layout, occupancy = scene.layout, Occupancy.of(scene)
    known, assumed, largest = known_bounds(scene), np.array([layout.min, layout.max]), _largest_bounds(scene)
    known[1, 2] = max(known[1, 2], CEILING_HEIGHTS[0])
    taken = occupancy.floor(size[2]) | in_doorway(layout, occupancy.cell_centers)
    surely_taken = taken & (~occupancy.outside | occupancy.walled_off)
    as_assumed, at_most = (_Floor(layout, occupancy.origin, cells, size) for cells in (taken, surely_taken))

    how = "against a wall" if at_wall else "on the floor"
    in_the_open = [] if at_wall else [None]
    walls = [wall for wall in layout.walls if wall.is_square]
    if sure := as_assumed.places(known, [*(wall for wall in walls if wall.name in scene.seen), *in_the_open]):
        return Fit("yes", f"It fits {how}.", sure[:_MOST_PLACES])
    aside = " It would fit away from the walls." if at_wall and as_assumed.places(known, [None]) else ""
    if size[2] > largest[1, 2]:
        height = f", at {layout.height:.2f} m" if "ceiling" in scene.seen else ""
        return Fit("no", f"It is taller than the room{height}.", [])
    if not at_most.places(largest, [*walls, *in_the_open]):
        return Fit("no", f"No free stretch {how} is large enough.{aside}", [])
    unseen = ", ".join(name for name in (*(wall.name for wall in layout.walls), "ceiling") if name not in scene.seen)
    reason = f"It does not fit {how} in the part that the photo shows. These are not seen: {unseen}.{aside}"
    return Fit("unknown", reason, as_assumed.places(assumed, [*walls, *in_the_open])[:_MOST_PLACES])


def _largest_bounds(scene: Scene) -> Array:
    """(2, 3): with each end of the room that is not seen as far off as any is ever taken to be."""
    bounds, eye = np.array([scene.layout.min, scene.layout.max]), scene.camera.position
    for number, side in enumerate(SIDES):
        axis, is_high = divmod(number, 2)
        if side not in scene.seen:
            bounds[is_high, axis] = eye[axis] + (FARTHEST if is_high else -FARTHEST)
    if "ceiling" not in scene.seen:
        bounds[1, 2] = CEILING_HEIGHTS[1]
    return bounds


@dataclass(frozen=True, eq=False)
class _Floor:
    """The cells that are `taken` for a piece of some size. Those beyond the array are free."""

    layout: Layout
    origin: Array
    taken: Array
    size: Vector

    def places(self, bounds: Array, walls: list[Wall | None]) -> list[Place]:
        """Within (2, 3) bounds, for each wall in turn or, for None, in the open: the longest stretches first."""
        found = []
        for wall in walls:
            yaws = (wall.yaw,) if wall else (0.0, np.pi / 2)
            stretches = [stretch for yaw in yaws for stretch in self._stretches(bounds, yaw, wall)]
            found += [place for _, place in sorted(stretches, key=lambda stretch: -stretch[0])]
        return found

    def _stretches(self, bounds: Array, yaw: float, wall: Wall | None) -> list[tuple[int, Place]]:
        """Each with its number of cells."""
        width, depth, height = self.size
        sides = np.array((depth, width) if abs(np.sin(yaw)) > abs(np.cos(yaw)) else (width, depth))
        if height > bounds[1, 2] or (sides > np.ptp(bounds[:, :2], axis=0) + 1e-6).any():
            return []
        low, high = np.round((bounds[:, :2] - self.origin[:2]) / VOXEL).astype(int)
        margin = max(0, *-low, *high - self.taken.shape)
        blocked = np.pad(self.taken, margin)[*map(slice, low + margin, high + margin, strict=True)]
        cells = np.round(sides / VOXEL).astype(int).clip(1, blocked.shape)
        clear = _clear_windows(blocked, *cells)
        middles = self.origin[:2] + (low + np.moveaxis(np.indices(clear.shape), 0, 2) + cells / 2) * VOXEL
        if wall:
            clear &= self._backed(wall, middles, cells * VOXEL)
        count, labels = cv2.connectedComponents(clear.view(np.uint8), connectivity=4)
        stretches = []
        for spots in (np.argwhere(labels == label) for label in range(1, count)):
            central = spots[np.square(spots - spots.mean(axis=0)).sum(axis=1).argmin()]
            middle = middles[*central].clip(bounds[0, :2] + sides / 2, bounds[1, :2] - sides / 2)
            x, y = middle.round(3).tolist()
            stretches.append((len(spots), Place((x, y, height / 2), yaw, wall.name if wall else None)))
        return stretches

    def _backed(self, wall: Wall, middles: Array, sides: Array) -> Array:
        """Which of (x, y, 2) middles put the piece's back against a wall. An outermost one moves with the bounds."""
        if self.layout.is_outermost(wall):
            outward = wall.outward * middles[..., wall.axis]
            return np.asarray(outward == outward.max())
        along, ahead = wall.local(middles)
        overhang = np.abs(along - wall.length / 2) + sides[1 - wall.axis] / 2 - wall.length / 2
        return np.asarray((np.abs(ahead - sides[wall.axis] / 2) <= VOXEL / 2 + 1e-6) & (overhang <= VOXEL / 2))


def _clear_windows(blocked: Array, wide: int, deep: int) -> Array:
    """By its low corner: whether a window of that many cells holds no blocked one."""
    sums = cv2.integral(blocked.astype(np.uint8))
    return np.asarray(sums[wide:, deep:] - sums[:-wide, deep:] - sums[wide:, :-deep] + sums[:-wide, :-deep] == 0)
