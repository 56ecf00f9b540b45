"""Labelled street photos, as CamVid and KITTI lay them out. `docs/outdoors.md` describes the folders."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from dollhouse.errors import UsageError
from dollhouse.outdoor.classes import FRONT, GROUND, POROUS, SKY, SOLID, UNKNOWN, facing
from dollhouse.outdoor.features import stereo_planes
from dollhouse.outdoor.rig import Calibrations, Rig
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array, size_of

_CAMVID = ["sky", "building", "pole", "road", "pavement", "tree", "sign", "fence", "car", "pedestrian", "cyclist"]
_MEMBERS = {
    GROUND: "ground road pavement sidewalk terrain parking rail_track grass",
    SKY: "sky",
    FRONT: "plane building wall bridge tunnel",
    SOLID: "solid pole sign traffic_light traffic_sign car truck bus train motorcycle bicycle person pedestrian rider "
    "cyclist guard_rail",
    POROUS: "porous tree vegetation fence",
}
_CLASS_OF = {name: label for label, names in _MEMBERS.items() for name in names.split()}
_UPRIGHT, _FLAT = 0.5, 0.02  # limits on a measured plane's tilt and residual, within which its normal is believed


@dataclass(frozen=True)
class Street:
    """One labelled photo."""

    photo: Path
    class_names: tuple[str, ...]

    def _beside(self, kind: str) -> Path | None:
        return next((self.photo.parents[1] / kind).glob(f"{self.photo.stem}.*"), None)

    @property
    def right(self) -> Path | None:
        return self._beside("right")

    @property
    def rigs(self) -> list[Rig]:
        found = [path for name in ("calib", "index.json") if (path := self.photo.parents[1] / name).exists()]
        return Calibrations(str(found[0])).rigs_for(self.photo.stem) if found and self.right else []

    def labels(self) -> Array:
        """Every plane is called FRONT. A folder with only road masks knows nothing but the road."""
        if path := self._beside("labels"):
            table = np.full(256, UNKNOWN, np.uint8)
            table[: len(self.class_names)] = [_CLASS_OF.get(name, UNKNOWN) for name in self.class_names]
            return table[cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)]
        return np.where(cv2.imread(str(self._beside("road")), cv2.IMREAD_GRAYSCALE) > 127, GROUND, UNKNOWN).astype(
            np.uint8
        )

    def nearness(self) -> Array | None:
        """Measured inverse depth, NaN where unknown."""
        if not (path := self._beside("disparity")) or not self.rigs:
            return None
        disparity, (rig, *_) = cv2.imread(str(path), cv2.IMREAD_UNCHANGED) / 256, self.rigs
        return np.where(disparity > 0, disparity / (rig.matrices[0][0, 0] * -rig.translation[0]), np.nan)


def read_streets(folder: Path) -> list[Street]:
    index = json.loads((folder / "index.json").read_bytes()) if (folder / "index.json").is_file() else {}
    photos = sorted(path for kind in ("photos", "left") for path in (folder / kind).glob("[!.]*"))
    streets = [Street(photo, tuple(index.get("classes", _CAMVID))) for photo in photos]
    if not (streets := [street for street in streets if street._beside("labels") or street._beside("road")]):
        raise UsageError(f"{folder} holds no labelled street photos. It needs photos/ or left/, and labels/.")
    return streets


def with_directions(view: View, labels: Array, nearness: Array | None) -> Array:
    """Labels on the view's grid, with the planes' directions derived: from measured depth, or else from the lines."""
    size, sideways = size_of(view.pixels), view.sideways
    if nearness is not None:
        measured = cv2.resize(nearness, size, interpolation=cv2.INTER_NEAREST_EXACT)
        x, y, _, _, residual = stereo_planes(view.superpixels, view.image_plane, measured).T
        sideways = np.where((np.abs(y) < _UPRIGHT) & (residual < _FLAT), x, sideways)
    labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.where(labels == FRONT, facing(sideways)[view.superpixels.labels], labels).astype(np.uint8)
