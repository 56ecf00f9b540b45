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

_MOST_SLID = 1.08  # factor on a piece's distance


@dataclass(frozen=True, eq=False)
class Pose:
    """`x_there = matrix @ x + shift`.

    The matrix is a scale times whole quarter turns, but for the errors of the photo's own camera: a wrong heading or
    tilt turns its room a little, and a wrong focal length stretches it along the line of sight.
    """

    matrix: Array
    shift: Array

    @classmethod
    def upright(cls, angle: float, scale: float, shift: Array) -> Self:
        return cls(scale * turn_about_z(angle), shift)

    @classmethod
    def unmoved(cls) -> Self:
        return cls(np.eye(3), np.zeros(3))

    @classmethod
    def taking(cls, source: Array, target: Array, matrix: Array) -> Self:
        """The one that takes a point to another."""
        return cls(matrix, target - matrix @ source)

    @cached_property
    def angle(self) -> float:
        """Radians about the vertical."""
        return float(np.arctan2(self.matrix[1, 0] - self.matrix[0, 1], self.matrix[0, 0] + self.matrix[1, 1]))

    @cached_property
    def scale(self) -> float:
        """The factor on heights."""
        return float(np.linalg.norm(self.matrix[:, 2]))

    @cached_property
    def turn(self) -> Array:
        return turn_about_z(self.angle)

    @property
    def quarters(self) -> int:
        return round(self.angle / QUARTER)

    def __call__(self, points: Array) -> Array:
        """(..., 3)."""
        return points @ self.matrix.T + self.shift

    def after(self, first: Self) -> Self:
        return type(self)(self.matrix @ first.matrix, self(first.shift))

    @cached_property
    def inverse(self) -> Self:
        return self.taking(self.shift, np.zeros(3), np.linalg.inv(self.matrix))

    def depth_scale(self, camera: Camera) -> float:
        """The factor on that camera's depths."""
        return float(1 / np.linalg.norm(camera.rotation[2] @ self.inverse.matrix))

    def camera(self, camera: Camera) -> Camera:
        """The one that takes the same picture there; exactly so if the stretch is along its axis."""
        right, down, forward = camera.rotation @ self.inverse.matrix * self.depth_scale(camera)
        right -= (right @ forward) * forward
        right /= (zoom := np.sqrt(right @ right))
        down -= (down @ forward) * forward + (down @ right) * right
        rotation = np.array([right, down / np.sqrt(down @ down), forward])
        return replace(
            camera, focal_px=camera.focal_px * float(zoom), rotation=rotation, position=self(camera.position)
        )

    def piece(self, item: Placement, eye: Array, stands: bool) -> Placement:
        """It stays upright and square to the walls. A real product keeps its size.

        One that `stands` slides along the rays from the `eye` that saw it until it meets the floor, and so keeps its
        place in the photo.
        """
        center, eye = self(np.array(item.center)), self(eye)
        below_eye = eye[2] - center[2] + self.scale * item.size[2] / 2
        reach = float(np.clip(eye[2] / max(below_eye, 1e-3), 1 / _MOST_SLID, _MOST_SLID)) if stands else 1.0
        growth = self.scale * reach if item.source == BUILT_IN else 1.0
        moved = replace(
            item, center=vector(eye + reach * (center - eye)), yaw=float(item.yaw + self.quarters * QUARTER)
        )
        return moved.stretched(np.multiply(item.size, growth).tolist())
