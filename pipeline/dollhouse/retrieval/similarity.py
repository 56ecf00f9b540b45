"""How alike two rooms' arrangements are, from whatever places they were photographed (S 3.8).

One of the query's main pieces is laid on a like piece of the other room, in each quarter turn. Pieces that then
coincide count for the pair. What the other photo contradicts counts against it: a piece where it shows none, or a wall
where it shows floor. Each photo has its own error of scale, so the best overlay is refitted with a scale.
"""

from typing import NamedTuple

import numpy as np

from dollhouse.analysis.extents import Extents
from dollhouse.jit import inner_kernel, kernel
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, CATEGORIES, SURFACE_OF, Surface
from dollhouse.scene.layout import SIDES

SITE = np.dtype(
    [("known", "f4", 4), ("seen", "u1", 4), *((name, "f4", 2) for name in ("eye", "left", "right")), ("count", "i4")]
)
"""How far a room is known to reach on its `SIDES`, which are seen, its camera and view, and how many pieces show."""
ITEM = np.dtype(
    [
        ("category", "u1"),
        ("visible", "u1"),
        *((name, "i2") for name in ("x", "y", "wide", "deep", "high", "cos", "sin")),
    ]
)
"""In centimetres, with the extents along the room's axes; `visible` and the yaw's cosine and sine in hundredths."""

_CENTIMETRES, _WHOLE = 100, 100  # in a metre; hundredths in one

_SURFACES = [SURFACE_OF[category] for category in CATEGORIES]
_NO_CLASS = np.less(_SURFACES, Surface.BED)  # a plant and a microwave share a class, but are not alike
_KINSHIP = (0.4 * ARE_KIN[_SURFACES][:, _SURFACES] + 0.6 * np.equal.outer(_SURFACES, _SURFACES)).astype(np.float32)
_KINSHIP[_NO_CLASS] = np.eye(len(CATEGORIES))[_NO_CLASS]
_AXIS, _OUTWARD = (0, 0, 1, 1), (-1, 1, -1, 1)  # of each of the `SIDES`
_ANCHORS, _ANCHOR_SIDES = 2, 112  # the largest pieces; centimetres by which their sides may differ from a partner's

# Fitted to rendered rooms seen twice. Weights are against a piece's worth, which is about 1 for a bed.
_PLACE, _SIDE, _HEIGHT, _WALL = 55.0, 110.0, 40.0, 25.0  # centimetres at which agreement is halved
_LEAST_WORTH, _WORTH_PER_CENTIMETRE, _LONGEST_COUNTED = 0.08, 0.007, 150  # by a piece's longer side
_FACING = 0.05  # share of the agreement that two pieces at right angles lose
_LEAST_AGREEMENT = 0.06  # of two pieces that count as one
_BEHIND_WALL = 10  # centimetres
_SAME_WALL, _WRONG_WALL = 0.05, 0.32
_HOPELESS = -0.75  # where walls alone cost this much, pieces are not compared
_MISSING, _WALLED_OFF = 0.4, 0.6  # shares of its worth, for a piece in the other's view and for one behind its wall
_WALL_PULL, _STIFFNESS = 12.0, 8e4  # in the refit: a wall's weight against a piece's, and the scale's pull to 1


class _Overlay(NamedTuple):
    """Takes the query's x and y to the other room's."""

    scale: float
    dx: float
    dy: float


def described(extents: Extents) -> tuple[Array, Array]:
    """SITE records, and the ITEM records of the pieces in view: room by room, the largest first."""
    pieces, sites = extents.pieces, np.zeros(len(extents.rows), SITE)
    (shown,) = np.nonzero((pieces["visible"] > 0) & ~extents.is_flat)
    shown = shown[np.lexsort((-(pieces["size"].prod(axis=1) * pieces["visible"])[shown], extents.owner[shown]))]
    sites["known"] = _CENTIMETRES * extents.known[..., :2].swapaxes(1, 2).reshape(-1, len(SIDES))
    sites["seen"] = extents.ends_seen[..., :2].swapaxes(1, 2).reshape(-1, len(SIDES))
    sites["eye"] = _CENTIMETRES * extents.eye[:, :2]
    sites["count"] = np.bincount(extents.owner[shown], minlength=len(sites))
    sites["left"], sites["right"] = extents.rays(np.array([[0, 0.5], [1, 0.5]]))[..., :2].swapaxes(0, 1)
    x, y, _ = _CENTIMETRES * pieces["center"][shown].T
    sides = 2 * _CENTIMETRES * pieces["reach"][shown].T
    facing = _WHOLE * np.cos(pieces["yaw"][shown]), _WHOLE * np.sin(pieces["yaw"][shown])
    columns = [pieces["category"][shown], _WHOLE * pieces["visible"][shown], x, y, *sides, *facing]
    return sites, np.rec.fromarrays(columns, ITEM).view(np.ndarray)


