"""Hill climbing on the room itself: its walls, its ceiling, and the camera's height."""

import numpy as np

from dollhouse.catalog.cooccurrence import wall_behind
from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.blocks import leaves_slivers, walls_around
from dollhouse.matching.refinement.chance import below, chance, jitter
from dollhouse.matching.refinement.draft import NOBODY, Fit
from dollhouse.matching.refinement.drawing import lay_base, show
from dollhouse.matching.refinement.physics import put_down
from dollhouse.matching.refinement.priors import plausibility, support
from dollhouse.matching.refinement.shaping import resize
from dollhouse.matching.refinement.tables import AssetTables
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FLOOR
from dollhouse.scene.collision import reach
from dollhouse.scene.layout import CEILING_HEIGHTS
from dollhouse.viewpoint.scale import CAMERA_HEIGHTS

_CARRIED = 0.25  # metres from a wall within which a piece may move with it
_AIMED = 0.4  # share of the changes to walls that close the gap behind a piece
_SMALL_GAP = 0.05  # metres
_SLIVER = 0.09  # metres: a shorter wall is no wall
_NEAREST = 0.25  # metres from the camera to any face


@shared_kernel
def objective(fit: Fit, draft: Record) -> float:
    """The draft's score, what its pieces are worth for their detections, and all its priors."""
    total = lay_base(fit, draft, NOBODY) - draft.stiffness * np.log(draft.stage.eye[2] / draft.first_height) ** 2
    for slot in range(draft.count - 1):
        show(fit, draft, slot, False)  # for its box, now that the later pieces hide some of it
    for slot in range(draft.count):
        total += support(fit, draft, slot) + plausibility(fit, draft, slot, slot)
    return total


@inner_kernel
def _shift_face(halves: Array, draft: Record, face: int, carry: bool) -> None:
    bounds, axis = draft.stage.bounds, face // 2
    shift = 0.15 * jitter() * (bounds[face] - draft.stage.eye[axis])
    for i in range(draft.count if carry and axis < 2 else 0):
        piece = draft.pieces[i]
        hx, hy, _ = half_size(halves, piece)
        extent = reach(piece.cos, piece.sin, hx, hy)[axis]
        if abs(bounds[face] - (piece.y if axis else piece.x)) - extent < _CARRIED:
            piece.x, piece.y = piece.x + shift * (1 - axis), piece.y + shift * axis
    bounds[face] += shift


@inner_kernel
def _close_gap(tables: AssetTables, draft: Record, piece: Record) -> bool:
    """Bring a wall up to the back of a piece that should stand at one; say whether there was a gap to close."""
    walls = walls_around(draft, piece)
    wall, gap = wall_behind(tables.proxies.halves, piece, walls)
    if draft.open[wall] or draft.held[wall] or walls[wall] != draft.stage.bounds[wall]:
        return False
    if gap < _SMALL_GAP or chance() > tables.traits[piece.asset].at_wall:
        return False
    draft.stage.bounds[wall] += -gap if wall % 2 else gap
    return True


@inner_kernel
def _raise_camera(tables: AssetTables, draft: Record, rescale: bool) -> None:
    """Change the camera's height; with `rescale`, every distance follows, and sizes as far as they can stretch."""
    view, factor = draft.stage, 1 + 0.06 * jitter()
    view.bounds[CEILING] += view.eye[2] * (factor - 1)
    view.eye[2] *= factor
    if rescale:
        view.depth_scale *= factor
        for face in (0, 1, 2, 3, CEILING):
            view.bounds[face] += (view.bounds[face] - view.eye[face // 2]) * (factor - 1)
        for i in range(draft.block_count):
            for face in range(FLOOR):
                draft.blocks[i, face] += (draft.blocks[i, face] - view.eye[face // 2]) * (factor - 1)
        for i in range(draft.count):
            piece = draft.pieces[i]
            hx, hy, hz = half_size(tables.proxies.halves, piece)
            resize(tables, piece, hx * factor, hy * factor, hz * factor)
            piece.x += (piece.x - view.eye[0]) * (factor - 1)
            piece.y += (piece.y - view.eye[1]) * (factor - 1)
            piece.z *= factor


@inner_kernel
def _is_possible(tables: AssetTables, draft: Record) -> bool:
    view = draft.stage
    if not (view.eye[2] == draft.first_height or CAMERA_HEIGHTS[0] <= view.eye[2] <= CAMERA_HEIGHTS[1]):
        return False
    if not (draft.held[CEILING] or view.bounds[CEILING] >= CEILING_HEIGHTS[0]) or leaves_slivers(draft, _SLIVER):
        return False
    for face in range(6):
        if not draft.held[face] and abs(view.bounds[face] - view.eye[face // 2]) < _NEAREST:
            return False
    stands = True
    for i in range(draft.count):
        stands = stands and put_down(tables, draft, draft.pieces[i], i, False)
    return stands


@shared_kernel
def improve_room(fit: Fit, drafts: Array, steps: int) -> float:
    """Climb on the first of two drafts, the second being working space; return its objective."""
    best = objective(fit, drafts[0])
    for _ in range(steps):
        drafts[1] = drafts[0]
        trial, face = drafts[1], below(CEILING + 1)
        if face == FLOOR:
            if trial.held[FLOOR]:
                continue
            _raise_camera(fit.tables, trial, chance() < 0.6)
        elif trial.count and chance() < _AIMED:
            if not _close_gap(fit.tables, trial, trial.pieces[below(trial.count)]):
                continue
        elif trial.open[face] or trial.held[face]:
            continue
        else:
            _shift_face(fit.tables.proxies.halves, trial, face, chance() < 0.6)
        total = objective(fit, trial) if _is_possible(fit.tables, trial) else -np.inf
        if total > best:
            drafts[0], best = trial, total
    return best
