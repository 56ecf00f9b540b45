"""Random changes to one piece."""

import math

from dollhouse.jit import called_kernel, inner_kernel
from dollhouse.matching.refinement.chance import any_of, below, chance, jitter
from dollhouse.matching.refinement.draft import NOBODY, TRIAL, Fit
from dollhouse.matching.refinement.physics import back_to_wall
from dollhouse.matching.refinement.shaping import move_side, quarter_turn, resize, slide, swap, turn
from dollhouse.matching.refinement.tables import ON_WALL, AssetTables
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record

# The share of all changes that each kind of move, with those before it, makes up.
_SLIDE, _DOLLY, _RESIZE, _TURN, _TO_WALL, _SIMILAR, _ANY, _TWIN = 0.22, 0.32, 0.56, 0.63, 0.67, 0.81, 0.86, 0.92


@called_kernel
def mutate(fit: Fit, draft: Record, stride: float) -> None:
    """Change the trial piece a little; `stride` is the longest step in metres, for a piece as large as a sofa."""
    tables, piece, view, move = fit.tables, draft.pieces[TRIAL], draft.stage, chance()
    halves, traits = tables.proxies.halves, tables.traits[piece.asset]
    hx, hy, hz = half_size(halves, piece)
    stride *= min(0.3 + 0.6 * (hx + hy), 1.0)
    if move < _SLIDE:
        axes = chance()
        slide(piece, stride * jitter() * (axes < 0.7), stride * jitter() * (axes > 0.3))
        piece.z += stride * jitter() * (traits.mount == ON_WALL)
    elif move < _DOLLY:  # along the line of sight, and perhaps growing with the distance: the outline changes least
        step = 0.5 * stride * jitter()
        piece.x, piece.y = piece.x + step * (piece.x - view.eye[0]), piece.y + step * (piece.y - view.eye[1])
        growth = 1 + step * (chance() < 0.5)
        resize(tables, piece, hx * growth, hy * growth, hz)
    elif move < _RESIZE:
        move_side(tables, piece, below(3), below(3) - 1, stride * jitter())
    elif move < _TURN:
        angle = 3.5 * stride * jitter() * (1.2 - traits.square)
        turn(piece, math.cos(angle), math.sin(angle))
    elif move < _TO_WALL:
        place = piece.x, piece.y
        back_to_wall(halves, piece, draft)
        if chance() < 0.4:
            piece.x, piece.y = place
    elif move < _SIMILAR:
        _swap_anchored(tables, piece, any_of(tables.similar[piece.asset]))
    elif move < _ANY:
        _swap_anchored(tables, piece, _any_rival(fit, draft))
    elif move < _TWIN and traits.comes_in_sets and draft.count:
        _take_after(tables, piece, draft.pieces[below(draft.count)])
    else:
        turns = 1 + below(3)
        quarter_turn(piece, turns)
        if turns % 2 and chance() < 0.7:  # the same footprint, on a model that suits it
            piece.asset = _any_rival(fit, draft) if chance() < 0.5 else piece.asset
            resize(tables, piece, hy, hx, hz)


@inner_kernel
def _any_rival(fit: Fit, draft: Record) -> int:
    """Another model that could stand in the trial piece's place."""
    similar, claim = fit.tables.similar, draft.claims[TRIAL]
    if claim != NOBODY:
        return any_of(fit.options[fit.targets[claim].kind])
    return any_of(similar[any_of(similar[draft.pieces[TRIAL].asset])])


@inner_kernel
def _swap_anchored(tables: AssetTables, piece: Record, asset: int) -> None:
    """Exchange the model, keeping one corner, edge or the middle where it was."""
    old_x, old_y, _ = half_size(tables.proxies.halves, piece)
    swap(tables, piece, asset, chance() < 0.6)
    new_x, new_y, _ = half_size(tables.proxies.halves, piece)
    slide(piece, (new_x - old_x) * (below(3) - 1), (new_y - old_y) * (below(3) - 1))


@inner_kernel
def _take_after(tables: AssetTables, piece: Record, other: Record) -> None:
    """Become the twin of another piece, if that is of the same category."""
    if tables.categories[other.asset] == tables.categories[piece.asset]:
        piece.asset = other.asset
        for axis in range(3):
            piece.stretch[axis] = other.stretch[axis]
