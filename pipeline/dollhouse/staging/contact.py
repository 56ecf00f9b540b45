"""The dark seam where a piece meets the floor or a wall, which is too fine for the path tracer's coarse shadows."""

import numpy as np
from scipy.spatial import KDTree

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Placement

_SEAMS = ((0.45, 0.025), (0.25, 0.12))  # each one's share of the light, and the metres over which that falls to 1/e
_REACH = 0.4  # metres
_SPACING = 0.015  # metres between samples of a piece's surface
_MOST_SAMPLES = 30_000


def contact_light(points: Array, item: Placement) -> Array:
    """The share of their light that (..., 3) points keep beside a piece."""
    local, light = item.to_local(points), np.ones(points.shape[:-1], np.float32)
    near = (np.abs(local) < np.divide(item.size, 2) + _REACH).all(axis=-1)
    if item.category not in FLAT:
        distances = KDTree(_samples(item)).query(local[near], eps=0.3, distance_upper_bound=_REACH)[0].clip(max=_REACH)
        light[near] -= sum(share * (np.exp(-distances / reach) - np.exp(-_REACH / reach)) for share, reach in _SEAMS)
    return light


def _samples(item: Placement) -> Array:
    mesh, rng = item.mesh, np.random.default_rng(0)
    count = min(int(mesh.areas.sum() / _SPACING**2), _MOST_SAMPLES)
    corners = mesh.vertices[mesh.faces[rng.choice(len(mesh.faces), count, p=mesh.areas / mesh.areas.sum())]]
    return np.r_[mesh.vertices, np.einsum("nk,nkc->nc", rng.dirichlet(np.ones(3), count), corners)]
