"""The pinhole camera."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.scene.arrays import Array


def rotation_from_angles(heading: float, pitch: float, roll: float = 0.0) -> Array:
    """The (3, 3) world-to-camera rotation; radians, heading clockwise from +Y, pitch up from level."""
    forward = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.cos(heading), -np.sin(heading), 0.0])
    down = np.cross(forward, right)
    return np.array([np.cos(roll) * right + np.sin(roll) * down, np.cos(roll) * down - np.sin(roll) * right, forward])


def turn_about_z(yaw: float) -> Array:
    """The (3, 3) rotation by `yaw` radians, counter-clockwise seen from above."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def camera_names() -> Iterator[str]:
    """What 3D files call a room's cameras."""
    return itertools.chain(["camera"], (f"camera_{number}" for number in itertools.count(2)))


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera with square pixels, for which `x_camera = rotation @ (x_world - position)`."""

    width: float
    height: float
    focal_px: float
    principal_point: tuple[float, float]
    rotation: Array
    position: Array

    @classmethod
    def centred(cls, width: int, height: int, focal_px: float, rotation: Array, position: Array) -> Self:
        """A camera whose principal point is the middle of the picture."""
        return cls(width, height, focal_px, (width / 2, height / 2), rotation, np.asarray(position, float))

    @property
    def heading(self) -> float:
        """Radians from +Y to the viewing direction, clockwise seen from above."""
        return float(np.arctan2(-self.rotation[0, 1], self.rotation[0, 0]))

    def projection(self, columns: int, rows: int) -> Array:
        """The (3, 3) matrix from offsets `x_world - position` to (u z, v z, z) on a grid that spans the picture."""
        sx, sy = columns / self.width, rows / self.height
        cx, cy = self.principal_point
        return np.array([[self.focal_px * sx, 0, cx * sx], [0, self.focal_px * sy, cy * sy], [0, 0, 1]]) @ self.rotation

    def rays(self, columns: int, rows: int) -> Array:
        """(3, rows, columns) world directions through the grid's cell centres, scaled to a depth of one."""
        a, b, c = np.linalg.inv(self.projection(columns, rows)).T[:, :, None, None]
        return a * (np.arange(columns) + 0.5) + (b * (np.arange(rows)[:, None] + 0.5) + c)
