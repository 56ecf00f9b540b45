"""A matched room's occupied and free space."""

from pathlib import Path

import numpy as np

from dollhouse.analysis.extents import known_bounds
from dollhouse.analysis.occupancy import VOXEL, Occupancy
from dollhouse.commands.arguments import output_folder
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.exporting.maps import encode
from dollhouse.io.files import SCRATCH
from dollhouse.io.packing import pack_arrays

_TAKEN, _UNKNOWN, _FREE = 0, 160, 255


def free_space(run: str | Path, photo: str | Path, out: str | Path | None = None) -> Occupancy:
    """The room's voxels. With `out`, also write them as `voxels.npz`, and the floor from above as `floor.png`."""
    scene = StoredRoom.open(run, photo).scene
    occupancy, known = Occupancy.of(scene), known_bounds(scene)
    if out is not None:
        floor = np.full(occupancy.solid.shape[:2], _UNKNOWN, np.uint8)
        floor[*map(slice, *np.round((known - occupancy.origin)[:, :2] / VOXEL).astype(int), strict=True)] = _FREE
        floor[occupancy.floor()] = _TAKEN
        folder = output_folder(out, "free space")
        arrays = {"solid": occupancy.solid, "origin": occupancy.origin, "voxel": VOXEL, "known": known}
        arrays["scale_interval"] = scene.scale_interval or (np.nan, np.nan)
        folder.write("voxels.npz", pack_arrays(arrays))
        folder.write("floor.png", encode(np.ascontiguousarray(floor.T[::-1]), ".png"))
        folder.remove(SCRATCH)
    return occupancy
