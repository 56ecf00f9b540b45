"""The pieces and openings by which one view is recognised in another."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View, color_gap
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, SURFACE_OF, Surface
from dollhouse.scene.detection import CLASS_OF

_PIECE, _PER_HIDDEN_METRE = 0.12, 0.25  # standard deviations of a centre, in metres
_KIN = 0.4  # the likeness of pieces of kindred classes


class Landmarks(NamedTuple):
    """A view's pieces and openings that show."""

    numbers: Array
    """Of the pieces among the scene's objects; -1 for an opening."""
    kinds: Array
    surfaces: Array
    centers: Array
    reaches: Array
    yaws: Array
    spreads: Array
    """Metres by which a centre may be off."""
    worths: Array
    """About 1 for a bed that surely is one."""
    colors: Array


@lru_cache(maxsize=32)
def landmarks(view: View) -> Landmarks:
    rows, layout = list[tuple[object, ...]](), view.scene.layout
    for number, item in enumerate(view.scene.objects):
        if item.visible:
            kind, longest = CLASS_OF.get(item.category, item.category), max(item.size[:2])
            spread = _PIECE + _PER_HIDDEN_METRE * longest * (1 - item.visible + (item.category == "rug"))
            worth = (item.score or 0.5) * min(0.2 + longest / 2.5, 1)
            facts = item.center, item.reach, item.yaw, spread, worth, view.piece_colors[number]
            rows.append((number, kind, SURFACE_OF[item.category], *facts))
    for opening in layout.openings:
        ends = np.array([(*opening.start, opening.bottom), (*opening.end, opening.top)])
        shape = ends.mean(axis=0), np.ptp(ends, axis=0) / 2, layout.wall_of(opening).yaw
        rows.append((-1, opening.kind, Surface.WALL, *shape, 2 * _PIECE, opening.score / 2, np.full(3, np.nan)))
    columns = [np.array(column) for column in zip(*rows, strict=True)] or [np.empty(0, int)] * len(Landmarks._fields)
    found = Landmarks(*columns)
    return found._replace(**{name: getattr(found, name).reshape(-1, 3) for name in ("centers", "reaches", "colors")})


def likeness(first: Landmarks, second: Landmarks) -> Array:
    """(N, M) from 0 to 1, by all but their places."""
    kindred = ARE_KIN[first.surfaces[:, None], second.surfaces] * (second.surfaces >= Surface.BED)
    same_kind = np.maximum(first.kinds[:, None] == second.kinds, _KIN * kindred)
    return same_kind * (1 - 0.6 * np.nan_to_num(color_gap(first.colors[:, None], second.colors), nan=0.3))


def agreement(first: Landmarks, second: Landmarks, centers: Array, quarters: Array) -> Array:
    """(H, N, M) from 0 to 1, for H poses that take the second's centres to (H, M, 3) by (H,) quarter turns."""
    reaches = np.where((quarters % 2)[:, None, None], second.reaches[:, [1, 0, 2]], second.reaches)
    apart = np.square(first.centers[:, None] - centers[:, None]).sum(axis=3)
    apart += np.square(first.reaches[:, None] - reaches[:, None]).sum(axis=3) / 2
    near = 1 / (1 + apart / (4 * (first.spreads[:, None] ** 2 + second.spreads**2))) ** 2
    facing = np.cos(first.yaws[:, None] - second.yaws - QUARTER * quarters[:, None, None])
    return likeness(first, second) * near * (0.85 + 0.15 * facing)


def paired(first: Landmarks, second: Landmarks, pose: Pose, least: float = 0.15) -> tuple[Array, Array, Array]:
    """The numbers of the landmarks that agree best with each other, and how well."""
    (table,) = agreement(first, second, pose(second.centers)[None], np.array([pose.quarters]))
    best = (table >= table.max(axis=0, initial=least)) & (table >= table.max(axis=1, initial=least)[:, None])
    return *np.nonzero(best), table[best]
