"""From polygons, as most formats list them, to a part's triangles."""

from collections.abc import Mapping, Sequence
from typing import Any

import mapbox_earcut
import numpy as np

from dollhouse.meshes.parts import Node, Part
from dollhouse.scene.arrays import Array


def triangulated(points: Array, counts: Array, holes: Array | None = None) -> tuple[Array, Array]:
    """(F, 3) rows of `points`, which holds rings of `counts` corners end to end; and each triangle's ring.

    A ring that is marked in `holes` is cut out of the last unmarked one before it.
    """
    if (counts == 3).all() and holes is None:
        return np.arange(len(points)).reshape(-1, 3), np.arange(len(counts))
    holes = np.zeros(len(counts), bool) if holes is None else holes
    starts, ring_of = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(points)) - starts[ring_of]
    before, after = (points[starts[ring_of] + (place + step) % counts[ring_of]] - points for step in (-1, 1))
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, ring_of, np.cross(points - points[starts[ring_of]], after))
    is_dented = np.bincount(ring_of, (np.cross(after, before) * normals[ring_of]).sum(axis=1) < 0, len(counts)) > 0
    is_hard = (is_dented | np.r_[holes[1:], False]) & ~holes
    (tips,) = np.nonzero((place > 1) & ~(is_hard | holes)[ring_of])
    triangles = [np.c_[starts[ring_of[tips]], tips - 1, tips]]
    outer = np.r_[np.flatnonzero(~holes), len(counts)]
    for ring in np.flatnonzero(is_hard):
        ends = np.cumsum(counts[ring : outer[np.searchsorted(outer, ring) + 1]])
        triangles.append(starts[ring] + _ears(points[starts[ring] :][: ends[-1]], ends, normals[ring]))
    every = np.concatenate(triangles)
    return every, ring_of[every[:, 0]]


def _ears(points: Array, ends: Array, normal: Array) -> Array:
    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1), float)
    triangles = mapbox_earcut.triangulate_float64(flat, ends.astype(np.uint32)).reshape(-1, 3).astype(int)
    first, second, third = points[triangles.T]
    return triangles[:, ::-1] if np.cross(second - first, third - first).sum(axis=0) @ normal < 0 else triangles


def indexed_part(path: Sequence[Node], layers: Mapping[str, tuple[Array, Array]], material: Any) -> Part:
    """Each layer is a `Part` field's values, and their indices at the triangles' corners."""
    faces: Any = 0
    for values, index in layers.values():
        _, distinct, faces = np.unique(faces * len(values) + index.ravel(), return_index=True, return_inverse=True)
    arrays = {name: values[index.ravel()[distinct]] for name, (values, index) in layers.items()}
    return Part(tuple(path), faces=faces.reshape(-1, 3), material=material, **arrays)
