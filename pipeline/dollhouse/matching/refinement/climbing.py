"""Hill climbing on one piece at a time, over a base that holds all the others."""

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.draft import BEST, KINSHIP, TRIAL, Easel, lay_base, prior, remove, show
from dollhouse.matching.refinement.moves import chance, guess, mutate
from dollhouse.matching.refinement.physics import put_down, reseat
from dollhouse.matching.refinement.stock import Stock
from dollhouse.render.pixels import Record
from dollhouse.render.planes import DEPTH, VALUE
from dollhouse.render.records import MOST_PIECES
from dollhouse.scene.arrays import Array

_GUESSES = 60  # at a new piece, before the best of them is climbed
_HOPELESS = -0.01  # a best guess worth less than this is not climbed
_TRIED_RADIUS = 3  # cells around a failed seed that are not tried again


@shared_kernel
def _consider(stock: Stock, easel: Easel, draft: Record, without: int, best: float) -> float:
    """Make the trial piece the best one if it can stand and is worth more; return the best's worth."""
    trial = draft.pieces[TRIAL]
    if not put_down(stock, draft, trial, without):
        return best
    gain = show(stock, easel, draft.stage, trial, False)
    if gain + KINSHIP - easel.costs[trial.asset] <= best:  # no prior could make up for it
        return best
    worth = gain + prior(stock, easel, draft, trial, without)
    if worth > best:
        draft.pieces[BEST], draft.gains[BEST] = trial, gain
    return max(worth, best)


@shared_kernel
def _climb(stock: Stock, easel: Easel, draft: Record, without: int, best: float, steps: int, stride: float) -> float:
    for _ in range(steps):
        draft.pieces[TRIAL] = draft.pieces[BEST]
        mutate(stock, draft.stage, draft.pieces[TRIAL], stride)
        if chance() < 0.35:  # two changes at once get past a ridge, such as a swap that needs a shift
            mutate(stock, draft.stage, draft.pieces[TRIAL], stride)
        best = _consider(stock, easel, draft, without, best)
    return best


@shared_kernel
def improve_pieces(stock: Stock, easel: Easel, draft: Record, steps: int, stride: float) -> None:
    """Climb each piece in turn, and drop those that are not worth their place. Large pieces get more steps."""
    for i in range(draft.count - 1, -1, -1):
        lay_base(stock, easel, draft, i)
        draft.pieces[TRIAL] = draft.pieces[BEST] = draft.pieces[i]
        worth = _consider(stock, easel, draft, i, -np.inf)
        if worth == -np.inf or draft.gains[BEST] != 0:
            effort = min(0.4 + 2.5 * np.sqrt(abs(draft.gains[BEST])), 1.6)
            worth = _climb(stock, easel, draft, i, worth, int(steps * effort), stride)
        draft.pieces[i], draft.gains[i] = draft.pieces[BEST], draft.gains[BEST]
        if worth <= 0:
            remove(draft, i)
    reseat(stock, draft)


@inner_kernel
def _unexplained_cell(easel: Easel, attainable: Array) -> int:
    """A random cell, the likelier the further the base falls short of what a piece could earn there; or -1."""
    rows, columns = attainable.shape
    total = 0.0
    for second_pass in range(2):
        target, total = chance() * total, 0.0
        for row in range(rows):
            for column in range(columns):
                total += max(attainable[row, column] - easel.base[VALUE, row, column], 0) ** 2
                if second_pass and total > target:
                    return row * columns + column
    return -1


@shared_kernel
def add_pieces(
    stock: Stock, easel: Easel, draft: Record, attainable: Array, surfaces: Array, tries: int, steps: int
) -> None:
    """Try new pieces at badly explained cells. `surfaces` gives each cell's class; `attainable` is used up."""
    rows, columns = attainable.shape
    lay_base(stock, easel, draft, -1)
    for _ in range(tries):
        cell = _unexplained_cell(easel, attainable)
        if draft.count == MOST_PIECES or cell < 0:
            return
        row, column = divmod(cell, columns)
        depth, worth = easel.evidence[DEPTH, row, column] * draft.stage.depth_scale, -np.inf
        for _ in range(_GUESSES):
            guess(stock, draft.stage, draft.pieces[TRIAL], surfaces[row, column], column + 0.5, row + 0.5, depth)
            worth = _consider(stock, easel, draft, -1, worth)
        if worth > _HOPELESS and _climb(stock, easel, draft, -1, worth, steps, 0.4) > 0:
            draft.pieces[draft.count], draft.gains[draft.count] = draft.pieces[BEST], draft.gains[BEST]
            draft.count += 1
            show(stock, easel, draft.stage, draft.pieces[BEST], True)
        for near_row in range(max(row - _TRIED_RADIUS, 0), min(row + _TRIED_RADIUS + 1, rows)):
            for near_column in range(max(column - _TRIED_RADIUS, 0), min(column + _TRIED_RADIUS + 1, columns)):
                attainable[near_row, near_column] = -1
