"""Rooms' sizes with their 90% intervals, for many rows of results at once."""

from typing import NamedTuple, Self

import numpy as np

from dollhouse.analysis.extents import Extents
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.stated import RANGES

# Half-widths in logarithms. Beside the scale's, each side has that of finding its walls and its lens.
_OLD_SCALE = 0.25  # for a row without a `scale_interval`
_WIDTH, _LENGTH, _HEIGHT = 0.14, 0.2, 0.06
_FURNITURE = 0.5  # share by which the floor that the pieces cover may be off


class Measure(NamedTuple):
    """(N,) arrays. Where an unseen wall leaves the figure open, `estimate` and `high` are NaN."""

    estimate: Array
    low: Array
    high: Array

    @classmethod
    def around(cls, known: Array, half_width: Array, closed: Array) -> Self:
        """From how far each room is known to reach, and whether it ends there."""
        estimate = np.where(closed, known, np.nan)
        return cls(estimate, known * np.exp(-half_width), estimate * np.exp(half_width))

    def unless(self, stated: Array) -> Self:
        """Exact where a size is stated, which is where it is not NaN."""
        return type(self)(*np.where(np.isnan(stated), self, stated))


class Measurements(NamedTuple):
    """Metres along x, y and z, and square metres of floor."""

    width: Measure
    length: Measure
    height: Measure
    area: Measure
    free_area: Measure

    @classmethod
    def of(cls, extents: Extents, furnished: bool = True) -> Self:
        """If no furniture was looked for, any of the floor may be taken."""
        scale = np.nan_to_num(np.log(extents.scale_interval[:, 1]), nan=_OLD_SCALE)
        (wide, long, high), (both_sides, both_ends, _) = (
            np.ptp(extents.known, axis=1).T,
            extents.ends_seen.all(axis=1).T,
        )
        height = Measure.around(high, np.hypot(scale, _HEIGHT), extents.ends_seen[:, 1, 2])
        lowest = np.fmin(RANGES["ceiling_height"][0], height.estimate)
        area_doubt = np.hypot(2 * scale, np.hypot(_WIDTH, _LENGTH))
        area = Measure.around(extents.area, area_doubt, extents.all_walls_seen)
        return cls(
            Measure.around(wide, np.hypot(scale, _WIDTH), both_sides).unless(extents.stated("room_width")),
            Measure.around(long, np.hypot(scale, _LENGTH), both_ends),
            height._replace(low=np.maximum(height.low, lowest)).unless(extents.stated("ceiling_height")),
            area,
            _free(area, 1 - extents.free_area / extents.area.clip(1e-9), furnished),
        )

    @classmethod
    def of_scene(cls, scene: Scene) -> Self:
        return cls.of(Extents.of_scene(scene))


def _free(area: Measure, covered: Array, furnished: bool) -> Measure:
    if not furnished:
        return Measure(area.estimate * np.nan, 0 * area.low, area.high)
    shares = (1 - covered * factor for factor in (1, 1 + _FURNITURE, 1 - _FURNITURE))
    return Measure(*(whole * share.clip(0) for whole, share in zip(area, shares, strict=True)))
