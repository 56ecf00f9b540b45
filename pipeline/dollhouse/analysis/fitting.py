"""Whether a piece of some size fits into a room, square to its walls."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dollhouse.analysis.extents import known_bounds
from dollhouse.analysis.free_floor import FreeFloor, Need, Place
from dollhouse.analysis.occupancy import FloorCover
from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import CEILING_HEIGHTS, FARTHEST, SIDES, Wall

_MOST_PLACES = 8
_LONG, _SHALLOW = 1.2, 1.5  # metres of width, and width over depth
_LIKELY = 0.5  # the score from which an opening is reason enough for a no


@dataclass(frozen=True)
class Fit:
    """`places` are certain for "yes". For "unknown" they are those in the room as it is assumed."""

    answer: Literal["yes", "no", "unknown"]
    reason: str
    places: list[Place]


@dataclass(frozen=True)
class Question:
    """A piece to fit."""

    size: Vector
    at_wall: bool
    clearance: float = 0.0
    ignored: Collection[str] = ()
    """The names and categories of the pieces that would make way for it."""
    furnished: bool = True
    """Whether the room's furniture was looked for."""


def usually_at_a_wall(size: Vector) -> bool:
    """Long and shallow, like a sofa or a wardrobe."""
    return size[0] > _LONG and size[0] >= _SHALLOW * size[1]


def fit_piece(scene: Scene, question: Question) -> Fit:
    """Try the room as far as it is known and at its least scale; then the largest room that the photos allow."""
    layout, known, (least, most) = scene.layout, known_bounds(scene), scene.scale_interval or (1, 1)
    need, (lowest, highest) = Need(question.size, question.clearance), _ceilings(scene, known)
    if need.size[2] > highest:
        return Fit("no", f"It is taller than the room, which is at most {highest:.2f} m high.", [])
    cover = FloorCover.of(scene.without(question.ignored), need.size[2])
    floor = FreeFloor(layout, cover.origin, cover.taken | cover.outside)
    how = "against a wall" if question.at_wall else "on the floor"
    walls: list[Wall | None] = [wall for wall in layout.walls if wall.is_square]
    walls += [] if question.at_wall else [None]
    seen = [wall for wall in walls if not wall or wall.name in scene.seen]

    if need.size[2] <= lowest and (sure := floor.places(need._replace(growth=1 / least), known, seen)[:_MOST_PLACES]):
        if question.furnished:
            return Fit("yes", f"It fits {how}.", sure)
        return Fit("unknown", f"It fits {how} of the empty room, but the run has looked for no furniture.", sure)
    aside = " It would fit away from the walls." if question.at_wall and floor.places(need, known, [None]) else ""
    likely = replace(layout, openings=tuple(item for item in layout.openings if item.score >= _LIKELY))
    at_most = FreeFloor(likely, cover.origin, cover.taken | cover.walled_off)
    if not at_most.places(need._replace(growth=1 / most), _largest_bounds(scene), walls):
        return Fit("no", f"No free stretch {how} is large enough.{aside}", [])
    if need.size[2] <= known[1, 2] and (close := floor.places(need, known, seen)[:_MOST_PLACES]):
        return Fit("unknown", f"It fits {how} as measured, but the room may be {1 - least:.0%} smaller.", close)
    unseen = ", ".join(name for name in (*(wall.name for wall in layout.walls), "ceiling") if name not in scene.seen)
    doubts = [f" These are not seen: {unseen}."] * bool(unseen) + [f" The room may be {most - 1:.0%} larger."] * (
        most > 1
    )
    places = floor.places(need, np.array([layout.min, layout.max]), walls) if need.size[2] <= layout.height else []
    reason = f"It does not fit {how} in the part that the photo shows.{''.join(doubts)}{aside}"
    return Fit("unknown", reason, places[:_MOST_PLACES])


def _ceilings(scene: Scene, known: Array) -> tuple[float, float]:
    """The least and the most that the room may be high."""
    if stated := scene.stated.ceiling_height:
        return stated, stated
    least, most = scene.scale_interval or (1, 1)
    highest = most * scene.layout.height if "ceiling" in scene.seen else CEILING_HEIGHTS[1]
    return min(max(least * known[1, 2], CEILING_HEIGHTS[0]), highest), highest


def _largest_bounds(scene: Scene) -> Array:
    """(2, 3): with each wall that is not seen as far off as any is ever taken to be, or as the stated width allows."""
    bounds, eye = np.array([scene.layout.min, scene.layout.max]), scene.camera.position
    for number, side in enumerate(SIDES):
        axis, is_high = divmod(number, 2)
        if side not in scene.seen and not (axis == 0 and scene.stated.room_width):
            bounds[is_high, axis] = eye[axis] + (FARTHEST if is_high else -FARTHEST)
    return bounds