def similarities(site: Record, items: Array, sites: Array, all_items: Array) -> Array:
    """(N,) likeness of the query to each site: 1 for the same, 0 where no main piece has a partner."""
    turns, turned_items = np.repeat(site, 4), np.tile(items, (4, 1))
    for turn in range(1, 4):
        old, new, before, after = turns[turn - 1], turns[turn], turned_items[turn - 1], turned_items[turn]
        new["known"], new["seen"] = old["known"][[3, 2, 0, 1]] * (-1, -1, 1, 1), old["seen"][[3, 2, 0, 1]]
        for name in ("eye", "left", "right"):
            new[name] = old[name][::-1] * (-1, 1)
        for a, b, sign in (("x", "y", -1), ("cos", "sin", -1), ("wide", "deep", 1)):
            after[a], after[b] = sign * before[b], before[a]
    (own,) = _best_scores(turns, turned_items, turns[:1], items)
    shortfall = (1 - _best_scores(turns, turned_items, sites, all_items) / own).clip(0)
    return 1 / (1 + 2 * shortfall)


@inner_kernel
def _worth(item: Record) -> float:
    return _LEAST_WORTH + _WORTH_PER_CENTIMETRE * min(max(item.wide, item.deep), _LONGEST_COUNTED)


@inner_kernel
def _agreement(item: Record, other: Record, x: float, y: float, scale: float) -> float:
    miss = ((x - other.x) ** 2 + (y - other.y) ** 2) * _PLACE**-2
    miss += ((scale * item.wide - other.wide) ** 2 + (scale * item.deep - other.deep) ** 2) * _SIDE**-2
    miss += (scale * item.high - other.high) ** 2 * _HEIGHT**-2
    cosine = (item.cos * other.cos + item.sin * other.sin) / _WHOLE**2
    facing = 1 - _FACING * (1 - cosine)
    return _KINSHIP[item.category, other.category] * facing / (1 + miss)


@inner_kernel
def _beyond(site: Record, wall: int, coordinate: float) -> float:
    """By how much a coordinate across one of a site's sides lies outside it."""
    return (coordinate - site.known[wall]) * _OUTWARD[wall]


@inner_kernel
def _absence(item: Record, site: Record, x: float, y: float) -> float:
    """What it costs that a site has no partner for a piece at that place. A piece barely seen may not be there."""
    weight = _worth(item) * item.visible / _WHOLE
    for wall in range(4):
        if site.seen[wall] and _beyond(site, wall, (x, y)[_AXIS[wall]]) > _BEHIND_WALL:
            return _WALLED_OFF * weight
    x, y = x - site.eye[0], y - site.eye[1]
    in_view = site.left[0] * y < site.left[1] * x and site.right[0] * y > site.right[1] * x
    return _MISSING * weight if in_view else 0.0


@inner_kernel
def _note(sums: Array | None, axis: int, weight: float, ours: float, theirs: float) -> None:
    """Add a pair of coordinates to one axis's sums for least squares."""
    if sums is not None:
        moment = weight * ours
        for term, value in enumerate((weight, moment, weight * theirs, moment * ours, moment * theirs)):
            sums[axis, term] += value


