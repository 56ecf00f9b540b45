"""Finding a piece its place in a joint room: inside the walls, held up as it was, and clear of the others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from dollhouse.catalog.assets import BUILT_IN, Mount
from dollhouse.catalog.fitting import MAY_NEST, MAY_OVERLAP
from dollhouse.scene.arrays import Array, vector
from dollhouse.scene.categories import CARRIERS, CATEGORIES
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout

# Metres.
_TOUCHING = 0.06
_MOST_PUSHED = 0.8
_MOST_DRAWN = 0.15  # to its wall, for a piece that stands: further, it would leave its place in the photo
_HAIR = 0.005
_CAMERA = (0.05, 0.05, 0.15)  # how far one reaches
_PUSHES = 3
_SQUEEZES = ((1, 1), (0.8, 0.9), (0.6, 0.85), (0.4, 0.7))  # factors on a width and a depth


class Hold(NamedTuple):
    """How a piece stood in its own view's room."""

    mount: Mount
    at_wall: bool

    @classmethod
    def of(cls, item: Placement, scene: Scene) -> Self:
        at_wall = abs(_to_wall_behind(item, scene.layout)[0]) < _TOUCHING
        if item.center[2] - item.size[2] / 2 < _TOUCHING and item.category not in ("curtain", "mirror", "picture"):
            return cls("floor", at_wall)
        if any(item.stands_on(other) for other in scene.objects):
            return cls("top", False)
        return cls("wall", True) if at_wall else cls("ceiling", False)


class Floor:
    """A joint room while it is being furnished."""

    def __init__(self, layout: Layout, eyes: Array) -> None:
        self.layout, self.objects = layout, list[Placement]()
        self._boxes = np.stack(np.broadcast_arrays(eyes, _CAMERA), axis=1)
        self._categories = [CATEGORIES.index("other")] * len(eyes)
        self._inner_walls = [wall for wall in layout.walls if not layout.is_outermost(wall)]
        self._bounds = np.array([layout.min, layout.max])

    def add(self, item: Placement) -> None:
        self.objects.append(item)
        self._categories.append(CATEGORIES.index(item.category))
        self._boxes = np.r_[self._boxes, [[item.center, item.reach]]]

    def settled(self, item: Placement, hold: Hold) -> Placement | None:
        """Moved as little as it must be; None if it has no place near there."""
        center, reach = np.array(item.center), np.array(item.reach)
        if hold.at_wall:
            gap, inward = _to_wall_behind(item, self.layout)
            if abs(gap) < (_MOST_PUSHED if hold.mount == "wall" else _MOST_DRAWN):
                center -= gap * inward
            elif hold.mount == "wall":
                return None
        center[2] = {"floor": reach[2], "ceiling": self.layout.height - reach[2]}.get(hold.mount, center[2])
        if hold.mount == "top" and not _seated(center, reach, self.objects):
            return None
        for _ in range(_PUSHES + 1):
            center = center.clip(self._bounds[0] + reach, self._bounds[1] - reach)
            if not (push := self._push(item.category, center, reach)).any():
                fits = (2 * reach <= np.ptp(self._bounds, axis=0)).all() and self._is_inside(center)
                return replace(item, center=vector(center)) if fits else None
            center += push
            if hold.mount == "top" or np.abs(center - item.center)[:2].max() > _MOST_PUSHED:
                break
        return None

    def squeezed(self, item: Placement, hold: Hold) -> Placement | None:
        """The same, but a built-in piece that finds no place is narrowed until it does."""
        for factors in _SQUEEZES if item.source == BUILT_IN else _SQUEEZES[:1]:
            if placed := self.settled(item.stretched(np.multiply(item.size, (*factors, 1)).tolist()), hold):
                return placed
        return None

    def _is_inside(self, center: Array) -> bool:
        return not self._inner_walls or bool(self.layout.contains(center))

    def _push(self, category: str, center: Array, reach: Array) -> Array:
        """The shortest way out of the first wall or piece that a box is in."""
        for wall in self._inner_walls:
            along, ahead = wall.local(center)
            beside = wall.length / 2 + reach[1 - wall.axis] - abs(along - wall.length / 2)
            if beside > _HAIR and -reach[wall.axis] < ahead < reach[wall.axis] - _HAIR:
                sideways = np.r_[wall.direction, 0] * np.sign(along - wall.length / 2) * beside
                return sideways if beside < reach[wall.axis] - ahead else wall.normal * (reach[wall.axis] - ahead)
        offsets, own = center - self._boxes[:, 0], CATEGORIES.index(category)
        depths = reach + self._boxes[:, 1] - np.abs(offsets)
        may_meet = (MAY_NEST | MAY_OVERLAP)[own, self._categories]
        for number in np.flatnonzero((depths > 2 * _HAIR).all(axis=1) & ~may_meet)[:1]:
            axis = depths[number, :2].argmin()
            return np.eye(3)[axis] * np.copysign(depths[number, axis], offsets[number, axis])
        return np.zeros(3)


def _to_wall_behind(item: Placement, layout: Layout) -> tuple[float, Array]:
    """The gap between a piece's back and the nearest wall that it is square to, and that wall's normal."""
    front, gap, normal = (np.sin(item.yaw), -np.cos(item.yaw)), np.inf, np.zeros(3)
    for wall in layout.walls:
        if wall.normal[0] * front[0] + wall.normal[1] * front[1] > 0.98:
            along, ahead = wall.local(np.array(item.center))
            if 0 < along < wall.length and abs(own := float(ahead) - item.reach[wall.axis]) < abs(gap):
                gap, normal = own, wall.normal
    return gap, normal


def _seated(center: Array, reach: Array, objects: Sequence[Placement]) -> bool:
    """Move a centre onto the nearest top, if one is near."""
    places = []
    for host in (host for host in objects if host.category in CARRIERS):
        half = np.divide(host.size, 2)
        x, y, _ = host.to_local(center).clip(-0.85 * half, 0.85 * half)
        places.append(host.to_world(np.array([x, y, half[2] + reach[2]])))
    nearest = min(places, key=lambda place: float(np.linalg.norm(place - center)), default=None)
    if nearest is None or np.linalg.norm(nearest - center) > _MOST_PUSHED:
        return False
    center[:] = nearest
    return True
