"""Photos with measured depth, labels and camera, in the folder format of `docs/training.md`."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dollhouse.errors import UsageError
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import ROOM_TYPES, Surface
from dollhouse.viewpoint.axes import axes_from_normals, canonical

UNLABELLED = 255

NYU40 = {
    Surface.WALL: (1, 8, 9, 11, 13, 16, 19, 28, 30, 38),
    Surface.FLOOR: (2, 20),
    Surface.CEILING: (22,),
    Surface.CLUTTER: (21, 23, 26, 27, 29, 31, 37, 40),
    Surface.BED: (4,),
    Surface.PILLOW: (18,),
    Surface.SOFA: (6,),
    Surface.CHAIR: (5,),
    Surface.TABLE: (7,),
    Surface.DESK: (14,),
    Surface.NIGHTSTAND: (32,),
    Surface.DRESSER: (17,),
    Surface.CABINET: (3, 39),
    Surface.SHELF: (10, 15),
    Surface.COUNTER: (12,),
    Surface.REFRIGERATOR: (24,),
    Surface.TV: (25,),
    Surface.LAMP: (35,),
    Surface.TOILET: (33,),
    Surface.SINK: (34,),
    Surface.BATHTUB: (36,),
}
OPENING_IDS = {"door": (8,), "window": (9, 13)}
"""Blinds count as their window."""
CURTAIN_ID = 16

_SURFACE_OF_LABEL = np.array(
    [next((surface for surface, ids in NYU40.items() if label in ids), UNLABELLED) for label in range(256)], np.uint8
)
_ROOM_SYNONYMS = {"home_office": "office", "study": "office", "office_kitchen": "kitchen", "dinette": "dining_room"}
_HELD_OUT_OF = 6  # one scene in six


@dataclass(frozen=True, eq=False)
class Truth:
    """What was measured for one photo. Maps are read when first asked for, and share the depth map's size."""

    folder: Path
    name: str
    photo: Path
    intrinsics: Array
    """(3, 3), in the photo's pixels."""
    axes: Array | None
    """The room's three directions in the camera frame, as rows."""
    room_type: str
    scene: str
    fields: dict[str, Any] | None = None
    """The true scene as `scene.json` would give it, for a rendered room."""
    valid: tuple[int, ...] | None = None
    """Left, top, right and bottom of the part of the photo where depth was measured; None for all of it."""

    @property
    def held_out(self) -> bool:
        """Whether the cue network leaves this photo's scene out, so that later stages can learn from honest cues."""
        return zlib.crc32(self.scene.encode()) % _HELD_OUT_OF == 0

    def image(self, kind: str) -> Array | None:
        """The photo's file in the subfolder `kind`, if there is one."""
        path = self.folder / kind / f"{self.name}.png"
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED) if path.is_file() else None

    def _required(self, kind: str) -> Array:
        if (image := self.image(kind)) is None:
            raise UsageError(f"{self.folder / kind} has no {self.name}.png. See docs/training.md for the format.")
        return image

    @cached_property
    def labels(self) -> Array:
        """NYU-40 ids, at the photo's size."""
        return self._required("labels")

    @cached_property
    def depth(self) -> Array:
        """Metres along z; NaN where unknown."""
        depth = self._required("depth").astype(np.float32) / 1000
        known: Array = np.ones(self.labels.shape, np.uint8)
        if self.valid:
            left, top, right, bottom = self.valid
            known = np.zeros_like(known)
            known[top:bottom, left:right] = 1
        return np.where((depth > 0) & (_resampled(known, depth) > 0), depth, np.nan)

    @cached_property
    def surfaces(self) -> Array:
        """`Surface` values, or UNLABELLED."""
        return _resampled(_SURFACE_OF_LABEL[self.labels], self.depth)

    @cached_property
    def points(self) -> Array:
        """(rows, columns, 3) in the camera frame."""
        return self._rays * self.depth[..., None]

    @cached_property
    def _rays(self) -> Array:
        step = self.labels.shape[1] / self.depth.shape[1]
        rows, columns = (np.indices(self.depth.shape) + 0.5) * step
        return (np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(self.intrinsics).T).astype("f4")

    @cached_property
    def normals(self) -> Array:
        """(rows, columns, 3) in the camera frame, NaN where unknown: inverse depth is linear on a plane."""
        nearness = 1000 / self._required("depth").astype(np.float32).clip(1)
        smooth = cv2.GaussianBlur(nearness, (0, 0), nearness.shape[1] / 110)
        u, v = self._rays[..., 0], self._rays[..., 1]
        a, b = np.gradient(smooth, u[0], axis=1), np.gradient(smooth, v[:, 0], axis=0)
        normals = -np.stack([a, b, smooth - a * u - b * v], axis=-1)
        return normals / np.linalg.norm(normals, axis=-1, keepdims=True) + 0 * self.depth[..., None]

    @cached_property
    def rotation(self) -> Array:
        """World to camera: from the labelled axes, or else from the normals."""
        if self.axes is not None:
            return canonical(self.axes.T)
        known = np.isfinite(self.depth)
        normals, surfaces = self.normals[known][::7], self.surfaces[known][::7]
        up = normals[normals[:, 1] < -0.75].sum(axis=0) + np.array([0, -200, -40])
        return axes_from_normals(normals, np.where(surfaces <= Surface.CEILING, 1.0, 0.4), up)

    @property
    def camera(self) -> Camera:
        """The true camera, standing on the origin."""
        (focal_px, _, x), (_, _, y), _ = self.intrinsics
        height, width = self.labels.shape
        return Camera(width, height, focal_px, (x, y), self.rotation, np.zeros(3))

    @cached_property
    def camera_height(self) -> float:
        """Metres above the floor; NaN if the photo shows too little floor."""
        drops = -(self.points[(self.surfaces == Surface.FLOOR) & np.isfinite(self.depth)] @ self.rotation[:, 2])
        return float(np.median(drops)) if len(drops) > 0.004 * self.depth.size else np.nan


def _resampled(image: Array, like: Array) -> Array:
    return cv2.resize(image, size_of(like), interpolation=cv2.INTER_NEAREST_EXACT)


def read_truth(folder: Path) -> list[Truth]:
    """Every photo that a folder's `index.json` lists."""
    if not (folder / "index.json").is_file():
        raise UsageError(f"{folder} has no index.json. See docs/training.md for the format of a labelled folder.")
    photos = {path.stem: path for path in (folder / "photos").glob("*")}
    truths = []
    for name, entry in json.loads((folder / "index.json").read_bytes()).items():
        if name not in photos:
            raise UsageError(f"{folder / 'index.json'} lists {name}, but {folder / 'photos'} has no such photo.")
        room = _ROOM_SYNONYMS.get(entry.get("room"), entry.get("room"))
        axes = np.array(entry["axes"]) if entry.get("axes") else None
        room_type = room if room in ROOM_TYPES else "other"
        facts = np.array(entry["K"]), axes, room_type, entry.get("scene", name), entry.get("truth")
        truths.append(Truth(folder, name, photos[name], *facts, valid=_valid(entry, name)))
    return truths


def _valid(entry: dict[str, Any], name: str) -> tuple[int, ...] | None:
    if (box := entry.get("valid")) is None:
        return None
    if np.shape(box) != (4,) or not (0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
        raise UsageError(f"index.json gives {name} a `valid` of {box}. Give its left, top, right and bottom in pixels.")
    return tuple(map(round, box))
