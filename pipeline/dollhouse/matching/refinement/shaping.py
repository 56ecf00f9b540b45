"""Moving, turning and resizing one piece."""

import math

from dollhouse.jit import called_kernel, inner_kernel
from dollhouse.matching.refinement.tables import AssetTables
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record


@inner_kernel
def slide(piece: Record, across: float, back: float) -> None:
    """Along its own axes."""
    piece.x += piece.cos * across - piece.sin * back
    piece.y += piece.sin * across + piece.cos * back


@inner_kernel
def turn(piece: Record, cos: float, sin: float) -> None:
    piece.cos, piece.sin = piece.cos * cos - piece.sin * sin, piece.sin * cos + piece.cos * sin


@inner_kernel
def quarter_turn(piece: Record, count: int) -> None:
    for _ in range(count):
        turn(piece, 0.0, 1.0)


@called_kernel
def resize(tables: AssetTables, piece: Record, hx: float, hy: float, hz: float) -> None:
    """Stretch a piece towards that half size, as far as its asset allows."""
    halves, traits = tables.proxies.halves, tables.traits[piece.asset]
    wide, deep, tall = hx / halves[piece.asset, 0], hy / halves[piece.asset, 1], hz / halves[piece.asset, 2]
    if traits.is_round:
        wide = deep = (wide + deep) / 2
    elif traits.flat and halves[piece.asset, 1] > halves[piece.asset, 2]:
        tall = 1.0
    elif traits.flat:
        deep = 1.0
    limit = math.exp(traits.log_stretch)
    for axis, factor in enumerate((wide, deep, tall)):
        piece.stretch[axis] = min(max(factor, 1 / limit), limit) - 1


@inner_kernel
def move_side(tables: AssetTables, piece: Record, axis: int, side: int, outward: float) -> None:
    """Move one of a piece's sides by so many metres, and keep the opposite one. `side` is -1, 1, or 0 for both."""
    hx, hy, hz = before = half_size(tables.proxies.halves, piece)
    grown = outward / 2
    resize(tables, piece, hx + grown * (axis == 0), hy + grown * (axis == 1), hz + grown * (axis == 2))
    shift = side * (half_size(tables.proxies.halves, piece)[axis] - before[axis])
    slide(piece, shift * (axis == 0), shift * (axis == 1))
    piece.z += shift * (axis == 2)


@inner_kernel
def swap(tables: AssetTables, piece: Record, asset: int, keep_size: bool) -> None:
    """Exchange the model for one at its own size, or stretched to the old one's."""
    hx, hy, hz = half_size(tables.proxies.halves, piece)
    piece.asset = asset
    piece.stretch[0] = piece.stretch[1] = piece.stretch[2] = 0
    if keep_size:
        resize(tables, piece, hx, hy, hz)
