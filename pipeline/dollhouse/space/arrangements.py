"""How alike two rooms' arrangements are, from whatever places they were photographed (S 3.8).

One of the query's main pieces is laid on a like piece of the other room, in each quarter turn. Pieces and walls that
then coincide count for the pair; a piece that stands where the other photo shows none counts against it.
"""

import numpy as np

from dollhouse.jit import inner_kernel, kernel
from dollhouse.matching.table_features import ARE_KIN
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES, SURFACE_OF
from dollhouse.space.extents import Extents

SITE = np.dtype([("bounds", "f4", 4), ("eye", "f4", 2), ("left", "f4", 2), ("right", "f4", 2), ("count", "i4")])
"""A room's walls, NaN where unseen; its camera, and the sides of its view; and how many pieces it shows."""
ITEM = np.dtype([("category", "u1"), *((name, "i2") for name in ("x", "y", "wide", "deep", "high", "cos", "sin"))])
"""In centimetres, with the extents along the room's axes; the yaw's cosine and sine in hundredths."""

_SURFACES = [SURFACE_OF[category] for category in CATEGORIES]
_KINSHIP = (0.6 * ARE_KIN[_SURFACES][:, _SURFACES] + 0.4 * np.equal.outer(_SURFACES, _SURFACES)).astype(np.float32)
_ANCHORS = 2
_PLACE, _SIDE, _HEIGHT, _WALL = 45.0, 45.0, 25.0, 35.0  # centimetres at which agreement is halved
_WALL_WORTH, _MISSING = 0.35, 0.4  # against a piece's worth, which is about its longer side in metres


def described(extents: Extents) -> tuple[Array, Array]:
    """SITE records, and the ITEM records of the pieces in view: room by room, the largest first."""
    pieces, sites = extents.pieces, np.zeros(len(extents.rows), SITE)
    (shown,) = np.nonzero(pieces["visible"] > 0)
    shown = shown[np.lexsort((-(pieces["size"].prod(axis=1) * pieces["visible"])[shown], extents.owner[shown]))]
    sites["bounds"] = np.where(extents.seen, 100 * extents.known.swapaxes(1, 2).reshape(-1, 6), np.nan)[:, :4]
    sites["eye"], sites["count"] = 100 * extents.eye[:, :2], np.bincount(extents.owner[shown], minlength=len(sites))
    sites["left"], sites["right"] = extents.rays(np.array([[0, 0.5], [1, 0.5]]))[..., :2].swapaxes(0, 1)
    (x, y, _), (width, depth, height) = (100 * pieces[name][shown].T for name in ("center", "size"))
    cos, sin = np.cos(pieces["yaw"][shown]), np.sin(pieces["yaw"][shown])
    sides = np.abs(cos) * width + np.abs(sin) * depth, np.abs(sin) * width + np.abs(cos) * depth
    return sites, np.rec.fromarrays([pieces["category"][shown], x, y, *sides, height, 100 * cos, 100 * sin], ITEM).view(
        np.ndarray
    )


def similarities(site: Record, items: Array, sites: Array, all_items: Array) -> Array:
    """(N,) likeness of the query to each site: 1 for the same, 0 for nothing in common."""
    turns, turned_items = np.repeat(site, 4), np.tile(items, (4, 1))
    for turn in range(1, 4):
        old, new, before, after = turns[turn - 1], turns[turn], turned_items[turn - 1], turned_items[turn]
        new["bounds"] = old["bounds"][[3, 2, 0, 1]] * (-1, -1, 1, 1)
        for name in ("eye", "left", "right"):
            new[name] = old[name][::-1] * (-1, 1)
        for a, b, sign in (("x", "y", -1), ("cos", "sin", -1), ("wide", "deep", 1)):
            after[a], after[b] = sign * before[b], before[a]
    (own,) = _best_scores(turns, turned_items, turns[:1], items)
    return (_best_scores(turns, turned_items, sites, all_items) / own).clip(0, 1)


@inner_kernel
def _worth(item: Record) -> float:
    return 0.3 + 0.007 * min(max(item.wide, item.deep), 150)


@inner_kernel
def _in_view(site: Record, x: float, y: float) -> bool:
    x, y = x - site.eye[0], y - site.eye[1]
    return site.left[0] * y < site.left[1] * x and site.right[0] * y > site.right[1] * x and x * x + y * y > 150**2


@inner_kernel
def _score(query: Record, items: Array, site: Record, others: Array, first: int, dx: float, dy: float) -> float:
    score, paired = 0.0, 0
    for i in range(len(items)):
        item, best, partner = items[i], 0.1, -1
        for j in range(site.count):
            other = others[first + j]
            if _KINSHIP[item.category, other.category] > 0 and not paired >> j & 1:
                miss = ((item.x + dx - other.x) ** 2 + (item.y + dy - other.y) ** 2) / _PLACE**2
                miss += ((item.wide - other.wide) ** 2 + (item.deep - other.deep) ** 2) / _SIDE**2
                miss += (item.high - other.high) ** 2 / _HEIGHT**2
                facing = 0.85 + 0.15e-4 * (item.cos * other.cos + item.sin * other.sin)
                agreement = _KINSHIP[item.category, other.category] * facing / (1 + miss)
                best, partner = (agreement, j) if agreement > best else (best, partner)
        if partner >= 0:
            score, paired = score + best * _worth(item), paired | 1 << partner
        elif _in_view(site, item.x + dx, item.y + dy):
            score -= _MISSING * _worth(item)
    for j in range(site.count):
        if not paired >> j & 1 and _in_view(query, others[first + j].x - dx, others[first + j].y - dy):
            score -= _MISSING * _worth(others[first + j])
    for wall in range(4):
        gap = query.bounds[wall] + (dx if wall < 2 else dy) - site.bounds[wall]
        if not np.isnan(gap):
            score += _WALL_WORTH * (1.5 / (1 + (gap / _WALL) ** 2) - 0.5)
    return score


@kernel
def _best_scores(turns: Array, items: Array, sites: Array, others: Array) -> Array:
    scores, first = np.zeros(len(sites), np.float32), 0
    for room in range(len(sites)):
        for anchor in range(min(_ANCHORS, items.shape[1])):
            for j in range(first, first + min(sites[room].count, 2 * _ANCHORS)):
                other = others[j]
                for turn in range(4 if _KINSHIP[items[0, anchor].category, other.category] > 0 else 0):
                    item = items[turn, anchor]
                    if abs(item.wide - other.wide) + abs(item.deep - other.deep) < 2.5 * _SIDE:
                        dx, dy = other.x - item.x, other.y - item.y
                        scores[room] = max(
                            scores[room], _score(turns[turn], items[turn], sites[room], others, first, dx, dy)
                        )
        first += sites[room].count
    return scores
