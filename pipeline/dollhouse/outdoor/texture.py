"""The 48 filters of Leung and Malik (K figure 4.2)."""

from functools import lru_cache

import numpy as np
from scipy import fft

from dollhouse.scene.arrays import Array

_REACH = 24
_SCALES = np.sqrt(2) ** np.arange(4)


def filter_bank() -> Array:
    """(48, 49, 49): 18 edges and 18 bars, at 3 scales and 6 turns; 8 Laplacians of Gaussians; and 4 Gaussians."""
    y, x = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    edges, bars = [], []
    for scale in _SCALES[:3]:
        for angle in np.arange(6) * np.pi / 6:
            along = (np.cos(angle) * x + np.sin(angle) * y) / scale
            across = (np.cos(angle) * y - np.sin(angle) * x) / scale
            bell = np.exp(-(across**2 + (along / 3) ** 2) / 2)
            edges.append(across * bell)
            bars.append((across**2 - 1) * bell)
    radii = [(x**2 + y**2) / (2 * scale**2) for scale in (*_SCALES, *3 * _SCALES)]
    balanced = [
        kernel - kernel.mean() for kernel in (*edges, *bars, *((square - 1) * np.exp(-square) for square in radii))
    ]
    bank = np.array([*balanced, *(np.exp(-square) for square in radii[:4])])
    return (bank / np.abs(bank).sum(axis=(1, 2), keepdims=True)).astype(np.float32)


@lru_cache(maxsize=2)
def _spectra(shape: tuple[int, ...]) -> Array:
    return fft.rfft2(filter_bank(), shape)


def responses(grey: Array) -> Array:
    """(rows, columns, 48) magnitudes: signed responses would cancel over a superpixel."""
    padded = np.pad(grey.astype(np.float32), _REACH, mode="reflect")
    shape = tuple(fft.next_fast_len(side, real=True) for side in padded.shape)
    filtered = fft.irfft2(fft.rfft2(padded, shape) * _spectra(shape), shape)
    return np.abs(filtered[:, 2 * _REACH : padded.shape[0], 2 * _REACH : padded.shape[1]]).transpose(1, 2, 0)
