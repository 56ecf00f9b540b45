"""Type aliases for arrays. Shapes, units and frames are given where they are used."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Vector = tuple[float, float, float]
type Point = tuple[float, float]


def sampled(maps: Array, u: Array, v: Array) -> Array:
    """(..., rows, columns) maps at places given as shares of their sides, and clamped to them."""
    rows, columns = maps.shape[-2:]
    return maps[..., (v * rows).clip(0, rows - 1).astype(int), (u * columns).clip(0, columns - 1).astype(int)]


def vector(values: Any) -> Vector:
    """Three numbers as plain floats."""
    x, y, z = map(float, values)
    return x, y, z


def point(values: Any) -> Point:
    """The first two of some numbers as plain floats."""
    return float(values[0]), float(values[1])


def size_of(image: Array) -> tuple[int, int]:
    """The columns and rows of a (rows, columns, ...) image, in the order that OpenCV and the renderers take."""
    return image.shape[1], image.shape[0]
