"""The empty room, and a camera inside it."""

from dataclasses import dataclass

import numpy as np

from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.camera import Camera

FACES = ("x_min", "x_max", "y_min", "y_max", "floor", "ceiling")
"""A face's index is twice its axis, plus one on the high side."""

INWARD_NORMALS = np.kron(np.eye(3), [[1], [-1]])
FLOOR, CEILING = FACES.index("floor"), FACES.index("ceiling")


@dataclass(frozen=True)
class Room:
    """An axis-aligned box in metres. Faces that are not in `seen` stand at assumed distances."""

    min: Vector
    max: Vector
    seen: tuple[str, ...] = ()

    @property
    def bounds(self) -> Array:
        """The (6,) coordinates of the faces, in the order of `FACES`."""
        return np.array([self.min, self.max], float).T.ravel()

    def corners(self, face: int) -> Array:
        """(4, 3) corners of a face, counter-clockwise seen from inside."""
        axis, high = divmod(face, 2)
        square = np.roll([[high, 0, 0], [high, 1, 0], [high, 1, 1], [high, 0, 1]], axis, axis=1)
        return np.where(square[:: -1 if high else 1], self.max, self.min)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One reading of a photo's geometry, with the camera heading within 45 degrees of +Y."""

    camera: Camera
    room: Room
    depth_scale: float = 1.0
    """Metres per unit of the depth cue, under this camera."""
    prior: float = 0.0
    """Added to every score at this viewpoint: 0 for the most plausible one, negative for the others."""
