"""What refinement knows about a catalog's pieces."""

from typing import NamedTuple

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.matching.table_features import ARE_KIN
from dollhouse.render.records import Proxies, Triangles
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import SURFACE_OF, Surface

ON_FLOOR, ON_TOP, ON_WALL = range(3)

TRAITS = np.dtype(
    [
        ("mount", "i4"),
        ("surface", "i4"),
        ("carries", "i4"),  # whether things may stand on it
        ("at_wall", "f4"),
        ("square", "f4"),
    ]
)

_CARRIERS = {"table", "coffee_table", "side_table", "desk", "nightstand", "dresser", "cabinet", "counter", "tv_stand"}
_SIMILAR = 24
_LOTS = 512


class Stock(NamedTuple):
    """A catalog as the refinement kernels read it."""

    proxies: Proxies
    triangles: Triangles
    categories: Array
    traits: Array  # (assets,) TRAITS
    relations: Array
    similar: Array  # (assets, N): pieces that could be taken for this one, the nearest in size first
    lots: Array  # (surfaces, N): pieces to draw from for a cell of that class, or -1


def take_stock(catalog: Catalog, habits: Cooccurrence) -> Stock:
    """Gather the tables."""
    assets = catalog.assets
    traits = np.zeros(len(assets), TRAITS)
    traits["mount"] = [("floor", "top", "wall").index(asset.mount) for asset in assets]
    traits["surface"] = surfaces = np.array([SURFACE_OF[asset.category] for asset in assets])
    traits["carries"] = [asset.category in _CARRIERS and asset.mount == "floor" for asset in assets]
    traits["at_wall"], traits["square"] = habits.at_wall, habits.square

    sizes = np.log(catalog.proxies.halves + 0.1)
    alike = (ARE_KIN[surfaces][:, surfaces] > 0) & (traits["mount"][:, None] == traits["mount"])
    distance = np.abs(sizes[:, None] - sizes).sum(axis=-1) + 0.15 * (surfaces[:, None] != surfaces)
    order = np.argsort(np.where(alike, distance, np.inf), axis=1, kind="stable")
    similar = np.array(
        [np.resize(row[: np.count_nonzero(ok)], _SIMILAR + 1)[1:] for row, ok in zip(order, alike, strict=True)]
    )

    lots = np.full((len(Surface), _LOTS), -1, np.int32)
    for surface in np.unique(surfaces):
        lots[surface] = np.resize(np.flatnonzero(surfaces == surface), _LOTS)
    return Stock(
        catalog.proxies, catalog.triangles, catalog.categories, traits, habits.relations, similar.astype(np.int32), lots
    )
