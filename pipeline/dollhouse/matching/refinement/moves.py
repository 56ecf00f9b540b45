"""Random changes to one piece, and random first guesses at a new one."""

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.matching.refinement.physics import back_to_wall
from dollhouse.matching.refinement.stock import ON_WALL, Stock
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Array


@inner_kernel
def chance() -> float:
    """Uniform in 0..1, from Numba's generator, of which each thread has its own."""
    return np.random.random()  # noqa: NPY002


@shared_kernel
def seed_moves(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002


@inner_kernel
def jitter() -> float:
    """Between -1 and 1, mostly small, so that one distribution serves both long and short steps."""
    value = 2 * chance() - 1
    return value * (0.1 + 0.9 * value * value)


@inner_kernel
def _slide(piece: Record, across: float, back: float) -> None:
    piece.x += piece.cos * across - piece.sin * back
    piece.y += piece.sin * across + piece.cos * back


@inner_kernel
def _turn(piece: Record, cos: float, sin: float) -> None:
    piece.cos, piece.sin = piece.cos * cos - piece.sin * sin, piece.sin * cos + piece.cos * sin


@inner_kernel
def _quarter_turns(piece: Record, count: int) -> None:
    for _ in range(count):
        _turn(piece, 0.0, 1.0)


@inner_kernel
def _swap(halves: Array, piece: Record, asset: int, quarter_turns: int) -> None:
    """Exchange the model, keeping one corner, edge or the middle where it was."""
    odd = quarter_turns % 2
    grown_x, grown_y = halves[asset, odd] - halves[piece.asset, 0], halves[asset, 1 - odd] - halves[piece.asset, 1]
    _slide(piece, grown_x * (int(3 * chance()) - 1), grown_y * (int(3 * chance()) - 1))
    _quarter_turns(piece, quarter_turns)
    piece.asset = asset


@inner_kernel
def _any_of(stock: Stock, surface: int) -> int:
    return stock.lots[surface, int(chance() * stock.lots.shape[1])]


@shared_kernel
def mutate(stock: Stock, view: Record, piece: Record, stride: float) -> None:
    """Change a piece a little; `stride` is the longest step in metres."""
    halves, traits, move = stock.proxies.halves, stock.traits[piece.asset], chance()
    if move < 0.3:
        axes = chance()
        _slide(piece, stride * jitter() * (axes < 0.7), stride * jitter() * (axes > 0.3))
        piece.z += stride * jitter() * (traits.mount == ON_WALL)
    elif move < 0.38:  # along the line of sight, which changes the outline least
        step = 0.4 * stride * jitter()
        piece.x, piece.y = piece.x + step * (piece.x - view.eye[0]), piece.y + step * (piece.y - view.eye[1])
    elif move < 0.48:
        angle = 2.5 * stride * jitter() * (1.2 - traits.square)
        _turn(piece, np.cos(angle), np.sin(angle))
    elif move < 0.52:
        place = piece.x, piece.y
        back_to_wall(halves, piece, view)
        if chance() < 0.4:
            piece.x, piece.y = place
    elif move < 0.8:
        _swap(halves, piece, stock.similar[piece.asset, int(chance() * stock.similar.shape[1])], 0)
    elif move < 0.9:
        _swap(halves, piece, _any_of(stock, traits.surface), 0)
    else:
        _swap(halves, piece, piece.asset if chance() < 0.4 else _any_of(stock, traits.surface), 1 + int(3 * chance()))


@shared_kernel
def guess(stock: Stock, view: Record, piece: Record, surface: int, u: float, v: float, depth: float) -> None:
    """A random piece of that class, with its near side at the point that a cell shows."""
    piece.asset, piece.cos, piece.sin = _any_of(stock, surface), 1, 0
    halves, traits = stock.proxies.halves, stock.traits[piece.asset]
    _quarter_turns(piece, int(4 * chance()))
    if chance() > traits.square:
        angle = chance() * np.pi / 2
        _turn(piece, np.cos(angle), np.sin(angle))
    dx = view.rays[0, 0] * u + view.rays[0, 1] * v + view.rays[0, 2]
    dy = view.rays[1, 0] * u + view.rays[1, 1] * v + view.rays[1, 2]
    dz = view.rays[2, 0] * u + view.rays[2, 1] * v + view.rays[2, 2]
    piece.x, piece.y, piece.z = view.eye[0] + dx * depth, view.eye[1] + dy * depth, view.eye[2] + dz * depth
    away_x = np.sign(piece.cos * dx + piece.sin * dy)
    away_y = np.sign(piece.cos * dy - piece.sin * dx)
    across, back = 1.8 * chance() - 0.8, 1.8 * chance() - 0.8
    if chance() < 0.5:
        across = np.sqrt(chance())
    else:
        back = np.sqrt(chance())
    _slide(piece, away_x * across * halves[piece.asset, 0], away_y * back * halves[piece.asset, 1])
    if chance() < 0.3 * traits.at_wall:
        back_to_wall(halves, piece, view)
