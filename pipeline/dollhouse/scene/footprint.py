"""The floor that an upright box covers when it is turned about Z."""

from typing import Any

import numpy as np

from dollhouse.scene.arrays import Array

_SIGNS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def reach(cos: Any, sin: Any, half_width: Any, half_depth: Any) -> tuple[Any, Any]:
    """How far it extends from its middle along x and along y. For numbers or arrays, and compiled in `collision`."""
    return abs(cos) * half_width + abs(sin) * half_depth, abs(sin) * half_width + abs(cos) * half_depth


def turned(cos: Any, sin: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """An offset in its own frame as one in the world; with `-sin`, the reverse."""
    return cos * x - sin * y, sin * x + cos * y


def box_corners(center: Any, size: Any, yaw: float) -> Array:
    """(8, 3): the underside's corners, counter-clockwise from above, and then the top's."""
    x, y = turned(np.cos(yaw), np.sin(yaw), *(_SIGNS * size[:2]).T / 2)
    return np.c_[np.tile(x, 2), np.tile(y, 2), np.repeat([-0.5, 0.5], 4) * size[2]] + center
