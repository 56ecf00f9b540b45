"""What refinement knows about a catalog's pieces."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from dollhouse.catalog.assets import Asset, Mount
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.render.records import Proxies, Triangles
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CARRIERS, FLAT
from dollhouse.scene.detection import ACCESSORIES, CLASS_OF, WITH_A_FRONT

ON_FLOOR, ON_TOP, ON_WALL, ON_CEILING, _ = range(len(get_args(Mount)))

TRAITS = np.dtype(
    [
        ("mount", "i4"),
        ("carries", "?"),  # things may stand on it
        ("flat", "?"),
        ("has_front", "?"),
        ("is_round", "?"),  # its width and depth stretch together
        ("comes_in_sets", "?"),
        ("comes_alone", "?"),
        ("built_in", "?"),  # it is plumbed or fitted, so nobody has pushed it about
        ("at_wall", "f4"),
        ("square", "f4"),
        ("log_stretch", "f4"),  # the limit
        ("lowest", "f4"),  # metres from the floor to its underside, if it hangs
        ("detectable", "f4"),  # from 0 to 1: how surely the detector finds such a piece
    ]
)

_SETS = {"chair", "armchair", "stool", "nightstand", "side_table", "lamp"}
_ALONE = {"bed", "toilet", "bathtub", "shower", "stove", "refrigerator", "dishwasher", "fireplace"}
_BUILT_IN = {"toilet", "bathtub", "shower", "vanity", "stove", "refrigerator", "dishwasher", "fireplace", "counter"}
_ROUND = {"lamp", "plant", "stool"}
_LOWEST = {"curtain": 0.0, "mirror": 0.0, "picture": 0.1, "plant": 0.4, "tv": 0.5}
_LOWEST_ON_WALL, _LOWEST_FROM_CEILING = 0.9, 1.4
_HARD_TO_DETECT = {"counter": 0.0, "cabinet": 0.1, "shelf": 0.4, "dresser": 0.6, "vanity": 0.6, "bathtub": 0.6}
_AT_ONCE = 256  # pieces whose likes are sought
_SIMILAR = 16
_ALONG_STEM = np.linspace(-0.4, 0.4, 6)  # shares of the height
_DIRECTIONS = np.array([offset for offset in np.ndindex(3, 3, 3) if offset != (1, 1, 1)]) - 1.0


class AssetTables(NamedTuple):
    """A catalog as the refinement kernels read it."""

    proxies: Proxies
    triangles: Triangles
    categories: Array
    traits: Array  # (assets,) TRAITS
    relations: Array
    similar: Array  # (assets, N): pieces of the same class and mount, the nearest in size first
    extremes: Array  # (assets, N, 3): a mesh's outermost vertices, which fix its box in a picture

    @classmethod
    def of(cls, catalog: Catalog, habits: Cooccurrence) -> AssetTables:
        assets = catalog.assets
        traits = np.array([_traits(*each) for each in zip(assets, habits.at_wall, habits.square, strict=True)], TRAITS)
        extremes = np.array([_extremes(asset) for asset in assets])
        similar = _similar(assets, catalog.proxies.halves)
        return cls(catalog.proxies, catalog.triangles, catalog.categories, traits, habits.relations, similar, extremes)


def shares_of_kinds(assets: Sequence[Asset]) -> Array:
    """(assets,): one over the number of pieces of the same kind."""
    members = Counter(asset.kind for asset in assets)
    return np.array([1 / members[asset.kind] for asset in assets])


def _traits(asset: Asset, at_wall: float, square: float) -> tuple[float, ...]:
    category, kind = asset.category, CLASS_OF.get(asset.category)
    return (
        get_args(Mount).index(asset.mount),
        category in CARRIERS and asset.mount == "floor",
        category in FLAT,
        kind in WITH_A_FRONT or category == "counter",
        category in _ROUND,
        category in _SETS,
        category in _ALONE,
        category in _BUILT_IN,
        0.0 if kind in ACCESSORIES and category != "sink" else at_wall,
        1.0 if category in FLAT else square,
        np.log(asset.stretch),
        _LOWEST_FROM_CEILING if asset.mount == "ceiling" else _LOWEST.get(category, _LOWEST_ON_WALL),
        _HARD_TO_DETECT.get(category, 1.0),
    )


def _extremes(asset: Asset) -> Array:
    """A lamp's cord or pole is thinner than a cell, and often ends out of sight, so points along it count too."""
    mesh = asset.mesh
    outermost = mesh.vertices[(mesh.vertices / np.maximum(mesh.size, 1e-3) @ _DIRECTIONS.T).argmax(axis=0)]
    has_stem = asset.mount == "ceiling" or (asset.category == "lamp" and asset.mount != "wall")
    stem = np.outer(_ALONG_STEM, (0, 0, mesh.size[2])) if has_stem else outermost[: len(_ALONG_STEM)]
    return np.concatenate([outermost, stem], dtype=outermost.dtype)


def _similar(assets: Sequence[Asset], halves: Array) -> Array:
    groups = np.array([f"{CLASS_OF.get(asset.category, asset.category)} {asset.mount}" for asset in assets])
    similar, log_sizes = np.zeros((len(assets), _SIMILAR), np.int32), np.log(halves + 0.1)
    for group in np.unique(groups):
        (members,) = np.nonzero(groups == group)
        ranks = np.arange(1, _SIMILAR + 1) % len(members)
        for some in np.array_split(members, len(members) // _AT_ONCE + 1):
            distances = sum(np.abs(sides[some, None] - sides[members]) for sides in log_sizes.T)
            similar[some] = members[np.argsort(distances, axis=1)[:, ranks]]
    return similar
