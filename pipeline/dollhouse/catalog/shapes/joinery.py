"""Putting a piece together from convex parts.

Parts are given with x from 0 to the width, y from 0 (the front) to the depth, and z from 0 to the height.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.mesh import Mesh

Span = tuple[float, float]

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def around(middle: float, length: float) -> Span:
    """The span of that length about a middle."""
    return middle - length / 2, middle + length / 2


def ends(length: float, thickness: float, inset: float = 0.0) -> tuple[Span, Span]:
    """A span of that thickness at either end of 0..length."""
    return (inset, inset + thickness), (length - inset - thickness, length - inset)


def divide(span: Span, count: int, gap: float = 0.0) -> list[Span]:
    """Equal parts of a span, each shortened by `gap`."""
    return [(a + gap / 2, b - gap / 2) for a, b in itertools.pairwise(np.linspace(*span, max(count, 1) + 1))]


@dataclass(frozen=True)
class _Part:
    points: Array
    color: tuple[int, ...]
    surface: Surface
    proxy: object


class Joinery:
    """Collects parts. Those that share a `proxy` key become one box of the coarse tier; others are detail."""

    def __init__(self, colors: Mapping[str, tuple[int, ...]], surface: Surface, rng: np.random.Generator) -> None:
        self.rng = rng
        self._colors = colors
        self._surface = surface
        self._parts: list[_Part] = []

    def solid(self, points: Array, material: str, proxy: object = None, surface: Surface | None = None) -> None:
        """Add the convex hull of (N, 3) points."""
        self._parts.append(_Part(points, self._colors[material], self._surface if surface is None else surface, proxy))

    def box(
        self,
        x: Span,
        y: Span,
        z: Span,
        material: str,
        proxy: object = None,
        *,
        soft: float = 0.0,
        lean: float = 0.0,
        surface: Surface | None = None,
    ) -> None:
        """Add a box with edges rounded by `soft` metres, whose top lies `lean` metres behind its bottom."""
        low, high = np.array([x, y, z]).T
        half = (high - low) / 2
        radius = min(soft, 0.9 * half.min())
        bulges = np.r_[np.eye(3), np.full((1, 3), 3**-0.5)] * radius if soft else np.zeros((1, 3))
        points = low + half + (_CORNERS[:, None] * (half - radius + bulges)).reshape(-1, 3)
        points[:, 1] += lean * (points[:, 2] - low[2]) / (2 * half[2])
        self.solid(points, material, proxy, surface)

    def turned(
        self, x: Span, y: Span, z: Span, material: str, proxy: object = None, *, taper: Span = (1, 1), sides: int = 16
    ) -> None:
        """Add an upright cylinder that fills the spans, its bottom and top scaled by `taper`."""
        angles = np.arange(sides) * 2 * np.pi / sides
        ring = np.c_[np.cos(angles) * np.ptp(x), np.sin(angles) * np.ptp(y)] / 2
        middle = np.mean([x, y], axis=1)
        rims = [np.c_[middle + ring * scale, np.full(sides, level)] for scale, level in zip(taper, z, strict=True)]
        self.solid(np.concatenate(rims), material, proxy)

    def legs(
        self,
        x: Span,
        y: Span,
        top: float,
        thickness: float,
        material: str,
        *,
        round_: bool = False,
        proxy: bool = False,
    ) -> None:
        """Add four legs from the floor, just inside the corners of a rectangle."""
        for a, b in itertools.product(ends(x[1] - x[0], thickness), ends(y[1] - y[0], thickness)):
            spans = (x[0] + a[0], x[0] + a[1]), (y[0] + b[0], y[0] + b[1]), (0.0, top)
            if round_:
                self.turned(*spans, material, spans if proxy else None, taper=(0.6, 1), sides=6)
            else:
                self.box(*spans, material, spans if proxy else None)

    def finish(self, mirrored: bool = False) -> tuple[Mesh, Array, Array]:
        """The centred mesh, its (K, 2, 3) proxy boxes as low and high corners, and their (K,) surface classes."""
        everything = np.concatenate([part.points for part in self._parts])
        middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
        clouds = [(part.points - middle) * (-1 if mirrored else 1, 1, 1) for part in self._parts]
        hulls = [_outward_faces(cloud) for cloud in clouds]
        firsts = np.cumsum([0] + [len(cloud) for cloud in clouds[:-1]])
        counts = [len(faces) for faces in hulls]
        mesh = Mesh(
            vertices=np.concatenate(clouds).round(4).astype(np.float32),
            faces=np.concatenate([faces + first for faces, first in zip(hulls, firsts, strict=True)]).astype(np.int32),
            colors=np.repeat([part.color for part in self._parts], counts, axis=0).astype(np.uint8),
            surfaces=np.repeat([part.surface for part in self._parts], counts).astype(np.uint8),
        )
        groups: dict[tuple[object, Surface], list[Array]] = {}
        for part, cloud in zip(self._parts, clouds, strict=True):
            if part.proxy is not None:
                groups.setdefault((part.proxy, part.surface), []).append(cloud)
        boxes = np.array([_stand_in(np.concatenate(group)) for group in groups.values()], np.float32)
        return mesh, boxes, np.array([surface for _, surface in groups], np.uint8)


def _outward_faces(points: Array) -> Array:
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].transpose(1, 0, 2)
    inward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) < 0
    return np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)


def _stand_in(points: Array) -> Array:
    """The bounding box, narrowed so that a round or leaning part does not look bigger than it is."""
    low, high = points.min(axis=0), points.max(axis=0)
    filled = ConvexHull(points).volume / np.prod(high - low)
    margin = (high - low) * (1 - filled**0.35) / 2 * (1, 1, 0)
    return np.array([low + margin, high - margin]).round(4)
