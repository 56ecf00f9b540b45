"""A stereo camera's calibration, and the files that hold one."""

import json
import posixpath
import re
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from dollhouse.errors import UsageError
from dollhouse.io.files import Folder, absolute
from dollhouse.scene.arrays import Array

_SUFFIXES = (".txt", ".yml", ".yaml", ".xml", ".json")
_OPENCV = {
    "K1": ("k1", "m1", "cameramatrix1", "cameramatrixl", "kl", "mtxl", "cm1"),
    "K2": ("k2", "m2", "cameramatrix2", "cameramatrixr", "kr", "mtxr", "cm2"),
    "D1": ("d1", "distcoeffs1", "distcoeffsl", "dist1", "dl", "distl"),
    "D2": ("d2", "distcoeffs2", "distcoeffsr", "dist2", "dr", "distr"),
    "R": ("r", "rotation"),
    "T": ("t", "translation"),
    "P1": ("p1",),
    "P2": ("p2",),
    "width": ("width", "imagewidth"),
    "height": ("height", "imageheight"),
    "size": ("size", "imagesize"),
}


@dataclass(frozen=True, eq=False)
class Rig:
    """Two cameras, for which `x_right = rotation @ x_left + translation`, in metres, with OpenCV's matrices."""

    matrices: tuple[Array, Array]
    distortions: tuple[Array, Array]
    rotation: Array
    translation: Array
    size: tuple[int, ...] | None = None
    """The photos' width and height, if the file says."""

    @classmethod
    def rectified(cls, left: Array, right: Array, size: tuple[int, ...] | None = None) -> Self:
        """From the (3, 4) projections of a pair that is already rectified."""
        shift = (right[0, 3] - left[0, 3]) / left[0, 0]
        return cls((left[:, :3], right[:, :3]), (np.zeros(5), np.zeros(5)), np.eye(3), np.array([shift, 0, 0]), size)

    def to_text(self, suffix: str) -> str:
        """As a YAML, XML or JSON file of OpenCV's."""
        storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        values = *self.matrices, *self.distortions, self.rotation, self.translation, *(self.size or ())
        for name, value in zip(("K1", "K2", "D1", "D2", "R", "T", "width", "height"), values, strict=False):
            storage.write(name, value)
        return str(storage.releaseAndGetString())


class Calibrations:
    """A file for all pairs; or a folder with a file for each, or with the files of one rig."""

    def __init__(self, location: str) -> None:
        self._folder, self._location = Folder.at(location), location
        if not self._folder.exists():
            raise UsageError(
                f"{location} does not exist. Name a KITTI or OpenCV calibration file, or a folder of them."
            )
        if self._folder.is_file():
            parent, _, name = absolute(location).rpartition("/")
            self._folder, self._names = Folder(parent), [name]
        else:
            self._names = [name for name in self._folder.names() if name.lower().endswith(_SUFFIXES) and name[0] != "."]

    def rigs_for(self, photo: str) -> list[Rig]:
        """One reading of the file, or two where it does not say whether the photos are rectified already."""
        stem = posixpath.basename(photo)
        stems = (stem, stem.rpartition("_")[0])  # KITTI's 000001_10 has the calibration 000001
        names = [name for wanted in stems for name in self._names if posixpath.splitext(name)[0] == wanted][:1]
        shared = len(self._names) == 1 or (self._names and all(map(_is_shared, self._names)))
        if not (names or shared):
            raise UsageError(
                f"{self._location} has no calibration named {stem}. Name each like its photo, or give one file."
            )
        values: dict[str, Array] = {}
        try:
            for name in names or self._names:
                values |= _values(self._folder.require(name).decode("utf-8-sig"), stem)
            rigs = _rigs(values)
        except ValueError, KeyError, cv2.error, SystemError:
            rigs = []
        if not rigs or not all(np.isfinite(rig.translation).all() and rig.matrices[0][0, 0] > 0 for rig in rigs):
            raise UsageError(
                f"{self._folder / (names or self._names)[0]} is not a stereo calibration for {stem}. "
                "It needs KITTI's P2 and P3, or OpenCV's K1, D1, K2, D2, R and T, or its P1 and P2."
            )
        return rigs


def _is_shared(name: str) -> bool:
    return name.lower().startswith(("intrinsic", "extrinsic"))


def _values(text: str, stem: str) -> dict[str, Array]:
    if '"baseline_m"' in text:
        entry = json.loads(text)
        entry = entry["calibration"][stem] if "calibration" in entry else entry
        left = np.array([[entry["f"], 0, entry["cx"], 0], [0, entry["f"], entry["cy"], 0], [0, 0, 1, 0]], float)
        return {"P1": left, "P2": left - np.outer((1, 0, 0), (0, 0, 0, entry["f"] * entry["baseline_m"]))}
    if text.lstrip().startswith(("%YAML", "<", "{")):
        storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        keys = {re.sub(r"\W|_", "", key).lower(): key for key in storage.root().keys()}  # noqa: SIM118 - it is no dict
        return {
            ours: _numbers(storage.getNode(keys[key]))
            for ours, theirs in _OPENCV.items()
            for key in theirs
            if key in keys
        }
    rows = dict(re.findall(r"^\s*(\w+)\s*:(.*)$", text, re.MULTILINE))
    wanted = {"P1": ("P2", "P_rect_02"), "P2": ("P3", "P_rect_03"), "size": ("S_rect_02",)}
    return {
        ours: np.array(rows[key].split(), float) for ours, theirs in wanted.items() for key in theirs if key in rows
    }


def _numbers(node: cv2.FileNode) -> Array:
    if node.isSeq():
        return np.array([_numbers(node.at(index)) for index in range(node.size())])
    return np.array(node.mat() if node.isMap() else node.real(), float)


def _rigs(values: dict[str, Array]) -> list[Rig]:
    sides = np.ravel(values.get("size", [values[side] for side in ("width", "height") if side in values]))
    size, rigs = tuple(sides.astype(int).tolist()) if len(sides) == 2 else None, []
    if {"K1", "K2", "R", "T"} <= values.keys():
        matrices = values["K1"].reshape(3, 3), values["K2"].reshape(3, 3)
        distortions = values.get("D1", np.zeros(5)).ravel(), values.get("D2", np.zeros(5)).ravel()
        rotation = cv2.Rodrigues(values["R"])[0] if values["R"].size == 3 else values["R"].reshape(3, 3)
        rigs.append(Rig(matrices, distortions, rotation, values["T"].reshape(3), size))
    if {"P1", "P2"} <= values.keys():
        rigs.append(Rig.rectified(values["P1"].reshape(3, 4), values["P2"].reshape(3, 4), size))
    return rigs
