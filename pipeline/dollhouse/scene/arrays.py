"""Type aliases for arrays. Shapes, units and frames are given where they are used."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = tuple[float, float, float]


def vector(values: Any) -> Vector:
    """Three numbers as plain floats."""
    x, y, z = map(float, values)
    return x, y, z
