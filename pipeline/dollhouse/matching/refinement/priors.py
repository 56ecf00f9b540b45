"""What a piece is worth apart from its pixels: for the detection that it claims, and for standing as furniture does."""

import math

from dollhouse.catalog.cooccurrence import kinship, wall_behind
from dollhouse.jit import called_kernel, inner_kernel
from dollhouse.matching.refinement.blocks import Walls, walls_around
from dollhouse.matching.refinement.draft import NOBODY, Fit, shown_area
from dollhouse.matching.refinement.tables import ON_FLOOR, ON_WALL
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array

_USUAL_OVERLAP = 0.7  # at which a box speaks neither for nor against its piece
_EXPLAINS = 0.5  # overlap from which a piece gets all of a detection's score
_DEPTH_SPREAD = 0.15  # relative error of depth at which half of its cost is due
_USUAL_MISS = 0.15  # the share of that cost which speaks neither for nor against a piece
_SHRUNK = 3.0  # factor on the strain of a narrowed piece: what hides part of one makes a smaller one fit too
_WALL_GAP = 0.25  # metres at which half of the cost of standing off a wall is due
_UNSEEN_WALL = 0.4  # the share of that cost for a piece whose wall is out of view
_ELBOW_ROOM = 0.35  # metres that a front needs before it
_LARGE = 1.5  # half of width plus depth: a bed is held to habit more than a stool, but no more than this
_SAME_STRETCH = 0.02


@inner_kernel
def overlap(a: Array, b: Array) -> float:
    """Intersection over union of two boxes, of which the first may be empty."""
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared / (max(a[2] - a[0], 0) * max(a[3] - a[1], 0) + (b[2] - b[0]) * (b[3] - b[1]) - shared + 1e-9)


@called_kernel
def support(fit: Fit, draft: Record, slot: int) -> float:
    """What the detector says for or against a piece."""
    weights, piece = fit.weights, draft.pieces[slot]
    traits, rarity = fit.tables.traits[piece.asset], weights.rarity * fit.rarities[piece.asset]
    if draft.claims[slot] == NOBODY:
        shown, detectable = shown_area(draft, slot), max(traits.detectable, weights.unfitted * fit.unfitted_odds)
        overlooked = weights.presence * weights.doubt * detectable * (shown + min(4 * shown, weights.least_area))
        return -overlooked - weights.piece - rarity * (1 + detectable * shown / weights.least_area)
    target = fit.targets[draft.claims[slot]]
    box, agreement = target.box, overlap(draft.boxes[slot], target.box)
    doubt = weights.accessory_doubt if target.is_accessory else weights.doubt
    worth = weights.presence * (target.score * min(agreement / _EXPLAINS, 1) - doubt)
    worth += weights.overlap * (agreement - _USUAL_OVERLAP)
    worth -= weights.makeshift * (traits.is_round and traits.mount == ON_WALL)
    if not target.is_accessory:
        worth -= weights.distance * (_distance_miss(fit, piece, draft.stage, target.depth) - _USUAL_MISS)
    if traits.has_front:
        worth -= weights.facing * _facing_miss(piece, draft.stage, target.facing)
    area = (box[2] - box[0]) * (box[3] - box[1]) + weights.least_area
    area = area + weights.accessory_area if target.is_accessory else min(area, weights.most_area)
    return worth * area - weights.detected_rarity * rarity


@inner_kernel
def _distance_miss(fit: Fit, piece: Record, view: Record, depth: float) -> float:
    """From 0 to 1: by how much that depth lies outside the front half of the piece."""
    hx, hy, _ = half_size(fit.tables.proxies.halves, piece)
    ahead, seen = view.projection[2], depth * view.depth_scale
    x, y, z = piece.x - view.eye[0], piece.y - view.eye[1], piece.z - view.eye[2]
    middle = ahead[0] * x + ahead[1] * y + ahead[2] * z
    half = min(hx, hy) / 2
    miss = (max(abs(middle - half - seen) - half, 0) / (_DEPTH_SPREAD * seen)) ** 2
    return miss / (1 + miss)


