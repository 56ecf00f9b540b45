"""Moves that are aimed by the picture: first guesses at a piece, and steps towards its detection's box."""

import math

from dollhouse.catalog.cooccurrence import wall_behind
from dollhouse.jit import called_kernel, inner_kernel
from dollhouse.matching.refinement.blocks import first_wall
from dollhouse.matching.refinement.chance import any_of, below, chance
from dollhouse.matching.refinement.draft import TRIAL, Fit
from dollhouse.matching.refinement.physics import back_to_wall
from dollhouse.matching.refinement.shaping import quarter_turn, resize, slide, swap, turn
from dollhouse.matching.refinement.tables import ON_CEILING, ON_FLOOR, ON_TOP, ON_WALL, AssetTables
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array, Vector

_SIZES_TRIED = 6  # models, of which the nearest in size is taken
_MOST_GROWTH = 1.6  # in one step
_GRAZING = 0.05  # of a ray's slope to a plane, below which their meeting says nothing
_TRUSTED_FACING = 0.7  # share of the guesses at a piece with a sure facing that follow it


@inner_kernel
def _ray(view: Record, u: float, v: float) -> Vector:
    """The world direction of depth one through a place on the grid."""
    rays = view.rays
    return (
        rays[0, 0] * u + rays[0, 1] * v + rays[0, 2],
        rays[1, 0] * u + rays[1, 1] * v + rays[1, 2],
        rays[2, 0] * u + rays[2, 1] * v + rays[2, 2],
    )


@inner_kernel
def _project(view: Record, x: float, y: float, z: float) -> Vector:
    """u, v and depth."""
    x, y, z, matrix = x - view.eye[0], y - view.eye[1], z - view.eye[2], view.projection
    depth = max(matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z, 0.1)
    u = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z
    v = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z
    return u / depth, v / depth, depth


@inner_kernel
def _place(piece: Record, view: Record, ray: Vector, depth: float) -> None:
    piece.x, piece.y, piece.z = view.eye[0] + ray[0] * depth, view.eye[1] + ray[1] * depth, view.eye[2] + ray[2] * depth


@inner_kernel
def _hang(piece: Record, draft: Record, ray: Vector) -> None:
    """Where a ray meets the walls, with its back to that wall."""
    depth, axis = first_wall(draft, ray)
    _place(piece, draft.stage, ray, depth)
    if axis == 0:
        piece.cos, piece.sin = 0.0, -math.copysign(1, ray[0])
    else:
        piece.cos, piece.sin = math.copysign(1, ray[1]), 0.0


@called_kernel
def guess_at_cell(fit: Fit, draft: Record, options: int, u: float, v: float, depth: float) -> None:
    """Make the trial a random piece from that row of the options, with its near side at what a cell shows."""
    view, piece = draft.stage, draft.pieces[TRIAL]
    piece.cos, piece.sin = 1, 0
    swap(fit.tables, piece, any_of(fit.options[options]), False)
    halves, traits, ray = fit.tables.proxies.halves, fit.tables.traits[piece.asset], _ray(view, u, v)
    quarter_turn(piece, below(4))
    if chance() > traits.square:
        angle = chance() * math.pi / 2
        turn(piece, math.cos(angle), math.sin(angle))
    _place(piece, view, ray, depth)
    if traits.mount == ON_WALL:
        _hang(piece, draft, ray)
    away_x = math.copysign(1, piece.cos * ray[0] + piece.sin * ray[1])
    away_y = math.copysign(1, piece.cos * ray[1] - piece.sin * ray[0])
    across, back = 1.8 * chance() - 0.8, 1.8 * chance() - 0.8
    if chance() < 0.5:
        across = math.sqrt(chance())
    else:
        back = math.sqrt(chance())
    slide(piece, away_x * across * halves[piece.asset, 0], away_y * back * halves[piece.asset, 1])
    if chance() < 0.4 * traits.at_wall:
        back_to_wall(halves, piece, draft)


