"""Which of a room's space is taken (S 2.6.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.scene.voxels import enclosed, mark_surface

VOXEL = 0.05
"""Metres."""

_SOFT = {"bed", "sofa", "armchair"}
_HAIR = 0.02  # voxels by which a piece is shrunk, so that a face on a voxel's border does not claim its neighbour


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Voxel (i, j, k) has its low corner at `origin + VOXEL * (i, j, k)`."""

    origin: Array
    solid: Array
    bare: Array
    """`solid` without pillows, which one leans on but does not sit on."""
    firm: Array
    """What is left of that when a body presses into cushions and mattresses."""

    @classmethod
    def of(cls, scene: Scene) -> Self:
        origin = np.array(scene.room.min)
        shape = np.ceil((scene.room.max - origin) / VOXEL - _HAIR).astype(int)
        solid, bare, firm = np.zeros((3, *shape), bool)
        for item in scene.objects:
            points = (item.world_vertices() - origin) / VOXEL
            points = points.clip(points.min(axis=0) + _HAIR, points.max(axis=0) - _HAIR)
            low, high = (ends.astype(int).clip(0, shape - 1) for ends in (points.min(axis=0), points.max(axis=0)))
            cells, where = np.zeros(high + 1 - low, bool), tuple(map(slice, low, high + 1))
            mark_surface((points - low)[item.mesh.faces], cells)
            solid[where] |= enclosed(cells)
            cells[:] = False
            mark_surface((points - low)[item.mesh.faces[item.mesh.surfaces != Surface.PILLOW]], cells)
            bare[where] |= (cells := enclosed(cells))
            firm[where] |= ndimage.minimum_filter(cells, 3, mode="constant") if item.category in _SOFT else cells
        return cls(origin, solid, bare, firm)

    def floor(self, height: float = np.inf) -> Array:
        """(x, y) cells above which something is in the way, up to that height."""
        return self.solid[..., : int(np.ceil(min(height / VOXEL, self.solid.shape[2])))].max(axis=2)
