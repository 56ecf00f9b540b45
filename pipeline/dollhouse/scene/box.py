"""A room as six numbers, less a few blocks: the form in which viewpoints are proposed, searched and refined.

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

MOST_BLOCKS = 6
ENDLESS = 1000.0
"""Metres: where a block's face is put that lies in the box's wall, so that the wall can move."""

NO_BLOCKS = np.empty((0, FLOOR))


@dataclass(frozen=True)
class RoomBox:
    """An axis-aligned box in metres. Faces that are not in `seen` stand at assumed distances."""

    min: Vector
    max: Vector
    seen: tuple[str, ...] = ()
    blocks: tuple[tuple[float, ...], ...] = ()
    """What is solid from floor to ceiling, each by its four upright faces. The search leaves them out."""

    @classmethod
    def around(cls, layout: Layout) -> Self:
        return cls(layout.min, layout.max)

    @classmethod
    def of_bounds(cls, bounds: Array, blocks: Array = NO_BLOCKS, seen: tuple[str, ...] = ()) -> Self:
        low, high = bounds.reshape(3, 2).T
        return cls(vector(low), vector(high), seen, tuple(map(tuple, blocks.tolist())))

    @property
    def bounds(self) -> Array:
        """The (6,) coordinates of the faces, in the order of `FACES`."""
        return np.array([self.min, self.max], float).T.ravel()

    @property
    def block_bounds(self) -> Array:
        """(N, 4)."""
        return np.reshape(self.blocks, (-1, FLOOR))

    @property
    def layout(self) -> Layout:
        """For a box whose floor is at z = 0."""
        box = Layout.between(self.min, self.max)
        if not self.blocks:
            return box
        from dollhouse.scene.polygons import outline_without  # loads shapely

        return Layout(outline_without(box.outline, self.block_bounds), box.height)


def is_box(layout: Layout) -> bool:
    """Whether a layout's faces are just the six of the box around it."""
    return layout.face_count == len(FACES) and all(wall.is_square for wall in layout.walls)
