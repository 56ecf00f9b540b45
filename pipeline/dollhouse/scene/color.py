"""Colours as sRGB from 0 to 255, and as linear light from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from dollhouse.scene.arrays import Array

type Color = tuple[int, ...]

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)


def to_linear(srgb: Array | Sequence[int]) -> Array:
    return _LINEAR[np.asarray(srgb)]


def to_srgb(linear: Array) -> Array:
    """As uint8."""
    return np.searchsorted((_LINEAR[1:] + _LINEAR[:-1]) / 2, linear).astype(np.uint8)


def color_of(linear: Array) -> Color:
    return tuple(to_srgb(linear).tolist())
