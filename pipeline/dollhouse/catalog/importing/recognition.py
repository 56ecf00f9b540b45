"""Telling a piece's category and front from the labelled pieces that it resembles (S 2.4 and appendix B)."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import built_in_catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.catalog.likeness import Shape, Shapes, unlike_in_size
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES

# Limits on `Shapes.unlike`.
ALIKE = 0.62
"""A shape this near a labelled one is taken for furniture even against its name."""
POSSIBLE = 0.9
"""Within this, a shape with no telling name is."""
STRAINED = 1.4
"""Past this, it is not, even if its name says so."""

_LIKELY = 0.04  # misfit forgiven a stand-in for each factor e by which its kind is common
_SMALLER, _LARGER = (2.2, 0.05), (1.75, 0.15)  # factor and metres by which a side may pass the labelled pieces'
_CHILD = 1.5  # the factor instead, for the longer side of what must fit a body
_NEAREST = 2  # labelled pieces of a category whose distances are averaged
_SHAPED = {"bed", "sofa", "chair", "armchair", "toilet"}  # their fronts show in their height maps
_STATED = {True: 0.01, False: 0.08}  # by how much another front must fit better than the stated one: shaped, boxy


class Likeness(NamedTuple):
    """A shape's nearest labelled piece in one category."""

    category: str
    distance: float
    nearest: Asset
    turns: int
    """Quarter turns that bring the shape's front to -Y."""


class Labelled:
    """Pieces whose categories and fronts are known."""

    def __init__(self, assets: Sequence[Asset]) -> None:
        self.assets = list(assets)
        self.shapes = Shapes([Shape.of(asset.mesh) for asset in assets])
        categories = np.array([asset.category for asset in assets])
        self.members = {str(name): np.flatnonzero(categories == name) for name in np.unique(categories)}

    def _chosen(self, categories: Collection[str]) -> Array:
        return np.concatenate([self.members[name] for name in sorted(categories or self.members)])

    def likenesses(self, shape: Shape, turns: Sequence[int] = range(4)) -> dict[str, Likeness]:
        """By category, after the best of those quarter turns. The front stays unless another fits clearly better."""
        table = Shapes([shape.turned(count) for count in turns]).unlike(self.shapes)
        found = {}
        for category, members in self.members.items():
            distances = np.sort(table[:, members], axis=1)[:, :_NEAREST].mean(axis=1)
            best = int(np.argmin(distances + _STATED[category in _SHAPED] * np.not_equal(turns, 0)))
            nearest = self.assets[members[table[best, members].argmin()]]
            found[category] = Likeness(category, float(distances[best]), nearest, turns[best])
        return found

    def is_possible(self, size: Array, category: str) -> bool:
        """Whether a piece of that category can have that size, whichever side is its front."""
        sizes = np.r_[self.shapes.sizes[self.members[category]], [size]]
        sizes[:, :2].sort()
        least, most = (
            sizes[:-1].min(axis=0) / _SMALLER[0] - _SMALLER[1],
            sizes[:-1].max(axis=0) * _LARGER[0] + _LARGER[1],
        )
        if category in _SHAPED:
            least[1] = sizes[:-1, 1].min() / _CHILD
        return category == "other" or bool(((least < sizes[-1]) & (sizes[-1] < most)).all())

    def misfits(self, shape: Shape, scales: Array, categories: Collection[str] = ()) -> Array:
        """For each scale, the distance to the nearest piece of those categories, or of any."""
        turned = Shapes([shape.turned(turns) for turns in range(4)])
        chosen = self._chosen(categories)
        sizes = unlike_in_size((scales[:, None, None] * turned.sizes).reshape(-1, 3), self.shapes.sizes[chosen])
        return (sizes.reshape(len(scales), 4, -1) + turned.unlike_in_form(self.shapes)[:, chosen]).min(axis=(1, 2))

    def stand_in(self, size: Array, categories: Collection[str], odds: Array) -> tuple[Asset, float]:
        """The likely piece nearest in size, and how far off it is. For an unknown size, a category's middling one."""
        chosen = self._chosen(categories)
        size = np.median(self.shapes.sizes[chosen], axis=0) if np.isnan(size).any() else size
        (misses,) = unlike_in_size(size[None], self.shapes.sizes[chosen])
        best = (misses - _LIKELY * np.log(odds[chosen] + 0.01)).argmin()
        return self.assets[chosen[best]], float(misses[best])


@cache
def built_in() -> Labelled:
    return Labelled(built_in_catalog().assets)


@cache
def usual_counts(room_type: str) -> Array:
    """For each built-in piece, how many of its kind such a room has on average."""
    return Cooccurrence(built_in_catalog()).per_room[ROOM_TYPES.index(room_type)]
