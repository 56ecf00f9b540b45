"""The detections that a room's pieces have to explain, and the pieces to try for them."""

from collections.abc import Sequence

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.cues.cues import Cues
from dollhouse.matching.refinement.tables import shares_of_kinds
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, Surface
from dollhouse.scene.detection import ACCESSORIES, CLASS_OF, CLASSES, SURFACES, areas, cells_in

TARGET = np.dtype(
    [
        ("kind", "i4"),
        ("score", "f4"),
        ("box", "f4", 4),
        ("facing", "f4", 2),
        ("depth", "f4"),  # of its visible side, in the units of the depth cue
        ("is_accessory", "?"),
    ]
)

BY_SURFACE = len(CLASSES)
"""In a table of options, the rows for each detected class are followed by those for each `Surface`."""

_OPTIONS = 64
_LEAST_SCORE = 0.2
_IS_ACCESSORY = np.isin(CLASSES, list(ACCESSORIES))
_LEAST_COUNT = 0.02  # per room, of a kind that the catalog's rooms never hold


class Options:
    """Which of a catalog's pieces could explain a detection, or a cell of some class."""

    def __init__(self, assets: Sequence[Asset]) -> None:
        kinds = np.array([CLASS_OF.get(asset.category, "") for asset in assets])
        usable = np.array([asset.mount != "none" for asset in assets])
        shows = np.array([np.isin(np.arange(len(Surface)), asset.proxy_surfaces) for asset in assets]).T
        shows[: Surface.BED] = False
        suits = np.r_[kinds == np.array(CLASSES)[:, None], shows & ~np.isin(kinds, list(ACCESSORIES))] & usable
        self._members, self._shares = [np.flatnonzero(row) for row in suits], shares_of_kinds(assets)
        self.stocked = suits.any(axis=1)

    def table(self, counts: Array) -> Array:
        """(classes + surfaces, N) assets, the commoner ones repeated, given how many of each kind a room has."""
        odds, table = np.sqrt(counts + _LEAST_COUNT) * self._shares, np.full((len(self._members), _OPTIONS), -1, "i4")
        steps = (np.arange(_OPTIONS) + 0.5) / _OPTIONS
        for row in np.flatnonzero(self.stocked):
            running = odds[self._members[row]].cumsum()
            table[row] = self._members[row][running.searchsorted(steps * running[-1])]
        return table


def targets_of(cues: Cues, detections: Array, options: Options) -> Array:
    """TARGET records in the order in which they are fitted: sure and large pieces choose their places first."""
    found = detections[options.stocked[detections["kind"]] & (detections["score"] > _LEAST_SCORE)]
    found = found[np.argsort(-(found["score"] ** 2) * areas(found["box"]) ** 0.25, kind="stable")]
    targets = np.zeros(len(found), TARGET)
    for name in ("kind", "score", "box", "facing"):
        targets[name] = found[name]
    targets["is_accessory"] = _IS_ACCESSORY[found["kind"]]
    targets["depth"] = [_depth(cues, kind, box) for kind, box in zip(found["kind"], found["box"], strict=True)]
    return targets


def _depth(cues: Cues, kind: int, box: Array) -> float:
    """Averaged over the cells of the box that show that class."""
    cells = cells_in(box, cues.depth.shape)
    weights = cues.classes[(ARE_KIN[SURFACES[kind]] > 0, *cells)].sum(axis=0) ** 2 + 1e-3
    return float(weights.sum() / (weights / cues.depth[cells]).sum())
