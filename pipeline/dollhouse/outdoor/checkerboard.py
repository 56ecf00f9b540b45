"""Calibrating a stereo camera from pairs that show a checkerboard."""

from collections.abc import Sequence

import cv2
import numpy as np

from dollhouse.errors import DollhouseError
from dollhouse.outdoor.rig import Rig
from dollhouse.photos.decoding import Photo
from dollhouse.scene.arrays import Array

_FEWEST, _WORST_ERROR = 5, 0.002  # pairs; and the reprojection error, as a share of the photo's width


def board_corners(photo: Photo, board: tuple[int, int]) -> Array | None:
    """(N, 2) inner corners in OpenCV's pixels of the full-size photo."""
    found, corners = cv2.findChessboardCornersSB(
        cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY), board, cv2.CALIB_CB_ACCURACY
    )
    if not found:
        return None
    return ((corners.reshape(-1, 2) + 0.5) * (photo.width / photo.pixels.shape[1]) - 0.5).astype(np.float32)


def fit_rig(
    pairs: Sequence[tuple[Array, Array]], board: tuple[int, int], square: float, size: tuple[int, int]
) -> tuple[Rig, float]:
    """The rig, and its reprojection error in pixels."""
    if len(pairs) < _FEWEST:
        raise DollhouseError(
            f"A board of {board[0]} x {board[1]} inner corners shows in both photos of {len(pairs)} pairs, "
            f"and {_FEWEST} are needed. Count the corners between squares, and keep the whole board in view."
        )
    left = [corners for corners, _ in pairs]
    right = [other if (own[-1] - own[0]) @ (other[-1] - other[0]) > 0 else other[::-1].copy() for own, other in pairs]
    points = [
        np.insert(np.indices(board[::-1]).reshape(2, -1)[::-1].T * square, 2, 0, axis=1).astype(np.float32)
    ] * len(pairs)
    lenses = [
        part
        for side in (left, right)
        for part in cv2.calibrateCamera(points, side, size, None, None, flags=cv2.CALIB_FIX_K3)[1:3]
    ]
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3
    error, k1, d1, k2, d2, rotation, translation, *_ = cv2.stereoCalibrate(
        points, left, right, *lenses, size, flags=flags
    )
    if error > _WORST_ERROR * size[0]:
        raise DollhouseError(
            f"The pairs disagree by {error:.1f} pixels. Check that each was taken at one moment, by a rigid rig."
        )
    if translation[0, 0] > 0:
        raise DollhouseError("The right camera is on the left: left and right are swapped. Exchange them.")
    return Rig((k1, k2), (d1.ravel(), d2.ravel()), rotation, translation.ravel(), size), float(error)
