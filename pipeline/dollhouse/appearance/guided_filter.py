"""Smoothing a coarse map so that its edges become the photo's (He, Sun and Tang 2010, in its fast form)."""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, size_of

STEP = 4
"""Fine pixels to the side of a coarse cell."""

_CELLS = 160 * 120
_RADIUS = 3  # cells
_FLAT = 0.015**2  # the variance of colours, which run from 0 to 1, under which a patch has no edge


class GuidedFilter:
    """`pixels` is the photo on the fine grid; `size` gives the columns and rows of the coarse one."""

    def __init__(self, photo: Array) -> None:
        columns, rows = np.ceil(np.multiply(size_of(photo), np.sqrt(_CELLS / np.prod(size_of(photo))))).astype(int)
        self.size = int(columns), int(rows)
        self.pixels = cv2.resize(photo, (STEP * columns, STEP * rows), interpolation=cv2.INTER_AREA)
        self._fine = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2RGBA) / np.float32(255)  # alpha serves as a constant
        self._coarse = cv2.resize(self._fine, self.size, interpolation=cv2.INTER_AREA)[..., :3]
        self._mean = _box(self._coarse)
        a, b, c = (
            _box(self._coarse * self._coarse[..., [i]])
            - self._mean * self._mean[..., [i]]
            + _FLAT * np.eye(3, 3, 0, "f4")[i]
            for i in range(3)
        )
        cofactors = np.stack([np.cross(b, c), np.cross(c, a), np.cross(a, b)], axis=2)
        self._inverse = cofactors / (a * cofactors[:, :, 0]).sum(axis=2)[..., None, None]

    def __call__(self, values: Array) -> tuple[tuple[slice, slice], Array]:
        """For a coarse map: the window of the fine grid outside which the result is 0, and the result in it."""
        left, top, wide, high = cv2.boundingRect((values > 0.02).view(np.uint8))
        spans = [(max(low - _RADIUS, 0), low + side + _RADIUS) for low, side in ((top, high), (left, wide))]
        cells = slice(*spans[0]), slice(*spans[1])
        window = slice(*np.multiply(spans[0], STEP)), slice(*np.multiply(spans[1], STEP))
        own, mean = values[cells].astype(np.float32), self._mean[cells]
        level = _box(own)
        covariance = _box(self._coarse[cells] * own[..., None]) - mean * level[..., None]
        slopes = np.einsum("rcij,rcj->rci", self._inverse[cells], covariance)
        model = _box(np.dstack([slopes, level - (slopes * mean).sum(axis=2)]))
        terms = cv2.multiply(cv2.resize(model, None, fx=STEP, fy=STEP), self._fine[window])
        return window, cv2.transform(terms, np.ones((1, 4)))

    def whole(self, values: Array) -> Array:
        """The result on all of the fine grid."""
        result = np.zeros(self.pixels.shape[:2], np.float32)
        window, part = self(values)
        result[window] = part
        return result


def _box(image: Array) -> Array:
    return cv2.blur(image, (2 * _RADIUS + 1,) * 2)