@inner_kernel
def _facing_miss(piece: Record, view: Record, facing: Array) -> float:
    """From 0 to twice the length of the detected facing."""
    away_x, away_y = piece.x - view.eye[0], piece.y - view.eye[1]
    to_the_right = piece.sin * away_y + piece.cos * away_x
    at_the_camera = piece.cos * away_y - piece.sin * away_x
    agreement = (to_the_right * facing[0] + at_the_camera * facing[1]) / math.sqrt(away_x**2 + away_y**2 + 1e-9)
    return math.sqrt(facing[0] ** 2 + facing[1] ** 2) - agreement


@called_kernel
def plausibility(fit: Fit, draft: Record, slot: int, without: int) -> float:
    """Of a piece's size and place, among all pieces but one. It is at most `weights.kinship + weights.twin`."""
    tables, weights, piece = fit.tables, fit.weights, draft.pieces[slot]
    traits, halves = tables.traits[piece.asset], tables.proxies.halves
    hx, hy, _ = half_size(halves, piece)
    skew = (2 * piece.cos * piece.sin) ** 2
    strictness = weights.built_in if traits.built_in else 1.0
    oddness = strictness * weights.askew * traits.square**2 * skew / (skew + 0.03)
    if traits.mount == ON_FLOOR and not traits.flat:
        walls = walls_around(draft, piece)
        wall, gap = wall_behind(halves, piece, walls)
        is_unseen = draft.open[wall] and walls[wall] == draft.stage.bounds[wall]
        apart = _UNSEEN_WALL if is_unseen else strictness * gap**2 / (gap**2 + _WALL_GAP**2)
        oddness += weights.off_wall * traits.at_wall**2 * apart
        oddness += weights.facing_wall * traits.has_front * max(1 - _room_ahead(piece, hy, walls) / _ELBOW_ROOM, 0)
    company, has_twin = 0.0, False
    for i in range(draft.count):
        other = draft.pieces[i]
        if i == without or traits.flat:
            continue
        alike = tables.categories[other.asset] == tables.categories[piece.asset]
        oddness += (weights.second_fixture if traits.built_in else weights.second) * (alike and traits.comes_alone)
        has_twin |= traits.comes_in_sets and _are_twins(piece, other)
        if traits.mount == ON_FLOOR and shown_area(draft, i) > 0:
            company = max(company, kinship(tables.relations, tables.categories, halves, other, piece))
    bulk = min(hx + hy, _LARGE)
    belonging = weights.kinship * company + weights.twin * has_twin
    return belonging - bulk * (oddness + weights.strain * _strain(piece, traits.log_stretch))


@inner_kernel
def _room_ahead(piece: Record, half_depth: float, bounds: Walls) -> float:
    """Metres from the middle of a piece's front to the wall that it faces."""
    ahead_x, ahead_y = piece.sin, -piece.cos
    to_x = (bounds[1] - piece.x if ahead_x > 0 else piece.x - bounds[0]) / (abs(ahead_x) + 1e-6)
    to_y = (bounds[3] - piece.y if ahead_y > 0 else piece.y - bounds[2]) / (abs(ahead_y) + 1e-6)
    return min(to_x, to_y) - half_depth


@inner_kernel
def _are_twins(a: Record, b: Record) -> bool:
    apart = abs(a.stretch[0] - b.stretch[0]) + abs(a.stretch[1] - b.stretch[1]) + abs(a.stretch[2] - b.stretch[2])
    return a.asset == b.asset and apart < _SAME_STRETCH


@inner_kernel
def _strain(piece: Record, log_limit: float) -> float:
    """The sum over the sides of the squared share of the allowed stretch that is used."""
    total = 0.0
    for axis in range(3):
        stretch = piece.stretch[axis]
        squared_log = (2 * stretch / (2 + stretch)) ** 2  # nearly
        total += squared_log * (_SHRUNK if axis < 2 and stretch < 0 else 1.0)
    return total / (log_limit**2 + 1e-6)
