"""Whether a piece of some size fits into a room, square to its walls."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import CEILING, FACES
from dollhouse.space.extents import Extents
from dollhouse.space.occupancy import VOXEL, Occupancy
from dollhouse.viewpoint.boxes import CEILING_HEIGHTS, FARTHEST

_YAW_AT = {0: np.pi / 2, 1: -np.pi / 2, 2: np.pi, 3: 0.0}  # of a piece with its back to each wall
_MOST_PLACES = 8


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
    return size[0] > 1.2 and size[0] >= 1.5 * size[1]


def fit_piece(scene: Scene, size: Vector, at_wall: bool) -> Fit:
    """Try the room as far as it is known; then the largest room that the photo allows."""
    occupancy, seen = Occupancy.of(scene), [face in scene.room.seen for face in FACES]
    taken, how = occupancy.floor(size[2]), "against a wall" if at_wall else "on the floor"
    known, assumed = Extents.of_scene(scene).known[0], np.array([scene.room.min, scene.room.max])
    furthest = np.array([scene.camera.position - FARTHEST, [*scene.camera.position[:2] + FARTHEST, CEILING_HEIGHTS[1]]])
    largest = np.where(np.reshape(seen, (3, 2)).T, assumed, furthest)
    known[1, 2] = max(known[1, 2], CEILING_HEIGHTS[0])

    def places(box: Array, walls: list[int], free: bool = not at_wall) -> list[Place]:
        wanted: list[int | None] = [*walls, *[None] * free]
        return [place for wall in wanted for place in _places(taken, occupancy.origin, box, size, wall)]

    seen_walls, every_wall = [wall for wall in _YAW_AT if seen[wall]], list(_YAW_AT)
    if sure := places(known, seen_walls):
        return Fit("yes", f"It fits {how}.", sure[:_MOST_PLACES])
    aside = " It would fit away from the walls." if at_wall and places(known, [], True) else ""
    if size[2] > largest[1, 2]:
        return Fit("no", f"It is taller than the room{f', at {largest[1, 2]:.2f} m' if seen[CEILING] else ''}.", [])
    if not places(largest, every_wall):
        return Fit("no", f"No free stretch {how} is large enough.{aside}", [])
    unseen = ", ".join(face for face in FACES if face not in (*scene.room.seen, "floor"))
    reason = f"It does not fit {how} in the part that the photo shows. These are not seen: {unseen}.{aside}"
    return Fit("unknown", reason, places(assumed, every_wall)[:_MOST_PLACES])


def _places(taken: Array, origin: Array, box: Array, size: Vector, wall: int | None) -> list[Place]:
    """The longest stretches first. Cells outside `taken` are free."""
    low, high = np.round((box[:, :2] - origin[:2]) / VOXEL).astype(int)
    margin = max(0, *-low, *high - taken.shape)
    blocked = np.pad(taken, margin)[*map(slice, low + margin, high + margin)]
    found = []
    for yaw in (0.0, np.pi / 2) if wall is None else (_YAW_AT[wall],):
        sides = np.array(size[1::-1] if abs(np.sin(yaw)) > 0.5 else size[:2])
        if size[2] > box[1, 2] or (sides > np.ptp(box[:, :2], axis=0) + 1e-6).any():
            continue
        wide, deep = np.round(sides / VOXEL).astype(int).clip(1, blocked.shape)
        sums = cv2.integral(blocked.astype(np.uint8))
        clear = sums[wide:, deep:] - sums[:-wide, deep:] - sums[wide:, :-deep] + sums[:-wide, :-deep] == 0
        if wall is not None:
            np.moveaxis(clear, wall // 2, 0)[np.s_[:-1] if wall % 2 else np.s_[1:]] = False
        count, labels = cv2.connectedComponents(clear.view(np.uint8), connectivity=4)
        for cells in (np.argwhere(labels == label) for label in range(1, count)):
            cell = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
            middle = origin[:2] + (low + cell + (wide / 2, deep / 2)) * VOXEL
            x, y = middle.clip(box[0, :2] + sides / 2, box[1, :2] - sides / 2).round(3).tolist()
            found.append((len(cells), Place((x, y, size[2] / 2), yaw, None if wall is None else FACES[wall])))
    return [place for _, place in sorted(found, key=lambda pair: -pair[0])]
