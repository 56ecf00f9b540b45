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

_HEADROOM = 1.9  # metres: one walks under a lamp that hangs higher
_SOFT = {"bed", "sofa", "armchair", "ottoman"}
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
    outside: Array
    """(x, y) cells within the room's bounds that its outline leaves out."""
    walled_off: Array
    """Those of them whose nearest wall is seen."""

    @classmethod
    def of(cls, scene: Scene) -> Self:
        origin = np.array(scene.layout.min)
        shape = np.ceil((scene.layout.max - origin) / VOXEL - _HAIR).astype(int)
        solid, bare, firm = np.zeros((3, *shape), bool)
        for item in scene.obstacles:
            points = (item.world_vertices() - origin) / VOXEL
            points = points.clip(points.min(axis=0) + _HAIR, points.max(axis=0) - _HAIR)
            low, high = (ends.astype(int).clip(0, shape - 1) for ends in (points.min(axis=0), points.max(axis=0)))
            cells, where = np.zeros(high + 1 - low, bool), tuple(map(slice, low, high + 1, strict=True))
            mark_surface((points - low)[item.mesh.faces], cells)
            solid[where] |= enclosed(cells)
            cells[:] = False
            mark_surface((points - low)[item.mesh.faces[item.mesh.surfaces != Surface.PILLOW]], cells)
            bare[where] |= (cells := enclosed(cells))
            firm[where] |= ndimage.minimum_filter(cells, 3, mode="constant") if item.category in _SOFT else cells
        centers = _cell_centers(origin, shape).clip(max=scene.layout.max[:2])  # the last cells overhang
        outside = ~scene.layout.contains(centers, margin=_HAIR * VOXEL)
        seen = np.array([wall.name in scene.seen for wall in scene.layout.walls])
        walled_off = outside & seen[scene.layout.wall_distances(centers).argmin(axis=0)]
        return cls(origin, solid, bare, firm, outside, walled_off)

    @property
    def cell_centers(self) -> Array:
        """(x, y, 2)."""
        return _cell_centers(self.origin, self.solid.shape)

    def floor(self, height: float = _HEADROOM) -> Array:
        """(x, y) cells that are outside the room, or above which something is in the way, up to that height."""
        layers = int(np.ceil(min(height / VOXEL, self.solid.shape[2])))
        return self.solid[..., :layers].any(axis=2) | self.outside


def _cell_centers(origin: Array, shape: Array | tuple[int, ...]) -> Array:
    return origin[:2] + (np.moveaxis(np.indices(tuple(shape[:2])), 0, 2) + 0.5) * VOXEL
