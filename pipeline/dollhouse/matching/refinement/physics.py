"""Where a piece can stand: inside the walls, on something, and through nothing."""

from dollhouse.catalog.cooccurrence import wall_behind
from dollhouse.catalog.fitting import MAY_NEST, collide
from dollhouse.jit import called_kernel, inner_kernel
from dollhouse.matching.refinement.blocks import leave_blocks, walls_around
from dollhouse.matching.refinement.draft import NOBODY, remove
from dollhouse.matching.refinement.shaping import move_side, slide
from dollhouse.matching.refinement.tables import ON_CEILING, ON_FLOOR, ON_TOP, ON_WALL, AssetTables
from dollhouse.render.boxes import eye_from, half_size, turned
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING
from dollhouse.scene.collision import reach

_HEADROOM = 0.25  # metres between the camera and the top of a piece below it
_REACH = 0.5  # metres that a lamp or television is moved to find a top to stand on
_TOP_USED = 0.85  # share of a top's width and depth in which the middle of what stands on it lies
_PUSHES = 3
_NESTED_PUSH = 0.08  # metres at a time, so that a chair stays tucked in as far as it can
_OFF_ITS_WALL = 0.01  # metres
_HAIR = 1e-4  # metres


@inner_kernel
def back_to_wall(halves: Array, piece: Record, draft: Record) -> None:
    """Square a piece up and push it back against the wall behind it."""
    bounds = walls_around(draft, piece)
    wall, depth = wall_behind(halves, piece, bounds)[0], half_size(halves, piece)[1]
    side = 1 if wall % 2 else -1
    if wall < 2:
        piece.cos, piece.sin, piece.x = 0, -side, bounds[wall] - side * depth
    else:
        piece.cos, piece.sin, piece.y = side, 0, bounds[wall] - side * depth


@inner_kernel
def _seat(tables: AssetTables, draft: Record, piece: Record) -> bool:
    """Stand a piece on the nearest top, if there is one within reach."""
    halves, x, y = tables.proxies.halves, piece.x, piece.y
    half_height = half_size(halves, piece)[2]
    underside, nearest = piece.z - half_height, _REACH
    for i in range(draft.count):
        host = draft.pieces[i]
        if tables.traits[host.asset].carries:
            hx, hy, hz = half_size(halves, host)
            u, v, _ = turned((x - host.x, y - host.y, 0.0), host)
            on_u, on_v = min(max(u, -_TOP_USED * hx), _TOP_USED * hx), min(max(v, -_TOP_USED * hy), _TOP_USED * hy)
            distance = abs(on_u - u) + abs(on_v - v) + abs(host.z + hz - underside) / 2
            if distance < nearest:
                nearest, piece.z = distance, host.z + hz + half_height
                piece.x = host.x + host.cos * on_u - host.sin * on_v
                piece.y = host.y + host.sin * on_u + host.cos * on_v
    return nearest < _REACH


@inner_kernel
def _hangs_free(tables: AssetTables, draft: Record, piece: Record) -> bool:
    """Whether a block has pushed a piece off its wall."""
    return wall_behind(tables.proxies.halves, piece, walls_around(draft, piece))[1] > _OFF_ITS_WALL


@called_kernel
def _rest(tables: AssetTables, draft: Record, piece: Record) -> bool:
    """Put a piece on its support and inside the room; say whether there is room for it and for the camera."""
    bounds, traits = draft.stage.bounds, tables.traits[piece.asset]
    hx, hy, hz = half_size(tables.proxies.halves, piece)
    if traits.mount == ON_FLOOR:
        piece.z = hz
    elif traits.mount == ON_WALL:
        back_to_wall(tables.proxies.halves, piece, draft)
        piece.z = min(max(piece.z, traits.lowest + hz), bounds[CEILING] - hz)
    elif traits.mount == ON_CEILING:
        piece.z = bounds[CEILING] - hz
        if piece.z - hz < traits.lowest:
            return False
    elif not _seat(tables, draft, piece):
        return False
    reach_x, reach_y = reach(piece.cos, piece.sin, hx, hy)
    wanted_x, wanted_y = piece.x, piece.y
    leave_blocks(draft, piece, reach_x, reach_y)
    x = min(max(piece.x, bounds[0] + reach_x), bounds[1] - reach_x)
    y = min(max(piece.y, bounds[2] + reach_y), bounds[3] - reach_y)
    if traits.mount == ON_TOP and abs(x - wanted_x) + abs(y - wanted_y) > hx + hy:
        return False
    piece.x, piece.y = x, y
    if leave_blocks(draft, piece, reach_x, reach_y) or (traits.mount == ON_WALL and _hangs_free(tables, draft, piece)):
        return False
    if 2 * reach_x > bounds[1] - bounds[0] or 2 * reach_y > bounds[3] - bounds[2]:
        return False
    eye = eye_from(piece, draft.stage)
    holds_camera = abs(eye[0]) < hx + 0.05 and abs(eye[1]) < hy + 0.05 and abs(eye[2]) < hz + _HEADROOM
    return hz - _HAIR <= piece.z <= bounds[CEILING] - hz + _HAIR and not holds_camera


@inner_kernel
def _obstacle(tables: AssetTables, draft: Record, piece: Record, without: int) -> int:
    """The first piece that this one passes through."""
    for i in range(draft.count):
        if i != without and collide(tables.proxies, tables.categories, piece, draft.pieces[i]):
            return i
    return NOBODY


@inner_kernel
def _give_way(tables: AssetTables, piece: Record, other: Record, trim: bool) -> None:
    """Take a piece out of another by the shortest way along its own axes, or with `trim` shorten it on that side."""
    hx, hy, hz = half_size(tables.proxies.halves, piece)
    other_x, other_y, other_z = half_size(tables.proxies.halves, other)
    cos, sin, _ = turned((other.cos, other.sin, 0.0), piece)
    reach_x, reach_y = reach(cos, sin, other_x, other_y)
    offset = turned((other.x - piece.x, other.y - piece.y, other.z - piece.z), piece)
    depths = hx + reach_x - abs(offset[0]), hy + reach_y - abs(offset[1]), hz + other_z - abs(offset[2])
    axis = 0 if depths[0] < depths[1] else 1
    if tables.traits[piece.asset].mount == ON_WALL:
        axis = 0 if depths[0] < depths[2] else 2
    side, depth = 1 if offset[axis] > 0 else -1, depths[axis]
    if MAY_NEST[tables.categories[piece.asset], tables.categories[other.asset]]:
        depth = min(depth, max(_NESTED_PUSH, depth / 3))
    if trim:
        move_side(tables, piece, axis, side, -depth)
    else:
        slide(piece, -side * depth * (axis == 0), -side * depth * (axis == 1))
        piece.z -= side * depth * (axis == 2)


@called_kernel
def put_down(tables: AssetTables, draft: Record, piece: Record, without: int, trim: bool) -> bool:
    """Rest a piece where it stands clear of all pieces but one, giving way to them; say whether it does."""
    for attempt in range(_PUSHES + 1):
        if not _rest(tables, draft, piece):
            return False
        obstacle = _obstacle(tables, draft, piece, without)
        if obstacle == NOBODY:
            return True
        _give_way(tables, piece, draft.pieces[obstacle], trim and attempt == 0)
    return False


@called_kernel
def reseat(tables: AssetTables, draft: Record) -> None:
    """Put what stands on other pieces back on them, or drop it."""
    for i in range(draft.count - 1, -1, -1):
        piece = draft.pieces[i]
        if tables.traits[piece.asset].mount == ON_TOP and not put_down(tables, draft, piece, i, False):
            remove(draft, i)
