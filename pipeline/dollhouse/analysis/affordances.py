"""Where a body can sit, lie and reach: poses correlated with a room's voxels (S 5.1)."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import ndimage

from dollhouse.analysis.occupancy import VOXEL, Occupancy
from dollhouse.analysis.poses import POSES, Block
from dollhouse.jit import kernel
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import SIDES

STANCE = np.dtype([("origin", "f4", 3), ("contact", "f4", 3), ("yaw", "f4"), ("pose", "i4")])
"""Where the body meets its main support, the point that is marked, the way it faces (-Y at 0), and which pose."""

_HEADINGS = np.arange(16) * np.pi / 8
_MARGIN = 26  # voxels around the room: no pose reaches further
_LEVEL = 0.75  # cosine to the vertical from which a surface can be sat or lain on


@cache
def _offsets(blocks: tuple[Block, ...], yaw: float) -> Array:
    """(N, 3) distinct voxels of blocks, from the first free one above the support."""
    points = []
    for half, back, front, bottom, top in blocks:
        axes = (np.linspace(a, b, int((b - a) / VOXEL) + 2) for a, b in ((-half, half), (-front, -back), (bottom, top)))
        points.append(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3))
    cells = np.floor(np.concatenate(points) @ turn_about_z(yaw).T / VOXEL + (0.5, 0.5, 1e-6)).astype(np.int64)
    keys = np.unique((cells + 64) @ (1, 128, 128**2))
    return np.c_[keys % 128, keys // 128 % 128, keys // 128**2] - 64


@kernel
def _correlated(voxels: Array, origins: Array, offsets: Array, wanted: bool) -> Array:
    """The origins at which a binary correlation is above zero, or is zero. The sum stops at its first term."""
    kept, count = np.empty_like(origins), 0
    for origin in origins:
        found = False
        for offset in offsets:
            if voxels[origin + offset]:
                found = True
                break
        kept[count] = origin
        count += found == wanted
    return kept[:count]


class Affordances:
    """Walls that are not seen stop a body, but are not leant on or touched."""

    def __init__(self, scene: Scene) -> None:
        occupancy = Occupancy.of(scene)
        self._origin = occupancy.origin - _MARGIN * VOXEL
        solid_ends = [[side in scene.seen for side in sides] for sides in (SIDES[:2], SIDES[2:])]
        solid_ends.append([True, "ceiling" in scene.seen])
        margins = [(_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (_MARGIN, 2 * _MARGIN)]
        self._solid = np.pad(occupancy.solid | occupancy.walled_off[..., None], margins, constant_values=solid_ends)
        self._firm = np.pad(occupancy.firm | occupancy.outside[..., None], margins, constant_values=True)
        supported = np.insert(occupancy.bare[..., :-1], 0, True, axis=2)
        tops = supported & ~occupancy.bare & ~occupancy.outside[..., None]
        self._strides, cells = np.array(self._solid.strides), np.argwhere(tops)
        self._tops, self._heights = (cells + _MARGIN) @ self._strides, cells[:, 2] * VOXEL

    def stances(self, activity: str) -> Array:
        """STANCE records of all valid places and headings."""
        found = []
        for number, pose in enumerate(POSES[activity]):
            level = self._tops[(pose.heights[0] <= self._heights) & (self._heights <= pose.heights[1])]
            for yaw in _HEADINGS.tolist():
                origins = level
                for support in pose.supports:
                    origins = _correlated(self._solid.ravel(), origins, _offsets((support,), yaw) @ self._strides, True)
                for block in pose.free:
                    origins = _correlated(self._firm.ravel(), origins, _offsets((block,), yaw) @ self._strides, False)
                stances = np.zeros(len(origins), STANCE)
                cells = np.stack(np.unravel_index(origins, self._solid.shape), axis=1)
                stances["origin"] = self._origin + np.add(cells, (0.5, 0.5, 0)) * VOXEL
                stances["yaw"], stances["pose"] = yaw, number
                stances["contact"] = stances["origin"] + turn_about_z(yaw) @ (0, -pose.contact[0], pose.contact[1])
                found.append(stances)
        return np.concatenate(found)


def contact_masks(buffers: Buffers, activities: Sequence[tuple[str, Array]]) -> dict[str, Array]:
    """For each activity and its stances: the pixels that show a surface at a marked point."""
    low = np.array(buffers.scene.layout.min) - 2 * VOXEL
    shape = ((buffers.scene.layout.max - low) / VOXEL).astype(int) + 3

    def cells(points: Array) -> Array:
        return np.ravel_multi_index(tuple(np.moveaxis((points - low) / VOXEL, -1, 0).astype(int)), shape, mode="clip")

    shown = cells(buffers.points())
    upward = (buffers.face_normals() @ buffers.scene.camera.rotation)[:, 2].take(buffers.faces)
    masks = {}
    for activity, stances in activities:
        marked = np.zeros(shape, bool)
        marked.ravel()[cells(stances["contact"])] = True
        upright = activity == "reach"
        marked = ndimage.maximum_filter(marked, (3, 3, 1) if upright else (3, 3, 4), origin=0)
        masks[activity] = marked.ravel()[shown] & (np.abs(upward) < 0.5 if upright else upward > _LEVEL)
    return masks
