"""Adding pieces to a draft: for detections, from a catalog room, and where the pixels are badly explained."""

import math

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.aiming import guess_at_cell, guess_at_target
from dollhouse.matching.refinement.chance import chance
from dollhouse.matching.refinement.climbing import climb, consider, consider_aimed
from dollhouse.matching.refinement.draft import BEST, MOST_FITTED, NOBODY, TRIAL, Fit, copy_slot, shown_area
from dollhouse.matching.refinement.drawing import lay_base, show
from dollhouse.matching.refinement.targets import BY_SURFACE
from dollhouse.render.pixels import Record
from dollhouse.render.planes import DEPTH, VALUE
from dollhouse.scene.arrays import Array

_GUESSES = 0.35  # at a detected piece, per step of climbing
_CELL_GUESSES = 50  # at a piece for a badly explained cell
_HOPELESS = -0.01  # an undetected piece that is worth less than this is not climbed
_TRIED_RADIUS = 3  # cells around a failed seed that are not tried again
_STRIDE = 0.4  # metres


@inner_kernel
def _keep_best(fit: Fit, draft: Record) -> None:
    copy_slot(draft, BEST, draft.count)
    show(fit, draft, draft.count, True)
    draft.count += 1


@inner_kernel
def _is_claimed(draft: Record, target: int) -> bool:
    claimed = False
    for slot in range(draft.count):
        claimed |= draft.claims[slot] == target
    return claimed


@shared_kernel
def explain_targets(fit: Fit, draft: Record, accessories: bool, offered: Array, kinds: Array, steps: int) -> None:
    """Fit a piece to each detection that has none, over the present base.

    The `offered` pieces of a catalog room are tried first; `kinds` gives the class of each.
    """
    for number in range(len(fit.targets)):
        target, worth = fit.targets[number], -math.inf
        if target.is_accessory != accessories or _is_claimed(draft, number) or draft.count == MOST_FITTED:
            continue
        draft.claims[TRIAL] = number
        for attempt in range(len(offered) + int(_GUESSES * steps)):
            if attempt >= len(offered):
                guess_at_target(fit, draft, target)
            elif kinds[attempt] == target.kind:
                draft.pieces[TRIAL] = offered[attempt]
            else:
                continue
            worth = consider(fit, draft, NOBODY, worth)
            worth = consider_aimed(fit, draft, NOBODY, worth)
        if worth > -math.inf and climb(fit, draft, NOBODY, worth, steps, _STRIDE) > 0:
            _keep_best(fit, draft)


@shared_kernel
def adopt(fit: Fit, draft: Record, offered: Array, steps: int) -> None:
    """Over the present base, keep those of a catalog room's pieces that earn a place without a detection."""
    for i in range(len(offered)):
        draft.pieces[TRIAL], draft.claims[TRIAL] = offered[i], NOBODY
        worth = consider(fit, draft, NOBODY, -math.inf)
        if worth > _HOPELESS and shown_area(draft, BEST) > 0:
            worth = climb(fit, draft, NOBODY, worth, steps, _STRIDE)
        if worth > 0 and draft.count < MOST_FITTED:
            _keep_best(fit, draft)


@inner_kernel
def _unexplained_cell(fit: Fit, attainable: Array) -> int:
    """A random cell, the likelier the further the base falls short of what a piece could earn there; or -1."""
    rows, columns = attainable.shape
    total = 0.0
    for second_pass in range(2):
        target, total = chance() * total, 0.0
        for row in range(rows):
            for column in range(columns):
                total += max(attainable[row, column] - fit.base[VALUE, row, column], 0) ** 2
                if second_pass and total > target:
                    return row * columns + column
    return -1


@shared_kernel
def explain_pixels(fit: Fit, draft: Record, attainable: Array, surfaces: Array, tries: int, steps: int) -> None:
    """Try new pieces at badly explained cells. `surfaces` gives each cell's class; `attainable` is used up."""
    rows, columns = attainable.shape
    lay_base(fit, draft, NOBODY)
    draft.claims[TRIAL] = NOBODY
    for _ in range(tries):
        cell = _unexplained_cell(fit, attainable)
        if draft.count == MOST_FITTED or cell < 0:
            return
        row, column = divmod(cell, columns)
        depth, worth = fit.evidence[DEPTH, row, column] * draft.stage.depth_scale, -math.inf
        options = BY_SURFACE + surfaces[row, column]
        for _ in range(_CELL_GUESSES):
            guess_at_cell(fit, draft, options, column + 0.5, row + 0.5, depth)
            worth = consider(fit, draft, NOBODY, worth)
        if worth > _HOPELESS and climb(fit, draft, NOBODY, worth, steps, _STRIDE) > 0:
            _keep_best(fit, draft)
        for near_row in range(max(row - _TRIED_RADIUS, 0), min(row + _TRIED_RADIUS + 1, rows)):
            for near_column in range(max(column - _TRIED_RADIUS, 0), min(column + _TRIED_RADIUS + 1, columns)):
                attainable[near_row, near_column] = -1
