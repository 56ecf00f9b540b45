"""A room's three directions, from surface normals."""

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z

_SHARPNESS = (8, 16, 32)  # powers of the cosine: at the last, a normal 12 degrees off an axis counts half
_INERTIA = 0.02  # holds an axis that no surface faces


def level_rotation(up: Array) -> Array:
    """The (3, 3) world-to-camera rotation with that camera-frame up direction, and heading zero."""
    up = up / np.linalg.norm(up)
    right = np.array([1.0, 0.0, 0.0]) - up[0] * up
    right /= np.linalg.norm(right)
    return np.column_stack([right, np.cross(up, right), up])


def nearest_rotation(matrix: Array) -> Array:
    """The orthogonal matrix closest to a (3, 3) one."""
    u, _, vt = np.linalg.svd(matrix)
    return u @ vt


def canonical(axes: Array) -> Array:
    """The world-to-camera rotation with these three columns, ordered and signed so that Z is up and +Y ahead."""
    x, *rest, z = axes.T[np.argsort(np.abs(axes[1]))]
    x = max((x, *rest), key=lambda axis: abs(axis[0]))
    x, z = x * np.sign(x[0]), z * -np.sign(z[1])
    return nearest_rotation(np.column_stack([x, np.cross(z, x), z]))


def heading_from_normals(normals: Array, weights: Array) -> float:
    """A camera's heading, from (N, 3) normals in the level frame whose +Y it faces."""
    doubled = np.square(normals[:, 0] + 1j * normals[:, 1])
    return float(np.angle((weights * doubled * doubled).sum()) / 4)  # the fourth power folds four walls onto one


def axes_from_normals(normals: Array, weights: Array, up: Array) -> Array:
    """The canonical rotation whose axes agree best with (N, 3) camera-frame normals, starting from a guess of up."""
    rotation = level_rotation(up)
    rotation = rotation @ turn_about_z(heading_from_normals(normals @ rotation, weights))
    for power in _SHARPNESS:
        cosines = normals @ rotation
        pull = normals.T @ (weights[:, None] * cosines ** (power + 1))
        rotation = nearest_rotation(pull + _INERTIA * (weights.sum() + 1) * rotation)
    return canonical(rotation)
