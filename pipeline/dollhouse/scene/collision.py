"""Whether two upright boxes meet."""

from dollhouse.jit import inner_kernel
from dollhouse.scene import footprint

Box = tuple[float, float, float, float, float, float, float, float]
"""Centre x, y and z, the cosine and sine of the yaw, and the half width, depth and height."""

reach = inner_kernel(footprint.reach)
"""For use in kernels."""


@inner_kernel
def separation(a: Box, b: Box) -> float:
    """The widest gap along any of the boxes' axes, in metres: negative by how far they pass into each other."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    cos, sin = abs(a[3] * b[3] + a[4] * b[4]), abs(a[3] * b[4] - a[4] * b[3])
    return max(
        abs(b[2] - a[2]) - a[7] - b[7],
        abs(dx * a[3] + dy * a[4]) - a[5] - cos * b[5] - sin * b[6],
        abs(dy * a[3] - dx * a[4]) - a[6] - sin * b[5] - cos * b[6],
        abs(dx * b[3] + dy * b[4]) - b[5] - cos * a[5] - sin * a[6],
        abs(dy * b[3] - dx * b[4]) - b[6] - sin * a[5] - cos * a[6],
    )
