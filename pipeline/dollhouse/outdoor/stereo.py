"""Depth from a stereo pair, where it is reliable (K 4.9)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.errors import BadPairError
from dollhouse.outdoor.rig import Rig
from dollhouse.photos.decoding import Photo
from dollhouse.scene.arrays import Array, size_of

_FEWEST_MATCHES = 20
_ROW_ERROR = 1.5  # pixels by which half of the matches may miss their row
_OFF_CENTRE = 0.2  # share of a side by which a principal point may miss the middle
_LEAST_TEXTURE = 2.0  # grey levels per pixel along the row: with less, a match is only its neighbours' guess
_BLOCK = 5
_STEP = 8  # pixels between the places at which the lens model is inverted


@dataclass(frozen=True, eq=False)
class Depth:
    """On the left photo's reduced pixels."""

    nearness: Array
    """Inverse depth; NaN where no match is reliable."""
    lens: tuple[float, float, float] | None
    """The focal length and the principal point in full-size pixels. Without them the depth has no unit."""


class _View(NamedTuple):
    """One camera's way to the rectified picture, in the order of OpenCV's arguments."""

    matrix: Array
    distortion: Array
    rotation: Array
    projection: Array

    def rectify(self, points: Array) -> Array:
        return cv2.undistortPoints(points[:, None], self.matrix, self.distortion, R=self.rotation, P=self.projection)[
            :, 0
        ]


def stereo_depth(left: Photo, right: Photo, rigs: Sequence[Rig]) -> Depth:
    """Raises `BadPairError`. Of several rigs the one that fits is taken; with none, the rows are aligned by matches."""
    if (left.width, left.height) != (right.width, right.height):
        sizes = f"{left.width} x {left.height} and {right.width} x {right.height}"
        raise BadPairError(f"The left and the right photo differ in size: {sizes}. Give both as they were taken.")
    greys = [cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY) for photo in (left, right)]
    points, size = _matches(*greys), size_of(greys[0])
    options: list[tuple[tuple[_View, _View], Rig | None]]
    options = [(_calibrated(rig, left), rig) for rig in rigs] or [(_aligned(*points), None)]
    views, rig = min(options, key=lambda option: np.median(np.abs(_shifts(option[0], points)[:, 1])))
    reach = _checked(_shifts(views, points), _shifts(views, points[::-1]), bool(rig))
    rectified = [
        cv2.remap(grey, *cv2.initUndistortRectifyMap(*view, size, cv2.CV_16SC2), cv2.INTER_LINEAR)
        for grey, view in zip(greys, views, strict=True)
    ]
    disparity = _reliable_disparity(rectified[0], rectified[1], reach)
    if rig is None:
        return Depth(disparity, None)
    nearness = _in_left_photo(disparity, views[0]) / (views[0].projection[0, 0] * np.linalg.norm(rig.translation))
    (focal_px, _, x), (_, _, y), _ = rig.matrices[0]
    return Depth(nearness.astype(np.float32), (focal_px, x + 0.5, y + 0.5))


def _matches(left: Array, right: Array) -> tuple[Array, Array]:
    """(N, 2) places in each, of features that agree with some pair of cameras."""
    detector = cv2.ORB_create(1500, nlevels=2, fastThreshold=10)
    (spots, looks), (other_spots, other_looks) = (detector.detectAndCompute(grey, None) for grey in (left, right))
    found = (
        cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(looks, other_looks, 2) if min(len(spots), len(other_spots)) > 1 else ()
    )
    pairs = np.array(
        [(spots[a.queryIdx].pt, other_spots[a.trainIdx].pt) for a, b in found if a.distance < 0.75 * b.distance]
    )
    if (
        len(pairs) >= _FEWEST_MATCHES
        and np.median(np.abs(pairs[:, 0] - pairs[:, 1])) == 0
        and np.abs(pairs[:, 0] - pairs[:, 1]).mean() < 0.3
    ):
        raise BadPairError(
            "The left and the right photo are the same view. Give the other camera's photo as the right."
        )
    agreeing = (
        cv2.findFundamentalMat(pairs[:, 0], pairs[:, 1], cv2.FM_RANSAC, 2)[1] if len(pairs) >= _FEWEST_MATCHES else None
    )
    if agreeing is None or agreeing.sum() < _FEWEST_MATCHES:
        raise BadPairError("The left and the right photo have too little in common. Check that they are one pair.")
    return pairs[agreeing[:, 0] > 0, 0], pairs[agreeing[:, 0] > 0, 1]


