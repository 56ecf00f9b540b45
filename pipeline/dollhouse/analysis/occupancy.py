"""Which of a room's space is taken (S 2.6.2)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout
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
        origin, shape = np.array(scene.layout.min), _shape(scene.layout)
        solid, bare, firm = np.zeros((3, *shape), bool)
        for item in scene.obstacles:
            points = _in_voxels(item, origin)
            low, high = (ends.astype(int).clip(0, shape - 1) for ends in (points.min(axis=0), points.max(axis=0)))
            cells, where = np.zeros(high + 1 - low, bool), tuple(map(slice, low, high + 1, strict=True))
            mark_surface((points - low)[item.mesh.faces], cells)
            solid[where] |= enclosed(cells)
            cells[:] = False
            mark_surface((points - low)[item.mesh.faces[item.mesh.surfaces != Surface.PILLOW]], cells)
            bare[where] |= (cells := enclosed(cells))
            firm[where] |= ndimage.minimum_filter(cells, 3, mode="constant") if item.category in _SOFT else cells
        return cls(origin, solid, bare, firm, *_outside(scene, shape))

    def floor(self, height: float = _HEADROOM) -> Array:
        """(x, y) cells that are outside the room, or above which something is in the way, up to that height."""
        layers = int(np.ceil(min(height / VOXEL, self.solid.shape[2])))
        return self.solid[..., :layers].any(axis=2) | self.outside


class FloorCover(NamedTuple):
    """The (x, y) cells of `Occupancy`, found without its voxels."""

    origin: Array
    taken: Array
    outside: Array
    walled_off: Array

    @classmethod
    def of(cls, scene: Scene, height: float) -> Self:
        """Taken are the cells under any piece that begins below that height."""
        origin, shape = np.array(scene.layout.min), _shape(scene.layout)
        taken = np.zeros(shape[:2], bool)
        for item in scene.obstacles:
            if item.center[2] - item.reach[2] < height:
                points = _in_voxels(item, origin) * (1, 1, 0) + (0, 0, 0.5)
                mark_surface(points[item.mesh.faces], taken[..., None])
        return cls(origin, taken, *_outside(scene, shape))


def _shape(layout: Layout) -> Array:
    return np.ceil(np.subtract(layout.max, layout.min) / VOXEL - _HAIR).astype(int)


def _in_voxels(item: Placement, origin: Array) -> Array:
    points = (item.world_vertices() - origin) / VOXEL
    return points.clip(points.min(axis=0) + _HAIR, points.max(axis=0) - _HAIR)


def _outside(scene: Scene, shape: Array) -> tuple[Array, Array]:
    layout = scene.layout
    outside, walled_off = np.zeros((2, *shape[:2]), bool)
    if not all(map(layout.is_outermost, layout.walls)):
        centers = layout.min[:2] + (np.moveaxis(np.indices(outside.shape), 0, 2) + 0.5) * VOXEL
        centers = centers.clip(max=layout.max[:2])  # the last cells overhang
        outside = ~layout.contains(centers, margin=_HAIR * VOXEL)
        seen = np.array([wall.name in scene.seen for wall in layout.walls])
        walled_off[outside] = seen[layout.wall_distances(centers[outside]).argmin(axis=0)]
    return outside, walled_off
