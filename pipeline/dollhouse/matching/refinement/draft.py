"""A room under refinement, and what any piece in it is worth."""

from typing import NamedTuple

import numpy as np

from dollhouse.catalog.cooccurrence import kinship, wall_behind
from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.stock import ON_FLOOR, Stock
from dollhouse.render.boxes import draw_proxies
from dollhouse.render.pixels import Record, draw_room, settle
from dollhouse.render.records import MOST_PIECES, PIECE, VIEW
from dollhouse.render.triangles import draw_triangles
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface

DRAFT = np.dtype(
    [
        ("stage", VIEW),  # Numba reserves the attribute `view`
        ("pieces", PIECE, MOST_PIECES + 2),  # the last two are working space
        ("gains", "f4", MOST_PIECES + 2),  # what each piece's pixels added when it was last visited
        ("count", "i4"),
        ("open", "i4", 6),  # faces out of view: they stand far off, and are closed in afterwards
        ("first_height", "f4"),  # the camera height that the viewpoint proposed
        ("stiffness", "f4"),  # score lost per squared log ratio to that height
    ]
)
_BED = int(Surface.BED)
TRIAL, BEST = MOST_PIECES, MOST_PIECES + 1

# Priors, in units of the score, where a piece that explains a hundredth of the picture gains about 0.02.
_OFF_WALL = 0.02  # for a piece of a kind that always stands at a wall
_WALL_GAP = 0.25  # metres at which half of that is due
_ASKEW = 0.015  # for a piece of a kind that always stands square
_SECOND_BED = 0.02  # two beds can nearly always cover one bed's pixels a little better than one does
KINSHIP = 0.008  # for a piece in its usual place beside a visible one


class Easel(NamedTuple):
    """One tier's evidence and buffers. `base` holds the room with whichever pieces are not being moved."""

    evidence: Array
    base: Array
    layer: Array
    points: Array
    costs: Array  # (assets,) the price of one more such piece in this photo
    meshes: bool


@shared_kernel
def show(stock: Stock, easel: Easel, view: Record, piece: Record, keep: bool) -> float:
    """What a piece's pixels add to the base. Only the cells that it covers are drawn."""
    if easel.meshes:
        window = draw_triangles(stock.triangles, piece, view, easel.evidence, easel.layer, easel.points)
    else:
        window = draw_proxies(stock.proxies, piece, view, easel.evidence, easel.layer)
    return settle(easel.layer, window, easel.base, easel.evidence, view.depth_scale, keep)


@shared_kernel
def lay_base(stock: Stock, easel: Easel, draft: Record, without: int) -> float:
    """Draw the room and all pieces but one into the base; return their score."""
    score = draw_room(draft.stage, easel.evidence, easel.base)
    for i in range(draft.count):
        if i != without:
            score += show(stock, easel, draft.stage, draft.pieces[i], True)
    return score


@shared_kernel
def prior(stock: Stock, easel: Easel, draft: Record, piece: Record, without: int) -> float:
    """How plausible a piece's presence and place are, among all pieces but one."""
    traits, halves = stock.traits[piece.asset], stock.proxies.halves
    size = min(halves[piece.asset, 0] + halves[piece.asset, 1], 1.5)  # a bed is held to habit more than a stool
    skew = (2 * piece.cos * piece.sin) ** 2
    oddness = _ASKEW * traits.square**2 * skew / (skew + 0.03)
    if traits.mount == ON_FLOOR:
        wall, gap = wall_behind(halves, piece, draft.stage.bounds)
        apart = 0.4 if draft.open[wall] else gap**2 / (gap**2 + _WALL_GAP**2)
        oddness += _OFF_WALL * traits.at_wall**2 * apart
    company = 0.0
    for i in range(draft.count):
        if i != without and traits.surface == _BED == stock.traits[draft.pieces[i].asset].surface:
            oddness += _SECOND_BED
        if i != without and draft.gains[i] > 0:
            company = max(company, kinship(stock.relations, stock.categories, halves, draft.pieces[i], piece))
    return KINSHIP * company - size * oddness - easel.costs[piece.asset]


@inner_kernel
def remove(draft: Record, index: int) -> None:
    draft.count -= 1
    draft.pieces[index], draft.gains[index] = draft.pieces[draft.count], draft.gains[draft.count]