def _calibrated(rig: Rig, photo: Photo) -> tuple[_View, _View]:
    full, size = np.array([photo.width, photo.height]), size_of(photo.pixels)
    if (rig.size and rig.size != tuple(full)) or (np.abs(rig.matrices[0][:2, 2] / full - 0.5) > _OFF_CENTRE).any():
        meant = " x ".join(f"{side:.0f}" for side in rig.size or 2 * rig.matrices[0][:2, 2])
        raise BadPairError(
            f"The calibration is for photos of {'' if rig.size else 'about '}{meant}, but these are "
            f"{full[0]} x {full[1]}. Give the calibration of this camera at this size."
        )
    if rig.translation[0] > -0.7 * np.linalg.norm(rig.translation) or not rig.translation.any():
        raise BadPairError("The calibration does not put its second camera to the right of its first. Check its order.")
    scale = np.array(
        [
            [size[0] / full[0], 0, (size[0] / full[0] - 1) / 2],
            [0, size[1] / full[1], (size[1] / full[1] - 1) / 2],
            [0, 0, 1],
        ]
    )
    lenses = [(scale @ matrix, distortion) for matrix, distortion in zip(rig.matrices, rig.distortions, strict=True)]
    turns = cv2.stereoRectify(*lenses[0], *lenses[1], size, rig.rotation, rig.translation[:, None])[:2]
    return _View(*lenses[0], turns[0], lenses[0][0]), _View(*lenses[1], turns[1], lenses[0][0])


def _aligned(left: Array, right: Array) -> tuple[_View, _View]:
    """The right picture turned, scaled and shifted so that matches share rows, and the furthest have no disparity."""
    terms, kept = np.c_[right, np.ones(len(right))], np.ones(len(right), bool)
    for _ in range(3):
        tilt, zoom, rise = np.linalg.lstsq(terms[kept], left[kept, 1])[0]
        kept = (misses := np.abs(terms @ (tilt, zoom, rise) - left[:, 1])) <= np.percentile(misses, 80)
    shifts = left[:, 0] - right @ (zoom, -tilt)
    upper, lower = map(np.median, np.array_split(shifts[np.argsort(left[:, 1])], 2))
    swapped = np.median(shifts) < 0 and lower <= upper  # cameras that converge also give shifts below zero
    offset = 0 if swapped else min(np.percentile(shifts, 2) - 0.5, 0)
    plain = _View(np.eye(3), np.zeros(5), np.eye(3), np.eye(3))
    return plain, plain._replace(rotation=np.array([[zoom, -tilt, offset], [tilt, zoom, rise], [0, 0, 1]]))


def _shifts(views: tuple[_View, _View], points: tuple[Array, Array]) -> Array:
    return views[0].rectify(points[0]) - views[1].rectify(points[1])


def _checked(shifts: Array, exchanged: Array, calibrated: bool) -> float:
    """The largest disparity to search for."""
    (disparity, miss), (other_disparity, other_miss) = (
        (np.median(s[:, 0]), np.median(np.abs(s[:, 1]))) for s in (shifts, exchanged)
    )
    if (miss <= _ROW_ERROR and disparity < 0) or (
        miss > _ROW_ERROR >= other_miss and other_disparity > 0 and calibrated
    ):
        raise BadPairError("The left and the right photo are swapped. Exchange them.")
    if miss > _ROW_ERROR:
        cause = "The calibration does not fit this pair" if calibrated else "The pair is too far from rectified"
        raise BadPairError(
            f"{cause}: matching points miss their rows by {miss:.0f} pixels. Give the calibration of these cameras."
        )
    return float(1.5 * np.percentile(shifts[:, 0], 99) + 16)


def _reliable_disparity(left: Array, right: Array, reach: float) -> Array:
    """Semi-global matches that are unique, the same from both sides, not specks, and on texture."""
    count = 16 * int(np.clip(reach, left.shape[1] / 16, left.shape[1] / 3) // 16 + 1)
    smoothness = {"P1": 8 * _BLOCK**2, "P2": 64 * _BLOCK**2, "mode": cv2.STEREO_SGBM_MODE_SGBM_3WAY}
    checks = {"disp12MaxDiff": 1, "uniquenessRatio": 12, "speckleWindowSize": 80, "speckleRange": 2}
    padded = [np.pad(grey, ((0, 0), (count, 0))) for grey in (left, right)]  # or the left rim would get no matches
    disparity = cv2.StereoSGBM_create(0, count, _BLOCK, **smoothness, **checks).compute(*padded)[
        :, count:
    ] / np.float32(16)
    texture = cv2.blur(np.abs(cv2.Sobel(left, cv2.CV_32F, 1, 0, scale=1 / 4)), (_BLOCK, _BLOCK))
    return np.where(
        (disparity > 0) & (disparity < np.arange(left.shape[1])) & (texture > _LEAST_TEXTURE), disparity, np.nan
    )


def _in_left_photo(disparity: Array, view: _View) -> Array:
    """Disparities as the unrectified camera sees them, in proportion to the inverse depth along its own axis."""
    rows, columns = disparity.shape
    coarse = np.dstack(np.meshgrid(*(np.arange(0, side + _STEP, _STEP, dtype="f4") for side in (columns, rows))))
    places = view.rectify(coarse.reshape(-1, 2)).reshape(coarse.shape)
    maps = cv2.warpAffine(places, np.eye(2, 3) * _STEP, (columns, rows)), None
    ahead = np.linalg.solve(view.projection @ view.rotation, np.eye(3))[2]
    along = ahead[0] * np.arange(columns) + ahead[1] * np.arange(rows)[:, None] + ahead[2]
    return cv2.remap((disparity / along).astype(np.float32), *maps, cv2.INTER_NEAREST, borderValue=np.nan)
