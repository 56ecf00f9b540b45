"""Putting a scene's unnamed surfaces together into pieces: by what touches, then by what looks like furniture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import trimesh
from scipy import sparse

from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.shells import crossed
from dollhouse.catalog.likeness import Shape
from dollhouse.meshes.parts import Part
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z

_TOUCH = 0.025  # metres
_MOST_SAMPLES = 20_000  # on one surface
_CUTS = 8  # planes tried along each axis
_GAIN = 0.04  # by which a cut must make a piece more like furniture
_SMALL = 0.25  # metres: what is smaller every way is a prop


@dataclass(frozen=True, eq=False)
class Surface:
    """Connected faces of one part."""

    part: Part
    faces: Array

    @cached_property
    def corners(self) -> Array:
        return self.part.vertices[self.part.faces[self.faces]]

    @cached_property
    def bounds(self) -> Array:
        return np.array([self.corners.min(axis=(0, 1)), self.corners.max(axis=(0, 1))])

    def samples(self, spacing: float) -> Array:
        areas, rng = np.linalg.norm(crossed(self.corners), axis=1), np.random.default_rng(0)
        count = min(int(areas.sum() / spacing**2), _MOST_SAMPLES)
        chosen = np.searchsorted(areas.cumsum(), rng.random(count) * areas.sum()).clip(max=len(areas) - 1)
        inner = np.einsum("nc,nck->nk", rng.dirichlet((1, 1, 1), count), self.corners[chosen])
        return np.r_[self.corners.reshape(-1, 3), inner]


def _components(count: int, pairs: Array) -> Array:
    graph = sparse.coo_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def surfaces_of(part: Part, tolerance: float) -> list[Surface]:
    faces = trimesh.grouping.unique_rows(np.round(part.vertices / tolerance).astype(np.int64))[1][part.faces]
    labels = _components(faces.max() + 1, np.r_[faces[:, :2], faces[:, 1:]])[faces[:, 0]]
    return [Surface(part, chosen) for chosen in trimesh.grouping.group(labels)]


def corners_of(surfaces: Sequence[Surface]) -> Array:
    return np.concatenate([surface.corners for surface in surfaces])


def own_yaw(corners: Array) -> float:
    """The turn of the tightest rectangle around a piece, or 0 if that is hardly tighter than the square one."""
    points = corners.reshape(-1, 3)[:, :2]
    _, (width, depth), degrees = cv2.minAreaRect((points - points[0]).astype(np.float32))
    return float(np.radians(degrees)) if width * depth < 0.93 * np.ptp(points, axis=0).prod() else 0.0


def squared_shape(surfaces: Sequence[Surface]) -> Shape:
    corners = corners_of(surfaces)
    return Shape.of_triangles(corners @ turn_about_z(own_yaw(corners)))


def _touching(surfaces: Sequence[Surface], metres: float) -> list[list[Surface]]:
    """Two surfaces touch if they share a cell of either of two grids, half a cell apart."""
    samples = [surface.samples(_TOUCH / 2 / metres) * (metres / _TOUCH) for surface in surfaces]
    owners = np.repeat(np.arange(len(surfaces)), list(map(len, samples)))
    points = np.concatenate(samples)
    pairs = []
    for offset in (0.13, 0.63):
        first, cell = trimesh.grouping.unique_rows(np.floor(points + offset).astype(np.int64))
        pairs.append(np.c_[owners, owners[first][cell]])
    groups = trimesh.grouping.group(_components(len(surfaces), np.concatenate(pairs)))
    return [[surfaces[i] for i in group] for group in groups]


def pieces_among(surfaces: Sequence[Surface], metres: float) -> Iterator[list[Surface]]:
    """Groups of surfaces, without props."""
    for group in _touching(surfaces, metres) if surfaces else ():
        if np.ptp(corners_of(group), axis=(0, 1)).max() * metres > _SMALL:
            halves = _best_cut(group, metres)
            yield from (piece for half in halves for piece in pieces_among(half, metres)) if halves else [group]


def _best_cut(group: list[Surface], metres: float) -> list[list[Surface]]:
    """The two sides of a plane that passes through no surface, if the main one is liker to furniture than both."""

    def misfit(surfaces: list[Surface]) -> float:
        return float(built_in().misfits(squared_shape(surfaces), np.array([metres]))[0])

    bounds, slack = np.array([surface.bounds for surface in group]), _TOUCH / metres
    best, halves = misfit(group) - _GAIN, []
    for axis in range(3):
        low, high = bounds[..., axis].T
        planes = np.unique(np.round(high / slack)) * slack
        planes = planes[(planes > low.min() + _SMALL / metres) & (planes < high.max() - 4 * slack)]
        planes = planes[~((low < planes[:, None] - slack) & (high > planes[:, None] + slack)).any(axis=1)]
        for plane in planes[:: len(planes) // _CUTS + 1]:
            sides = [
                [s for s, top in zip(group, high, strict=True) if (top <= plane + slack) == side] for side in (1, 0)
            ]
            if all(sides):
                wide = axis < 2 and plane < (low.min() + high.max()) / 2
                if (cost := misfit(sides[int(wide)])) < best:
                    best, halves = cost, sides
    return halves
