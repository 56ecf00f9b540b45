"""The seven classes of outdoor surface."""

import numpy as np

from dollhouse.scene.arrays import Array

NAMES = ("ground", "sky", "left", "front", "right", "solid", "porous")
"""A left-facing plane's normal points to the left of the picture, as that of a wall on the right of a street does."""
GROUND, SKY, LEFT, FRONT, RIGHT, SOLID, POROUS = range(len(NAMES))
UNKNOWN = 255

FIVE, THREE = np.array([0, 1, 2, 2, 2, 3, 4]), np.array([0, 1, 2, 2, 2, 2, 2])
"""Each class's place among ground, sky, plane, solid and porous; and among ground, sky and vertical."""

_FRONTAL = np.sin(np.radians(35))


def facing(sideways: Array) -> Array:
    """The class of planes whose unit normals have these components towards the right of the picture."""
    return np.where(sideways < -_FRONTAL, LEFT, np.where(sideways > _FRONTAL, RIGHT, FRONT))