@inner_kernel
def _refitted(sums: Array) -> _Overlay:
    spread = shared = _STIFFNESS
    for axis in range(2):
        spread += sums[axis, 3] - sums[axis, 1] ** 2 / sums[axis, 0]
        shared += sums[axis, 4] - sums[axis, 1] * sums[axis, 2] / sums[axis, 0]
    scale = shared / spread
    return _Overlay(
        scale, (sums[0, 2] - scale * sums[0, 1]) / sums[0, 0], (sums[1, 2] - scale * sums[1, 1]) / sums[1, 0]
    )


@inner_kernel
def _walls(query: Record, site: Record, overlay: _Overlay, sums: Array | None) -> float:
    (scale, dx, dy), score = overlay, 0.0
    for wall in range(4):
        outward = _beyond(site, wall, scale * query.known[wall] + (dx, dy)[_AXIS[wall]])
        agreement, both = _WALL**2 / (_WALL**2 + outward**2), site.seen[wall] * query.seen[wall]
        nearer_is_seen = site.seen[wall] if outward > 0 else query.seen[wall]  # so the other room cannot go on
        score += _SAME_WALL * agreement * both - _WRONG_WALL * (1 - agreement) * nearer_is_seen
        _note(sums, _AXIS[wall], _WALL_PULL * agreement * both, query.known[wall], site.known[wall])
    return score


@inner_kernel
def _pieces(query: Record, items: Array, site: Record, others: Array, overlay: _Overlay, sums: Array | None) -> float:
    (scale, dx, dy), score, paired = overlay, 0.0, 0
    for item in items:
        x, y, best, partner = scale * item.x + dx, scale * item.y + dy, _LEAST_AGREEMENT, -1
        for j in range(len(others)):
            if _KINSHIP[item.category, others[j].category] > 0 and not paired >> j & 1:
                agreement = _agreement(item, others[j], x, y, scale)
                best, partner = (agreement, j) if agreement > best else (best, partner)
        if partner < 0:
            score -= _absence(item, site, x, y)
            continue
        other, paired = others[partner], paired | 1 << partner
        score += best * _worth(item) * (1 + min(item.visible, other.visible) / _WHOLE) / 2
        _note(sums, 0, best, item.x, other.x)
        _note(sums, 1, best, item.y, other.y)
    for j in range(len(others)):
        if not paired >> j & 1:
            score -= _absence(others[j], query, (others[j].x - dx) / scale, (others[j].y - dy) / scale)
    return score


@inner_kernel
def _score(query: Record, items: Array, site: Record, others: Array, overlay: _Overlay, sums: Array | None) -> float:
    """Adds to `sums` what `_refitted` needs."""
    return _walls(query, site, overlay, sums) + _pieces(query, items, site, others, overlay, sums)


@inner_kernel
def _best_overlay(turns: Array, items: Array, site: Record, others: Array) -> tuple[int, _Overlay]:
    """The quarter turn, or -1, and the overlay that lays one of the query's main pieces best on a like one."""
    best, found = -np.inf, (-1, _Overlay(1.0, 0.0, 0.0))
    for anchor in range(min(_ANCHORS, items.shape[1])):
        for other in others[: 2 * _ANCHORS]:
            for turn in range(4 if _KINSHIP[items[0, anchor].category, other.category] > 0 else 0):
                item = items[turn, anchor]
                overlay = _Overlay(1.0, float(other.x - item.x), float(other.y - item.y))
                if abs(item.wide - other.wide) + abs(item.deep - other.deep) < _ANCHOR_SIDES:
                    score = _walls(turns[turn], site, overlay, None)
                    if score > _HOPELESS:
                        score += _pieces(turns[turn], items[turn], site, others, overlay, None)
                        best, found = (score, (turn, overlay)) if score > best else (best, found)
    return found


@kernel
def _best_scores(turns: Array, items: Array, sites: Array, all_items: Array) -> Array:
    scores, sums, first = np.full(len(sites), -np.inf, np.float32), np.empty((2, 5)), 0
    for room, site in enumerate(sites):
        others = all_items[first : first + site.count]
        turn, overlay = _best_overlay(turns, items, site, others)
        if turn >= 0:
            sums[:] = 1e-9
            _score(turns[turn], items[turn], site, others, overlay, sums)
            scores[room] = _score(turns[turn], items[turn], site, others, _refitted(sums), None)
        first += site.count
    return scores