@called_kernel
def guess_at_target(fit: Fit, draft: Record, target: Record) -> None:
    """Make the trial a random piece of a detection's class, behind the middle of its box."""
    view, piece = draft.stage, draft.pieces[TRIAL]
    tables, box, (_, rows, columns) = fit.tables, target.box, fit.base.shape
    ray = _ray(view, (box[0] + box[2]) / 2 * columns, (box[1] + box[3]) / 2 * rows)
    depth = target.depth * view.depth_scale * (0.92 + 0.16 * chance())
    swap(tables, piece, any_of(fit.options[target.kind]), False)
    halves, traits = tables.proxies.halves, tables.traits[piece.asset]
    if traits.mount == ON_WALL:
        _hang(piece, draft, ray)
        return
    piece.cos, piece.sin = 1, 0
    angle = chance() * 2 * math.pi
    if traits.has_front and chance() < _TRUSTED_FACING * math.hypot(target.facing[0], target.facing[1]):
        angle = math.atan2(target.facing[0], target.facing[1]) - math.atan2(ray[0], ray[1]) + 0.8 * (chance() - 0.5)
    if chance() < max(traits.square, 0.5):
        quarter_turn(piece, round(angle / (math.pi / 2)) % 4)
    else:
        turn(piece, math.cos(angle), math.sin(angle))
    behind = chance() * min(halves[piece.asset, 0], halves[piece.asset, 1]) * (not traits.flat)
    _place(piece, view, ray, depth + behind / math.hypot(ray[0], ray[1]))
    if traits.mount == ON_FLOOR and chance() < 0.4 * traits.at_wall:
        back_to_wall(halves, piece, draft)


@called_kernel
def approach(fit: Fit, view: Record, piece: Record, shown: Array, wanted: Array) -> None:
    """Move and resize a piece so that the box round what shows of it comes nearer to the wanted one."""
    tables, (_, rows, columns) = fit.tables, fit.base.shape
    halves, traits = tables.proxies.halves, tables.traits[piece.asset]
    hx, hy, hz = half_size(halves, piece)
    right = (wanted[0] + wanted[2] - shown[0] - shown[2]) / 2 * columns
    wider = _bounded((wanted[2] - wanted[0]) / (shown[2] - shown[0]))
    taller = _bounded((wanted[3] - wanted[1]) / (shown[3] - shown[1]))
    u, v, depth = _project(view, piece.x, piece.y, piece.z)
    down = (wanted[1] + wanted[3] - shown[1] - shown[3]) / 2 * rows
    ray, nearer = _ray(view, u + right, v + down), 1.0
    if traits.mount == ON_WALL:
        wall = wall_behind(halves, piece, view.bounds)[0] // 2
        offset = (piece.y if wall else piece.x) - view.eye[wall]
        _place(piece, view, ray, offset / ray[wall] if offset * ray[wall] > 0 else depth)
    elif traits.flat or (traits.mount != ON_CEILING and wanted[3] < 1 and chance() < 0.5):
        nearer = _move_foot(piece, view, hz, right, down if traits.flat else (wanted[3] - shown[3]) * rows)
    else:
        _place(piece, view, ray, depth)
        if traits.mount != ON_TOP:  # it cannot rise, so only its free end can move
            edge = 3 if traits.mount == ON_CEILING else 1
            rise = (shown[edge] - wanted[edge]) * rows * depth * abs(view.rays[2, 1])
            taller = _bounded(1 + rise / (2 * hz) * (-1 if traits.mount == ON_CEILING else 1))
    wider, taller = wider / nearer, taller / nearer
    if traits.flat and traits.mount == ON_FLOOR:
        sideways = abs(piece.cos * ray[1] - piece.sin * ray[0]) > abs(piece.cos * ray[0] + piece.sin * ray[1])
        _refit(tables, piece, hx * (wider if sideways else taller), hy * (taller if sideways else wider), hz)
    else:
        _refit(tables, piece, hx * wider, hy * wider ** (1.0 if traits.is_round else chance()), hz * taller)


@inner_kernel
def _bounded(growth: float) -> float:
    return min(max(growth, 1 / _MOST_GROWTH), _MOST_GROWTH)


@inner_kernel
def _move_foot(piece: Record, view: Record, half_height: float, right: float, down: float) -> float:
    """Slide a piece over its support, by so many cells in the picture; return how many times larger it then looks."""
    level = piece.z - half_height
    u, v, depth = _project(view, piece.x, piece.y, level)
    ray, middle = _ray(view, u + right, v + down), piece.z
    nearer = _bounded(depth * ray[2] / (level - view.eye[2])) if ray[2] < -_GRAZING else 1.0
    _place(piece, view, ray, depth / nearer)
    piece.z = middle
    return nearer


@inner_kernel
def _refit(tables: AssetTables, piece: Record, hx: float, hy: float, hz: float) -> None:
    """Give a piece that half size, on whichever of a few similar models needs the least stretching."""
    halves, least, rivals = tables.proxies.halves, math.inf, tables.similar[piece.asset]
    for attempt in range(_SIZES_TRIED):
        asset = any_of(rivals) if attempt else piece.asset
        misfit = _apart(hx, halves[asset, 0]) + _apart(hy, halves[asset, 1]) + _apart(hz, halves[asset, 2])
        if misfit < least:
            least, piece.asset = misfit, asset
    resize(tables, piece, hx, hy, hz)


@inner_kernel
def _apart(a: float, b: float) -> float:
    return ((a - b) / (a + b)) ** 2
