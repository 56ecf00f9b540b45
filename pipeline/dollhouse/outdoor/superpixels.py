"""Felzenszwalb's superpixels, and means over them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import sparse
from skimage.segmentation import felzenszwalb

from dollhouse.scene.arrays import Array, size_of

_SCALE, _SMOOTHING, _SMALLEST = 30, 0.6, 24
_TILE = 28  # pixels: larger superpixels are cut, since they leak across faint borders


@dataclass(frozen=True, eq=False)
class Superpixels:
    """`labels` numbers each pixel's superpixel from 0."""

    labels: Array
    sizes: Array
    _averaging: sparse.csr_array

    @classmethod
    def of(cls, pixels: Array) -> Self:
        segments = felzenszwalb(pixels, _SCALE, _SMOOTHING, _SMALLEST)
        rows, columns = np.indices(segments.shape) // _TILE
        tiles = (rows * (columns.max() + 1) + columns) * (np.bincount(segments.ravel())[segments] > _TILE**2)
        _, labels, sizes = np.unique(segments * (tiles.max() + 1) + tiles, return_inverse=True, return_counts=True)
        weights = (1 / sizes[labels.ravel()]).astype(np.float32)
        return cls(labels, sizes, sparse.csr_array((weights, (labels.ravel(), np.arange(labels.size)))))

    def __len__(self) -> int:
        return len(self.sizes)

    def means(self, maps: Array) -> Array:
        """(superpixels, channels) from (rows, columns, channels) maps that span the picture, at any resolution."""
        if maps.shape[:2] != self.labels.shape:
            maps = cv2.resize(maps.astype(np.float32), size_of(self.labels))
        return self._averaging @ maps.reshape(self.labels.size, -1)
