"""A room as six numbers: the form in which viewpoints are proposed, searched and refined.

Everything else knows a room only as a `Layout`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.scene.arrays import Array, Vector, vector
from dollhouse.scene.layout import SIDES, Layout

FACES = (*SIDES, "floor", "ceiling")
"""As a rectangular `Layout` numbers them."""

INWARD_NORMALS = np.kron(np.eye(3), [[1], [-1]])
FLOOR, CEILING = FACES.index("floor"), FACES.index("ceiling")


@dataclass(frozen=True)
class RoomBox:
    """An axis-aligned box in metres. Faces that are not in `seen` stand at assumed distances."""

    min: Vector
    max: Vector
    seen: tuple[str, ...] = ()

    @classmethod
    def around(cls, layout: Layout) -> Self:
        return cls(layout.min, layout.max)

    @classmethod
    def of_bounds(cls, bounds: Array) -> Self:
        low, high = bounds.reshape(3, 2).T
        return cls(vector(low), vector(high))

    @property
    def bounds(self) -> Array:
        """The (6,) coordinates of the faces, in the order of `FACES`."""
        return np.array([self.min, self.max], float).T.ravel()

    @property
    def layout(self) -> Layout:
        """For a box whose floor is at z = 0."""
        return Layout.between(self.min, self.max)


def is_box(layout: Layout) -> bool:
    """Whether a layout's faces are just the six of the box around it."""
    return layout.face_count == len(FACES) and all(wall.is_square for wall in layout.walls)
