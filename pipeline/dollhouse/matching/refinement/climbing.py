"""Hill climbing on one piece at a time, over a base that holds all the others."""

import math

from dollhouse.jit import called_kernel, inner_kernel, shared_kernel
from dollhouse.matching.refinement.aiming import approach
from dollhouse.matching.refinement.chance import chance
from dollhouse.matching.refinement.draft import BEST, NOBODY, TRIAL, Fit, copy_slot, remove, shown_area
from dollhouse.matching.refinement.drawing import lay_base, show
from dollhouse.matching.refinement.moves import mutate
from dollhouse.matching.refinement.physics import put_down, reseat
from dollhouse.matching.refinement.priors import plausibility, support
from dollhouse.render.pixels import Record

_AIMED = 0.25  # share of the changes to a detected piece that are followed by a step towards its box
_DOUBLED = 0.3  # share that come in pairs, which gets past a ridge such as a swap that needs a shift


@called_kernel
def consider(fit: Fit, draft: Record, without: int, best: float) -> float:
    """Make the trial piece the best one if it can stand and is worth more; return the best's worth.

    The trial's box is left empty if it cannot stand.
    """
    if not put_down(fit.tables, draft, draft.pieces[TRIAL], without, chance() < 0.5):
        draft.boxes[TRIAL, 2] = -1
        return best
    worth = show(fit, draft, TRIAL, False)
    worth += support(fit, draft, TRIAL)
    if worth + fit.weights.kinship + fit.weights.twin <= best:  # no plausibility could make up for it
        return best
    worth += plausibility(fit, draft, TRIAL, without)
    if worth > best:
        copy_slot(draft, TRIAL, BEST)
    return max(worth, best)


@called_kernel
def consider_aimed(fit: Fit, draft: Record, without: int, best: float) -> float:
    """Go on from a trial that has just been considered, with a step towards its detection's box."""
    if draft.claims[TRIAL] == NOBODY or shown_area(draft, TRIAL) == 0:
        return best
    approach(fit, draft.stage, draft.pieces[TRIAL], draft.boxes[TRIAL], fit.targets[draft.claims[TRIAL]].box)
    return consider(fit, draft, without, best)


@called_kernel
def climb(fit: Fit, draft: Record, without: int, best: float, steps: int, stride: float) -> float:
    """Improve the best piece, which is worth `best`. A large one gets more steps."""
    for _ in range(int(steps * _effort(draft))):
        copy_slot(draft, BEST, TRIAL)
        mutate(fit, draft, stride)
        if chance() < _DOUBLED:
            mutate(fit, draft, stride)
        best = consider(fit, draft, without, best)
        if chance() < _AIMED:
            best = consider_aimed(fit, draft, without, best)
    return best


@inner_kernel
def _effort(draft: Record) -> float:
    return min(0.5 + 2.5 * math.sqrt(shown_area(draft, BEST)), 1.5)


@shared_kernel
def improve_pieces(fit: Fit, draft: Record, first: int, steps: int, stride: float) -> None:
    """Climb each piece in turn, from the last back to `first`, and drop those that are not worth their place."""
    for i in range(draft.count - 1, first - 1, -1):
        lay_base(fit, draft, i)
        copy_slot(draft, i, TRIAL)
        copy_slot(draft, i, BEST)
        worth = consider(fit, draft, i, -math.inf)
        if worth == -math.inf or shown_area(draft, BEST) > 0:
            worth = climb(fit, draft, i, worth, steps, stride)
        copy_slot(draft, BEST, i)
        if worth <= 0:
            remove(draft, i)
    reseat(fit.tables, draft)
