"""The empty room: a floor outline, a height, and walls with their openings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np

from dollhouse.scene.arrays import Array, Point, Vector, point
from dollhouse.scene.categories import Surface

SIDES = ("x_min", "x_max", "y_min", "y_max")
"""The sides of a room that a wall can bound."""

FARTHEST = 14.0
"""Metres from a camera within which every wall is taken to stand."""
CEILING_HEIGHTS = (2.0, 5.0)
"""The range of a room's height, in metres."""

OpeningKind = Literal["door", "window", "passage"]
OPENING_KINDS: tuple[OpeningKind, ...] = get_args(OpeningKind)

_ON_WALL = 0.01  # metres within which an opening's ends lie on a wall
_SQUARE = 1e-6  # sine of the angle within which a wall runs along an axis


@dataclass(frozen=True)
class Opening:
    """An upright rectangle in a wall."""

    kind: OpeningKind
    start: Point
    end: Point
    bottom: float
    top: float
    score: float = 1.0
    """The chance that it is really there."""

    @property
    def is_way_through(self) -> bool:
        return self.kind != "window"


@dataclass(frozen=True, eq=False)
class Wall:
    """One edge of the outline. From `start` to `end`, the room is on the left."""

    name: str
    """The side that it bounds. If several do, all but the outermost are numbered, as in `x_max_2`."""
    edge: int
    """Its start's index in the outline."""
    start: Point
    end: Point

    @cached_property
    def length(self) -> float:
        return float(np.hypot(*np.subtract(self.end, self.start)))

    @cached_property
    def direction(self) -> Array:
        return np.subtract(self.end, self.start) / self.length

    @cached_property
    def normal(self) -> Array:
        """(3,), into the room."""
        return np.array([-self.direction[1], self.direction[0], 0.0]) + 0.0  # the sum turns -0 into 0

    @cached_property
    def axis(self) -> int:
        """0 if it lies across x more than across y; else 1."""
        return int(np.abs(self.normal).argmax())

    @property
    def outward(self) -> int:
        """The sign of the way out of the room along `axis`."""
        return -1 if self.normal[self.axis] > 0 else 1

    @property
    def side(self) -> str:
        return SIDES[2 * self.axis + (self.outward > 0)]

    @property
    def offset(self) -> float:
        """Its middle's coordinate along `axis`."""
        return (self.start[self.axis] + self.end[self.axis]) / 2

    @property
    def is_square(self) -> bool:
        return bool(np.abs(self.direction).min() < _SQUARE)

    @property
    def yaw(self) -> float:
        """Of a piece that has its back to it."""
        return float(np.arctan2(self.normal[0], -self.normal[1]))

    def local(self, points: Array | Point) -> tuple[Array, Array]:
        """For (..., 2 or 3) points: the metres along it from its start, and the metres in front of it."""
        offsets = np.asarray(points)[..., :2] - self.start
        return offsets @ self.direction, offsets @ self.normal[:2]

    def distance(self, points: Array | Point) -> Array:
        """From above, to its nearest point."""
        along, ahead = self.local(points)
        return np.hypot(along - np.clip(along, 0, self.length), ahead)

    def point_at(self, along: Array | float, height: Array | float) -> Array:
        """(..., 3) points on it."""
        x, y = (self.start[axis] + self.direction[axis] * np.asarray(along) for axis in range(2))
        return np.stack(np.broadcast_arrays(x, y, height), axis=-1)

    def holds(self, opening: Opening) -> bool:
        (x, y), (along_x, along_y) = self.start, self.direction.tolist()
        if abs((opening.start[1] - y) * along_x - (opening.start[0] - x) * along_y) >= _ON_WALL:  # as most are, quickly
            return False
        return bool(self.distance(np.array([opening.start, opening.end])).max() < _ON_WALL)

    def span(self, opening: Opening) -> tuple[float, float]:
        """From where to where along it an opening runs."""
        low, high = sorted(self.local(np.array([opening.start, opening.end]))[0].clip(0, self.length).tolist())
        return low, high


