"""Where a person can sit, lie and reach in a matched room."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from dollhouse.analysis.affordances import Affordances, contact_masks
from dollhouse.analysis.occupancy import VOXEL
from dollhouse.analysis.poses import POSES
from dollhouse.commands.arguments import output_folder
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.maps import encode
from dollhouse.io.files import SCRATCH
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.staging.mannequin import with_figure

_AREA = 500_000  # pixels at which masks are worked out: a voxel still covers several


@dataclass(frozen=True, eq=False)
class Affordance:
    """Where the pelvis, the back or the hand can rest."""

    mask: Array
    """Of the photo's size."""
    positions: Array
    """(N, 3) distinct world points, hidden ones too."""


def afford(run: str | Path, photo: str | Path, out: str | Path | None = None) -> dict[str, Affordance]:
    """For sit_upright, sit_reclined, lie and reach. With `out`, also write masks, overlays and `positions.json`."""
    room = StoredRoom.open(run, photo)
    pixels, size = backdrop(room.file, room.scene, _AREA), (room.row["width"], room.row["height"])
    buffers, space = draw(room.scene, *size_of(pixels)), Affordances(room.scene)
    stances = {activity: space.stances(activity) for activity in POSES}
    masks, found = contact_masks(buffers, list(stances.items())), {}
    for activity, mask in masks.items():
        cells = np.floor(stances[activity]["contact"] / VOXEL + 0.01).astype(int) @ (1, 1 << 20, 1 << 40)
        positions = stances[activity]["contact"][np.unique(cells, return_index=True)[1]].astype(float).round(3)
        found[activity] = Affordance(
            cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool), positions
        )
    if out is not None:
        folder = output_folder(out, "affordances")
        for activity, affordance in found.items():
            folder.write(f"{activity}.png", encode(affordance.mask.view(np.uint8) * 255, ".png"))
            picture = with_figure(pixels, buffers, masks[activity], activity, stances[activity])
            folder.write(f"{activity}-overlay.jpg", encode(picture, ".jpg"))
        folder.write(
            "positions.json", json.dumps({name: item.positions.tolist() for name, item in found.items()}).encode()
        )
        folder.remove(SCRATCH)
    return found
