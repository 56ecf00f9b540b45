"""Where a matched room and its photo's cues say the same, for those who train on the exports."""

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN

_CLASS, _NORMAL, _DEPTH = 0.5, np.cos(np.radians(35)), 0.2


def agreement(buffers: Buffers, cues: Cues) -> Array:
    """The pixels whose class, normal and depth all agree; depth is compared up to one common scale."""
    rows, columns = buffers.depth.shape
    u, v = (np.arange(columns) + 0.5) / columns, (np.arange(rows)[:, None] + 0.5) / rows
    kin = np.take_along_axis(cues.at(np.tensordot(ARE_KIN, cues.classes, 1), u, v), buffers.surfaces[None], 0)[0]
    facing = np.einsum("ijk,kij->ij", buffers.normals, cues.at(cues.normals, u, v))
    error = np.log(buffers.depth / cues.at(cues.depth, u, v).clip(1e-3))
    return (kin > _CLASS) & (facing > _NORMAL) & (np.abs(error - np.median(error)) < _DEPTH)
