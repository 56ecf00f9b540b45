"""Where a piece can stand: inside the walls, on something, and through nothing."""

from dollhouse.catalog.cooccurrence import wall_behind
from dollhouse.catalog.fitting import collide
from dollhouse.jit import inner_kernel, shared_kernel, single
from dollhouse.matching.refinement.draft import remove
from dollhouse.matching.refinement.stock import ON_FLOOR, ON_TOP, ON_WALL, Stock
from dollhouse.render.boxes import eye_from
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.collision import reach

_LOWEST_HUNG = 0.9  # metres from the floor to anything that hangs on a wall
_HEADROOM = 0.25  # metres between the camera and the top of a piece below it
_REACH = 0.4  # metres that a lamp or television is moved to find a top to stand on


@inner_kernel
def back_to_wall(halves: Array, piece: Record, view: Record) -> None:
    """Square a piece up and push it back against the wall behind it."""
    bounds = view.bounds
    wall, depth = wall_behind(halves, piece, bounds)[0], halves[piece.asset, 1]
    side = 1 if wall % 2 else -1
    if wall < 2:
        piece.cos, piece.sin, piece.x = 0, -side, bounds[wall] - side * depth
    else:
        piece.cos, piece.sin, piece.y = side, 0, bounds[wall] - side * depth


@inner_kernel
def _seat(stock: Stock, draft: Record, piece: Record) -> bool:
    """Move a piece onto the nearest top that can carry it."""
    halves, nearest = stock.proxies.halves, single(_REACH)
    x, y, seated = piece.x, piece.y, False
    for i in range(draft.count):
        host = draft.pieces[i]
        if stock.traits[host.asset].carries:
            dx, dy = x - host.x, y - host.y
            u, v = host.cos * dx + host.sin * dy, host.cos * dy - host.sin * dx
            hx, hy = 0.7 * halves[host.asset, 0], 0.6 * halves[host.asset, 1]  # within a round top too
            on_u, on_v = min(max(u, -hx), hx), min(max(v, -hy), hy)
            distance = abs(on_u - u) + abs(on_v - v)
            if distance < nearest:
                piece.x, piece.y = (
                    host.x + host.cos * on_u - host.sin * on_v,
                    host.y + host.sin * on_u + host.cos * on_v,
                )
                piece.z, seated = host.z + halves[host.asset, 2] + halves[piece.asset, 2], True
            nearest = min(nearest, distance)
    return seated


@shared_kernel
def put_down(stock: Stock, draft: Record, piece: Record, without: int) -> bool:
    """Rest a piece on its support, inside the room; say whether it then stands clear of all pieces but one.

    What stands on a top never blocks what stands on the floor: `reseat` sorts that out.
    """
    halves, bounds, mount = stock.proxies.halves, draft.stage.bounds, stock.traits[piece.asset].mount
    hx, hy, hz = halves[piece.asset, 0], halves[piece.asset, 1], halves[piece.asset, 2]
    if mount == ON_FLOOR:
        piece.z = hz
    elif mount == ON_WALL:
        back_to_wall(halves, piece, draft.stage)
        piece.z = min(max(piece.z, _LOWEST_HUNG + hz), bounds[5] - hz)
    elif not _seat(stock, draft, piece):
        return False
    reach_x, reach_y = reach(piece.cos, piece.sin, hx, hy)
    x = min(max(piece.x, bounds[0] + reach_x), bounds[1] - reach_x)
    y = min(max(piece.y, bounds[2] + reach_y), bounds[3] - reach_y)
    if mount == ON_TOP and abs(x - piece.x) + abs(y - piece.y) > 0.05:
        return False
    piece.x, piece.y = x, y
    if 2 * reach_x > bounds[1] - bounds[0] or 2 * reach_y > bounds[3] - bounds[2] or piece.z + hz > bounds[5] + 1e-4:
        return False
    eye = eye_from(piece, draft.stage)
    if abs(eye[0]) < hx + 0.05 and abs(eye[1]) < hy + 0.05 and eye[2] < hz + _HEADROOM:
        return False
    for i in range(draft.count):
        other = draft.pieces[i]
        solid = i != without and (mount == ON_TOP or stock.traits[other.asset].mount != ON_TOP)
        if solid and collide(stock.proxies, stock.categories, piece, other):
            return False
    return True


@shared_kernel
def reseat(stock: Stock, draft: Record) -> None:
    """Put what stands on other pieces back on them, or drop it."""
    for i in range(draft.count - 1, -1, -1):
        if stock.traits[draft.pieces[i].asset].mount == ON_TOP and not put_down(stock, draft, draft.pieces[i], i):
            remove(draft, i)
