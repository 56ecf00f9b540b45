"""A stereo camera's calibration, from checkerboard pairs."""

import posixpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dollhouse.commands.arguments import output_file, within
from dollhouse.errors import BadPairError
from dollhouse.outdoor.checkerboard import board_corners, fit_rig
from dollhouse.outdoor.pairs import paired, second_view
from dollhouse.photos.decoding import decode
from dollhouse.photos.reading import read_photo
from dollhouse.photos.sources import Sources

_AREA = 3_000_000


class StereoCalibration(NamedTuple):
    """How the calibration went."""

    pairs: int
    error_px: float
    focal_px: float
    baseline_m: float


def calibrate_stereo(
    left: str | Path,
    out: str | Path,
    *,
    right: str | Path | None = None,
    board: tuple[int, int] = (9, 6),
    square: float,
) -> StereoCalibration:
    """Write an OpenCV file for `popup`. `board` counts inner corners, and `square` is a square's side in metres.

    Without `right`, the left photos must be MPO files.
    """
    within("--square, in metres,", square, 0.001, 0.5)
    within("Each side of --board", min(board), 3, np.inf)
    folder, name = output_file(out, (".yml", ".yaml", ".xml", ".json"))
    lefts = Sources([left]).entries()
    sizes, found = set[tuple[int, int]](), []
    for own, other in zip(
        lefts, paired(lefts, Sources([right]).entries()) if right else [None] * len(lefts), strict=True
    ):
        content = read_photo(own)
        if (second := read_photo(other) if other else second_view(content, own.path)) is None:
            raise BadPairError(f"{own.path} holds one view only. Give the right photos with --right.")
        photos = [decode(data, _AREA) for data in (content, second)]
        if len(sizes := sizes | {(photo.width, photo.height) for photo in photos}) > 1:
            raise BadPairError(f"The photos differ in size, from {own.path} on. Give all as they were taken.")
        first, last = (board_corners(photo, board) for photo in photos)
        found += [] if first is None or last is None else [(first, last)]
    rig, error = fit_rig(found, board, square, sizes.pop())
    folder.write_alone(name, rig.to_text(posixpath.splitext(name)[1].lower()).encode())
    return StereoCalibration(len(found), error, float(rig.matrices[0][0, 0]), float(np.linalg.norm(rig.translation)))
