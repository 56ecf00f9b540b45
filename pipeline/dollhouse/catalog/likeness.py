"""How alike two pieces are: by voxel overlap (S 2.4), five height maps (S appendix B), and size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.scene.arrays import Array
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.voxels import enclosed, mark_surface

GRID = 24
"""Voxels along each side of a piece's own bounding box."""

_POOLED = 3  # overlap is taken on cells this much coarser, which forgives a shelf or a seat at another height
_OVERLAP, _HEIGHTS = 0.5, 1.0
_SIZE = np.array([0.6, 0.7, 1.1])  # per unit of log width, depth and height: heights follow the body, widths the room
_SLACK = 0.08  # metres added to each side, so that thin things are not told apart by their thickness
_ALTERNATIVES, _MOST_COMPARED = 3, 1000


@dataclass(frozen=True, eq=False)
class Shape:
    """A size, and the voxels of that box through which a surface passes."""

    size: Array
    cells: Array

    @classmethod
    def of_triangles(cls, corners: Array) -> Self:
        """From (F, 3, 3) corners."""
        points = corners.reshape(-1, 3).astype(float)
        low, size, cells = points.min(axis=0), np.ptp(points, axis=0), np.zeros((GRID,) * 3, bool)
        mark_surface((corners - low) * (GRID / size.clip(1e-9)), cells)
        return cls(size, cells)

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        return cls.of_triangles(mesh.vertices[mesh.faces])

    def turned(self, turns: int) -> Self:
        """After that many quarter turns counter-clockwise."""
        return type(self)(self.size[[1, 0, 2]] if turns % 2 else self.size, np.rot90(self.cells, turns))

    def solid(self) -> Array:
        """The filled share of each coarse cell."""
        return _pooled(enclosed(self.cells), _POOLED).ravel()

    def heights(self) -> Array:
        """How far a ray gets into the box from the four sides and from above, as shares of its length."""
        cells = self.cells
        views = cells, cells[::-1], cells.swapaxes(0, 1), cells.swapaxes(0, 1)[::-1], cells.T[::-1]
        return np.ravel([_pooled(~np.logical_or.accumulate(view), 2).mean(axis=0) for view in views])


def _pooled(cells: Array, step: int) -> Array:
    values = cells.astype(np.float32)
    for _ in range(3):
        values = np.moveaxis(np.sum([values[offset::step] for offset in range(step)], axis=0), 0, 2)
    return values / step**3


class Shapes:
    """Many shapes, ready to be compared."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.sizes = np.array([shape.size for shape in shapes])
        self._solids = np.array([shape.solid() for shape in shapes])
        self._heights = np.array([shape.heights() for shape in shapes])

    def unlike_in_form(self, others: Shapes) -> Array:
        """(these, others), whatever their sizes and proportions."""
        both, mine, theirs = _products(self._solids, others._solids)
        overlap = both / (mine + theirs - both)
        both, mine, theirs = _products(self._heights, others._heights)
        return _OVERLAP * (1 - overlap) + _HEIGHTS * np.sqrt(
            (mine + theirs - 2 * both).clip(0) / self._heights.shape[1]
        )

    def unlike(self, others: Shapes) -> Array:
        """(these, others): about 0.3 for two pieces of one family, and over 1 for things with nothing in common."""
        return self.unlike_in_form(others) + unlike_in_size(self.sizes, others.sizes)


def unlike_in_size(sizes: Array, others: Array) -> Array:
    """(N, M) from (N, 3) and (M, 3) widths, depths and heights."""
    both, mine, theirs = _products(_SIZE * np.log(sizes + _SLACK), _SIZE * np.log(others + _SLACK))
    return np.sqrt((mine + theirs - 2 * both).clip(0))


def _products(a: Array, b: Array) -> tuple[Array, Array, Array]:
    return a @ b.T, np.square(a).sum(axis=1)[:, None], np.square(b).sum(axis=1)


def with_alternatives(assets: Sequence[Asset]) -> list[Asset]:
    """The assets, each naming the most similar ones of its category."""
    named = {asset.id: asset for asset in assets}
    for category in {asset.category for asset in assets}:
        members = [asset for asset in assets if asset.category == category and asset.mount != "none"]
        for asset, nearest in _nearest(members):
            others = tuple(other.id for other in nearest if other is not asset)[:_ALTERNATIVES]
            named[asset.id] = replace(asset, product=replace(asset.product, alternatives=others))
    return list(named.values())


def _nearest(assets: list[Asset]) -> Iterator[tuple[Asset, list[Asset]]]:
    """Many are first halved by their most varied side, so that the work grows only with their number."""
    if len(assets) > _MOST_COMPARED:
        sides = _SIZE * np.log(np.array([asset.mesh.size for asset in assets]) + _SLACK)
        for half in np.array_split(np.argsort(sides[:, sides.std(axis=0).argmax()], kind="stable"), 2):
            yield from _nearest([assets[number] for number in half])
    elif assets:
        shapes = Shapes([Shape.of(asset.mesh) for asset in assets])
        for asset, row in zip(assets, shapes.unlike(shapes).round(4), strict=True):
            yield asset, [assets[i] for i in np.argsort(row, kind="stable")[: _ALTERNATIVES + 1]]
