"""What readers give: parts with materials, and what a file says about them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from dollhouse.errors import UnusableModelError
from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout, Opening, OpeningKind
from dollhouse.scene.product import Product

MOST_TRIANGLES, MOST_NODES = 10_000_000, 200_000
"""In one file, with every instance counted."""

FROM_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0.0]])
FROM_X_UP = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0.0]])


class Node(NamedTuple):
    """A group in a file's hierarchy."""

    key: object
    name: str


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material."""

    path: tuple[Node, ...]
    """The groups that hold it, the outermost first."""
    vertices: Array
    faces: Array
    material: Any = None
    """A trimesh `PBRMaterial`."""
    normals: Array | None = None
    uv: Array | None = None
    colors: Array | None = None
    """(V, 4) uint8, linear, as glTF has them."""

    @property
    def corners(self) -> Array:
        return self.vertices[self.faces]

    def moved(self, matrix: Array, shift: Any = 0.0) -> Self:
        """After a (3, 3) map, which may stretch or mirror, and then a shift."""
        normals = None if self.normals is None else self.normals @ np.linalg.pinv(matrix)
        faces = self.faces[:, ::-1] if np.linalg.det(matrix) < 0 else self.faces
        return replace(self, vertices=self.vertices @ matrix.T + shift, faces=faces, normals=normals)

    def only(self, chosen: Array) -> Self:
        """Those of its faces."""
        used, faces = np.unique(self.faces[chosen], return_inverse=True)
        held = {name: getattr(self, name) for name in ("vertices", "normals", "uv", "colors")}
        return replace(self, faces=faces.reshape(-1, 3), **{k: v[used] for k, v in held.items() if v is not None})


def check_triangles(count: int) -> None:
    if count > MOST_TRIANGLES:
        raise UnusableModelError(f"It has over {MOST_TRIANGLES:,} triangles. Simplify or split it.")


def gathered(parts: Iterable[Part]) -> list[Part]:
    """A file's parts without stray vertices, checked, and refused as soon as they pass the limit."""
    kept, count = [], 0
    for part in parts:
        check_triangles(count := count + len(part.faces))
        if len(part.faces):
            kept.append(part.only(np.isfinite(part.vertices.sum(axis=1)[part.faces].sum(axis=1))))
    kept = [part for part in kept if len(part.faces)]
    if not kept or np.count_nonzero(np.ptp(bounds_of(kept), axis=0)) < 2:
        raise UnusableModelError("It holds no surfaces. Export it again, with its meshes.")
    return kept


def bounds_of(parts: Sequence[Part]) -> Array:
    """(2, 3) low and high corners."""
    ends = np.array([[part.vertices.min(axis=0), part.vertices.max(axis=0)] for part in parts], float)
    return np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])


def resized(parts: Sequence[Part], size: Any) -> list[Part]:
    """Stretched to that size, about the origin."""
    bounds = bounds_of(parts)
    factors = np.divide(size, np.ptp(bounds, axis=0).clip(1e-9))
    return [part.moved(np.diag(factors), -bounds.mean(axis=0) * factors) for part in parts]


@dataclass(frozen=True, eq=False)
class Geometry:
    """One piece or a whole scene, as a mesh file holds it: the file's Y is still Y."""

    parts: list[Part]
    up: str | None = None
    """"x", "y" or "z", where the format says."""
    metres: float | None = None
    """Per unit, where the file says."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One piece of furniture: Z up, in metres, and with its front at -Y as far as its file knows."""

    key: str
    """What plans call it; unique among all files."""
    name: str
    parts: list[Part]
    product: Product = Product()
    hint: str = ""
    """Further words about it, such as its shelf in a library."""
    elevation: float = 0.0
    front_known: bool = False
    notes: tuple[str, ...] = ()


class Spot(NamedTuple):
    """Where a piece stands in a plan. Without a piece of that key, a built-in one stands in."""

    key: str
    name: str
    center: Array
    size: Array
    yaw: float


class Hole(NamedTuple):
    """A door, window or passage, by (N, 3) points that span it. It may be in any of a home's walls."""

    kind: OpeningKind
    points: Array

    @classmethod
    def of(cls, opening: Opening) -> Self:
        return cls(opening.kind, np.array([(*opening.start, opening.bottom), (*opening.end, opening.top)]))


@dataclass(frozen=True, eq=False)
class Plan:
    """One room: its (N, 2) outline in metres, and what is in it."""

    name: str
    outline: Array
    spots: list[Spot]
    holes: Sequence[Hole] = ()
    height: float | None = None
    storey: str = ""

    @classmethod
    def of(cls, name: str, layout: Layout, spots: list[Spot]) -> Self:
        return cls(name, np.array(layout.outline), spots, list(map(Hole.of, layout.openings)), layout.height)


def outside_rooms(spots: Sequence[Spot], plans: Sequence[Plan], storey: str = "") -> list[str]:
    """A problem for the spots that none of the plans holds, if there are any."""
    held = {id(spot) for plan in plans for spot in plan.spots}
    names = tallied(spot.name or "a nameless thing" for spot in spots if id(spot) not in held)
    return [f"Standing in no room{storey and f' of {storey}'}: {names}."] if names else []


def tallied(names: Iterable[str]) -> str:
    """Such as "lamp, vase (3)"."""
    return ", ".join(name if count == 1 else f"{name} ({count})" for name, count in sorted(Counter(names).items()))


def rectangle(low: Any, high: Any) -> Array:
    """The outline between two corners."""
    return np.array([low[:2], (high[0], low[1]), high[:2], (low[0], high[1])], float)


@dataclass(eq=False)
class Contents:
    """All that was found in one file."""

    pieces: list[Piece] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