@dataclass(frozen=True)
class Layout:
    """In metres, with the floor at z = 0.

    Its *faces* are numbered: the walls in the order of `walls`, the floor, the ceiling, and then the openings.
    """

    outline: tuple[Point, ...]
    """The floor's corners, counter-clockwise from above."""
    height: float
    openings: tuple[Opening, ...] = ()

    def __post_init__(self) -> None:
        if len(self.outline) < 3 or self.area <= 0:
            raise ValueError("An outline needs at least three corners, counter-clockwise.")
        for opening in self.openings:
            self.wall_of(opening)

    @classmethod
    def between(cls, low: Sequence[float] | Array, high: Sequence[float] | Array) -> Self:
        """The rectangular room between a corner of its floor and the opposite one of its ceiling."""
        (left, near), (right, far) = point(low), point(high)
        return cls(((left, near), (right, near), (right, far), (left, far)), float(high[2]))

    @classmethod
    def of_size(cls, width: float, depth: float, height: float) -> Self:
        return cls.between((0, 0, 0), (width, depth, height))

    @property
    def min(self) -> Vector:
        """The low corner of its bounds."""
        return min(x for x, _ in self.outline), min(y for _, y in self.outline), 0.0

    @property
    def max(self) -> Vector:
        return max(x for x, _ in self.outline), max(y for _, y in self.outline), self.height

    @property
    def area(self) -> float:
        return float(outline_area(np.array(self.outline)))

    @cached_property
    def walls(self) -> tuple[Wall, ...]:
        """In the order of `SIDES`, and on each side the outermost first."""
        ends = zip(self.outline, (*self.outline[1:], self.outline[0]), strict=True)
        unnamed = [Wall("", edge, start, end) for edge, (start, end) in enumerate(ends)]
        walls: list[Wall] = []
        for side in SIDES:
            alike = sorted((wall for wall in unnamed if wall.side == side), key=lambda it: -it.outward * it.offset)
            walls += [replace(wall, name=f"{side}_{n}" if n > 1 else side) for n, wall in enumerate(alike, 1)]
        return tuple(walls)

    def is_outermost(self, wall: Wall) -> bool:
        """Whether a wall lies on the room's bounds."""
        return wall.is_square and wall.offset == (self.max if wall.outward > 0 else self.min)[wall.axis]

    def wall_of(self, opening: Opening) -> Wall:
        for wall in self.walls:
            if wall.holds(opening):
                return wall
        raise ValueError(f"The {opening.kind} from {opening.start} to {opening.end} is in no wall.")

    def openings_in(self, wall: Wall) -> list[Opening]:
        """From its start to its end."""
        return sorted((opening for opening in self.openings if self.wall_of(opening).edge == wall.edge), key=wall.span)

    @property
    def floor_face(self) -> int:
        return len(self.outline)

    @property
    def ceiling_face(self) -> int:
        return len(self.outline) + 1

    @property
    def face_count(self) -> int:
        return len(self.outline) + 2 + len(self.openings)

    @property
    def named_openings(self) -> dict[str, Opening]:
        return {f"{opening.kind}_{number}": opening for number, opening in enumerate(self.openings)}

    @cached_property
    def face_names(self) -> tuple[str, ...]:
        return (*(wall.name for wall in self.walls), "floor", "ceiling", *self.named_openings)

    @property
    def face_kinds(self) -> tuple[str, ...]:
        """`wall`, `floor`, `ceiling`, or the opening's kind."""
        return (*["wall"] * len(self.walls), "floor", "ceiling", *(opening.kind for opening in self.openings))

    @cached_property
    def face_normals(self) -> Array:
        """(faces, 3), into the room."""
        openings = [self.wall_of(opening).normal for opening in self.openings]
        return np.array([*(wall.normal for wall in self.walls), (0, 0, 1), (0, 0, -1), *openings])

    @cached_property
    def face_surfaces(self) -> Array:
        """(faces,) `Surface` values."""
        surfaces = np.full(self.face_count, Surface.WALL, np.uint8)
        surfaces[self.floor_face], surfaces[self.ceiling_face] = Surface.FLOOR, Surface.CEILING
        return surfaces

    def contains(self, points: Array | Point, margin: float = 0.0) -> Array:
        """Whether (..., 2 or 3) points are over the floor, or within `margin` of it."""
        x, y = np.asarray(points)[..., 0], np.asarray(points)[..., 1]
        inside = np.zeros(x.shape, bool)
        for wall in self.walls:  # a point is inside if the way from it along +x crosses an odd number of walls
            (x0, y0), (x1, y1) = wall.start, wall.end
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside | (self.wall_distances(points).min(axis=0) <= margin)

    def wall_distances(self, points: Array | Point) -> Array:
        """(walls, ...)."""
        return np.array([wall.distance(points) for wall in self.walls])

    def moved(self, shift: Array | Point) -> Self:
        def shifted(corner: Point) -> Point:
            return corner[0] + float(shift[0]), corner[1] + float(shift[1])

        openings = tuple(replace(item, start=shifted(item.start), end=shifted(item.end)) for item in self.openings)
        return replace(self, outline=tuple(map(shifted, self.outline)), openings=openings)


def outline_area(corners: Array) -> Array:
    """Of (..., corners, 2) outlines; negative for one that runs clockwise."""
    x, y = np.moveaxis(corners - corners[..., :1, :], -1, 0)
    return (x[..., :-1] * y[..., 1:] - x[..., 1:] * y[..., :-1]).sum(axis=-1) / 2
