"""Drawing one piece of a draft: what its pixels earn, and the box round what shows of it."""

from dollhouse.jit import called_kernel, inner_kernel, shared_kernel, single
from dollhouse.matching.refinement.draft import Fit
from dollhouse.render.blocks import draw_block
from dollhouse.render.boxes import draw_proxies, eye_from, scale_of, turned_rows
from dollhouse.render.lanes import LANES, cell_centres, greatest, least, load, maximum, minimum, where_above, zeros
from dollhouse.render.pixels import Record, Window, draw_room, first_lane, is_empty, settle
from dollhouse.render.planes import NEARNESS
from dollhouse.render.triangles import draw_triangles
from dollhouse.scene.arrays import Array

Box = tuple[float, float, float, float]

_FAR_OUT = single(1e4)  # cells
_ITSELF = single(1.0001)  # a piece that is already in the base must not hide itself
_TOUCHING = single(1.08)  # a foot is no nearer than the floor of the cell that it falls in


@called_kernel
def show(fit: Fit, draft: Record, slot: int, keep: bool) -> float:
    """What a piece's pixels add to the base; its box is noted in the draft. Only the cells that it covers are drawn."""
    piece, view = draft.pieces[slot], draft.stage
    if fit.meshes:
        window = draw_triangles(fit.tables.triangles, piece, view, fit.evidence, fit.layer, fit.points)
    else:
        window = draw_proxies(fit.tables.proxies, piece, view, fit.evidence, fit.layer)
    cells = _cells_shown(fit.layer, window, fit.base)
    left, top, right, bottom = _with_extremes(cells, fit.tables.extremes[piece.asset], piece, view, fit.base)
    box, (_, rows, columns) = draft.boxes[slot], fit.base.shape
    box[0], box[2] = _to_share(left, columns), _to_share(right, columns)
    box[1], box[3] = _to_share(top, rows), _to_share(bottom, rows)
    return settle(fit.layer, window, fit.base, fit.evidence, view.depth_scale, keep)


@shared_kernel
def lay_base(fit: Fit, draft: Record, without: int) -> float:
    """Draw the room and all pieces but one into the base; return their score."""
    score = draw_room(draft.stage, fit.evidence, fit.base)
    for i in range(draft.block_count):
        score += draw_block(draft.stage, draft.blocks[i], fit.evidence, fit.base)
    for slot in range(draft.count):
        if slot != without:
            score += show(fit, draft, slot, True)
    return score


@inner_kernel
def _cells_shown(layer: Array, window: Window, base: Array) -> Box:
    """The extent of the middles of the cells where the layer is in front of the base."""
    columns = base.shape[2]
    left = top = zeros() + _FAR_OUT
    right = bottom = zeros() - _FAR_OUT
    for row in range(window[2], window[2] if is_empty(window) else window[3]):
        for column in range(first_lane(window[0]), window[1], LANES):
            cell, u, v = row * columns + column, cell_centres() + column, single(row + 0.5)
            nearness, behind = load(layer, cell) * _ITSELF, load(base, cell)
            left = where_above(nearness, behind, minimum(left, u), left)
            right = where_above(nearness, behind, maximum(right, u), right)
            top = where_above(nearness, behind, minimum(top, v), top)
            bottom = where_above(nearness, behind, v, bottom)
    return least(left), least(top), greatest(right), greatest(bottom)


@inner_kernel
def _with_extremes(box: Box, extremes: Array, piece: Record, view: Record, base: Array) -> Box:
    """Widened to a piece's outermost vertices that show: cells alone miss thin legs, and make a box move in jumps."""
    left, top, right, bottom = box
    (eye_x, eye_y, eye_z), (wide, deep, tall) = eye_from(piece, view), scale_of(piece)
    across, down, ahead = turned_rows(view.projection, piece)
    _, rows, columns = base.shape
    for i in range(len(extremes)):
        x, y, z = extremes[i, 0] * wide - eye_x, extremes[i, 1] * deep - eye_y, extremes[i, 2] * tall - eye_z
        nearness = single(1) / (ahead[0] * x + ahead[1] * y + ahead[2] * z)
        u = (across[0] * x + across[1] * y + across[2] * z) * nearness
        v = (down[0] * x + down[1] * y + down[2] * z) * nearness
        if 0 <= u < columns and 0 <= v < rows and nearness * _TOUCHING > base[NEARNESS, int(v), int(u)]:
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    return left, top, right, bottom


@inner_kernel
def _to_share(place: float, cells: int) -> float:
    """What reaches into the picture's outermost cell is taken to reach its edge."""
    if place <= 0.5:
        return 0.0
    return 1.0 if place >= cells - 0.5 else place / cells
