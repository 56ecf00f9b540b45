"""Hill climbing on the room itself: its walls, its ceiling, and the camera's height."""

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.draft import Easel, lay_base, prior
from dollhouse.matching.refinement.moves import chance, jitter
from dollhouse.matching.refinement.physics import put_down
from dollhouse.matching.refinement.stock import ON_TOP, Stock
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FLOOR
from dollhouse.scene.collision import reach
from dollhouse.scene.layout import CEILING_HEIGHTS
from dollhouse.viewpoint.scale import CAMERA_HEIGHTS

_CARRIED = 0.25  # metres from a wall within which a piece may move with it
_NEAREST = 0.25  # metres from the camera to any face


@shared_kernel
def objective(stock: Stock, easel: Easel, draft: Record) -> float:
    """The draft's score plus all its priors."""
    total = lay_base(stock, easel, draft, -1) - draft.stiffness * np.log(draft.stage.eye[2] / draft.first_height) ** 2
    for i in range(draft.count):
        total += prior(stock, easel, draft, draft.pieces[i], i)
    return total


@inner_kernel
def _shift_face(halves: Array, draft: Record, face: int, carry: bool) -> None:
    bounds, axis = draft.stage.bounds, face // 2
    shift = 0.15 * jitter() * (bounds[face] - draft.stage.eye[axis])
    for i in range(draft.count if carry and axis < 2 else 0):
        piece = draft.pieces[i]
        extent = reach(piece.cos, piece.sin, halves[piece.asset, 0], halves[piece.asset, 1])[axis]
        if abs(bounds[face] - (piece.y if axis else piece.x)) - extent < _CARRIED:
            piece.x, piece.y = piece.x + shift * (1 - axis), piece.y + shift * axis
    bounds[face] += shift


@inner_kernel
def _raise_camera(draft: Record, rescale: bool) -> None:
    """Change the camera's height; with `rescale`, every distance from the camera follows, but no piece's size."""
    view, factor = draft.stage, 1 + 0.06 * jitter()
    view.bounds[CEILING] += view.eye[2] * (factor - 1)
    view.eye[2] *= factor
    if rescale:
        view.depth_scale *= factor
        for face in (0, 1, 2, 3, CEILING):
            view.bounds[face] += (view.bounds[face] - view.eye[face // 2]) * (factor - 1)
        for i in range(draft.count):
            draft.pieces[i].x += (draft.pieces[i].x - view.eye[0]) * (factor - 1)
            draft.pieces[i].y += (draft.pieces[i].y - view.eye[1]) * (factor - 1)


@inner_kernel
def _is_possible(stock: Stock, draft: Record) -> bool:
    view = draft.stage
    if not (CAMERA_HEIGHTS[0] <= view.eye[2] <= CAMERA_HEIGHTS[1] and view.bounds[CEILING] >= CEILING_HEIGHTS[0]):
        return False
    for face in range(6):
        if abs(view.bounds[face] - view.eye[face // 2]) < _NEAREST:
            return False
    for on_top in (False, True):
        for i in range(draft.count):
            piece = draft.pieces[i]
            if (stock.traits[piece.asset].mount == ON_TOP) == on_top and not put_down(stock, draft, piece, i):
                return False
    return True


@shared_kernel
def improve_room(stock: Stock, easel: Easel, drafts: Array, steps: int) -> float:
    """Climb on the first of two drafts, the second being working space; return its objective."""
    best = objective(stock, easel, drafts[0])
    for _ in range(steps):
        drafts[1] = drafts[0]
        trial, face = drafts[1], int(6 * chance())
        if face == FLOOR:
            _raise_camera(trial, chance() < 0.6)
        elif trial.open[face]:
            continue
        else:
            _shift_face(stock.proxies.halves, trial, face, chance() < 0.6)
        total = objective(stock, easel, trial) if _is_possible(stock, trial) else -np.inf
        if total > best:
            drafts[0], best = trial, total
    return best
