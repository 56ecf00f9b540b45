"""A photo's SIFT features, and their matches in another."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, size_of

_AREA = 400 * 300  # pixels: SIFT doubles them, and takes most of a merge's time
_MOST = 500
_CONTRAST = 0.015  # far below OpenCV's own, since walls and bedding are plain
_RATIO = 0.88  # of the distances to the nearest and the second nearest descriptor
_LENGTH = 128
_STILL = 0.03  # share of the picture's sides
_CELLS, _WHOLE_PICTURE = 6, 12  # along each side; and so many with still features mean that the camera stood still


class Keypoints(NamedTuple):
    """Their places, as (N, 2) shares of the picture's sides, and their (N, 128) descriptors of length one."""

    places: Array
    descriptors: Array

    @classmethod
    def of(cls, pixels: Array | None) -> Self:
        """As RootSIFT. Without pixels there are none."""
        if pixels is not None:
            factor = min(np.sqrt(_AREA / np.prod(size_of(pixels))), 1)
            grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None, None, factor, factor, cv2.INTER_AREA)
            found, descriptors = cv2.SIFT.create(_MOST, contrastThreshold=_CONTRAST).detectAndCompute(grey, None)
            if len(found) > 1:
                roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
                return cls((cv2.KeyPoint.convert(found) + 0.5) / size_of(grey), roots)
        return cls(np.empty((0, 2)), np.empty((0, _LENGTH), np.float32))

    def matches(self, other: Self) -> tuple[Array, Array]:
        """The numbers, here and there, of features that are clearly each other's nearest, but for a watermark's."""
        cosines = self.descriptors @ other.descriptors.T
        if not cosines.size:
            return np.empty(0, int), np.empty(0, int)
        own, nearest = np.arange(len(cosines)), cosines.argmax(axis=1)
        best, is_mutual = cosines[own, nearest], cosines[own, nearest] >= cosines.max(axis=0)[nearest]
        cosines[own, nearest] = -1
        kept = is_mutual & (1 - best < _RATIO**2 * (1 - cosines.max(axis=1)))
        distinct = np.unique(self.places[kept], axis=0, return_index=True)[1]
        own, nearest = own[kept][distinct], nearest[kept][distinct]
        of_the_room = ~_stamped(self.places[own], other.places[nearest])
        return own[of_the_room], nearest[of_the_room]


def _stamped(here: Array, there: Array) -> Array:
    """Which matches are of an agency's logo: they stay where they are, while most of the picture does not."""
    still = (np.abs(here - there) < _STILL).all(axis=1)
    cells = np.unique((here[still] * _CELLS).astype(int) @ (1, _CELLS))
    return still & (len(cells) < _WHOLE_PICTURE)
