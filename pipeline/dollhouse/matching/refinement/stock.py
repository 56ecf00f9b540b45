"""What refinement knows about a catalog's pieces."""

from typing import NamedTuple, get_args

import numpy as np
from scipy.spatial import KDTree

from dollhouse.catalog.assets import Mount
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.render.records import Proxies, Triangles
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, CARRIERS, SURFACE_OF, Surface

ON_FLOOR, ON_TOP, ON_WALL, UNPLACED = range(4)

TRAITS = np.dtype(
    [
        ("mount", "i4"),
        ("surface", "i4"),
        ("carries", "i4"),  # whether things may stand on it
        ("at_wall", "f4"),
        ("square", "f4"),
    ]
)

_SIMILAR = 24
_OTHER_CLASS = 0.15  # counts as this much difference in log size
_LOTS = 2048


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
    traits["mount"] = [get_args(Mount).index(asset.mount) for asset in assets]
    traits["surface"] = surfaces = np.array([SURFACE_OF[asset.category] for asset in assets])
    traits["carries"] = [asset.category in CARRIERS and asset.mount == "floor" for asset in assets]
    traits["at_wall"], traits["square"] = habits.at_wall, habits.square

    similar = np.zeros((len(assets), _SIMILAR), np.int32)
    lots = np.full((len(Surface), _LOTS), -1, np.int32)
    places = np.c_[np.log(catalog.proxies.halves + 0.1), _OTHER_CLASS / 2 * np.eye(len(Surface))[surfaces]]
    for surface, mount in np.unique(np.c_[surfaces, traits["mount"]], axis=0):
        (alike,) = np.nonzero(ARE_KIN[surface, surfaces] * (traits["mount"] == mount))
        members = alike[surfaces[alike] == surface]
        nearest = KDTree(places[alike]).query(places[members], np.arange(1, _SIMILAR + 1) % len(alike) + 1, p=1)[1]
        similar[members] = alike[nearest]
    for surface in np.unique(surfaces[usable := traits["mount"] != UNPLACED]):
        (members,) = np.nonzero(usable & (surfaces == surface))
        lots[surface] = members[np.arange(_LOTS) * len(members) // _LOTS]
    return Stock(catalog.proxies, catalog.triangles, catalog.categories, traits, habits.relations, similar, lots)
