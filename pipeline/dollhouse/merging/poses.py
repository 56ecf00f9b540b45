"""Where one photo's room lies in another frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.scene.arrays import Array, vector
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.furnished import Placement

QUARTER = np.pi / 2


@dataclass(frozen=True, eq=False)
class Pose:
    """`x_there = scale * turn_about_z(angle) @ x + shift`.

    The angle is whole quarter turns, plus a little for the errors of the two cameras' headings.
    """

    angle: float
    scale: float
    shift: Array

    @classmethod
    def unmoved(cls) -> Self:
        return cls(0.0, 1.0, np.zeros(3))

    @classmethod
    def taking(cls, source: Array, target: Array, angle: float, scale: float = 1.0) -> Self:
        """The one that takes a point to another."""
        return cls(angle, scale, target - scale * turn_about_z(angle) @ source)

    @cached_property
    def turn(self) -> Array:
        return turn_about_z(self.angle)

    @property
    def quarters(self) -> int:
        return round(self.angle / QUARTER)

    def __call__(self, points: Array) -> Array:
        """(..., 3)."""
        return self.scale * points @ self.turn.T + self.shift

    def after(self, first: Self) -> Self:
        return type(self)(self.angle + first.angle, self.scale * first.scale, self(first.shift))

    @property
    def inverse(self) -> Self:
        return self.taking(self.shift, np.zeros(3), -self.angle, 1 / self.scale)

    def camera(self, camera: Camera) -> Camera:
        return replace(camera, rotation=camera.rotation @ self.turn.T, position=self(camera.position))

    def piece(self, item: Placement) -> Placement:
        """It stays square to the walls, and on the floor if it was. A real product keeps its size."""
        x, y, _ = self(np.array(item.center))
        growth = self.scale if item.source == BUILT_IN else 1.0
        underside = self.scale * (item.center[2] - item.size[2] / 2)
        center = vector((x, y, underside + growth * item.size[2] / 2))
        moved = replace(item, center=center, yaw=float(item.yaw + self.quarters * QUARTER))
        return moved.stretched(np.multiply(item.size, growth).tolist())
