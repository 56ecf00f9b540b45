"""Chests, cupboards, shelves and counters."""

import itertools

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, Span, around, divide, ends
from dollhouse.scene.categories import Surface

_FACE = 0.035  # room left before a carcass for fronts and handles


def fronts(
    piece: Joinery, x: Span, y: float, z: Span, columns: int, rows: int, material: str, surface: Surface | None = None
) -> None:
    """Doors or drawers with handles, standing out from a carcass whose front is at `y`."""
    for (column, across), up in itertools.product(enumerate(divide(x, columns, 0.02)), divide(z, rows, 0.02)):
        piece.box(across, (y - 0.015, y), up, material, surface=surface)
        level = float(np.mean(up))
        if up[1] - up[0] < 0.4:
            handle = around(float(np.mean(across)), 0.11), around(level, 0.018)
        else:
            handle = around(across[0] + 0.04 if column % 2 else across[1] - 0.04, 0.018), around(level, 0.14)
        piece.box(handle[0], (y - 0.03, y - 0.015), handle[1], "metal", surface=surface)


def case(piece: Joinery, w: float, d: float, h: float, *, front: str, legs: float = 0.0, finish: str = "wood") -> None:
    """A closed piece whose front has "drawers", "doors", doors "over drawers", or a "niche" above drawers."""
    x, y = (0.01, w - 0.01), (_FACE, d)
    low, high = max(legs, 0.05 * (legs == 0 and h > 1)), h - 0.025
    if legs:
        piece.legs((0.03, w - 0.03), (_FACE + 0.02, d - 0.02), legs, 0.045, finish, round_=True)
    piece.box((0, w), (0.01, d), (high, h), finish, "body")
    if front == "niche":
        opening = high - min(0.2, 0.4 * (high - low))
        for side in ends(w, 0.02, 0.01):
            piece.box(side, y, (opening, high), finish, "body")
        piece.box(x, (d - 0.02, d), (opening, high), finish, "body")
        high = opening
    piece.box(x, y, (legs, high), finish, "body")
    split = {"doors": low, "over drawers": low + 0.25 * (high - low)}.get(front, high)
    if split > low:
        fronts(piece, x, _FACE, (low, split), round(w / 0.7), round((split - low) / 0.22), finish)
    if split < high:
        fronts(piece, x, _FACE, (split, high), round(w / 0.48), 1, finish)


def shelves(piece: Joinery, w: float, d: float, h: float, *, backed: bool, books: bool, finish: str) -> None:
    """Open shelving, in bays of at most about 0.8 m."""
    posts = np.linspace(0.0125, w - 0.0125, int(np.ceil(w / 0.85)) + 1)
    levels = np.linspace(0.05, h - 0.0125, max(round(h / 0.36), 2) + 1)
    for post in posts:
        piece.box(around(post, 0.025), (0, d), (0, h), finish, "body")
    for level in levels:
        piece.box((0.02, w - 0.02), (0.005, d - 0.005), around(level, 0.024), finish, "body")
    if backed:
        piece.box((0.02, w - 0.02), (d - 0.015, d - 0.002), (0.05, h - 0.01), finish, "body")
    for (left, right), level in itertools.product(itertools.pairwise(posts), levels[:-1]) if books else ():
        row = (left + 0.02, left + (right - left) * piece.rng.uniform(0.5, 0.95))
        for x, material in zip(divide(row, 3), piece.rng.permutation(["fabric", "accent", "linen"]), strict=True):
            piece.box(x, (0.04, d - 0.03), (level + 0.012, level + piece.rng.uniform(0.18, 0.26)), material)


def counter(piece: Joinery, w: float, d: float, h: float, *, finish: str, sink: bool = False) -> None:
    """Base cupboards under a worktop. With `sink` it has a washbasin, or two if it is wide."""
    body, columns = Surface.CABINET, round(w / 0.5)
    piece.box((0, w), (0.09, d), (0, 0.1), "dark", "body", surface=body)
    piece.box((0, w), (_FACE, d), (0.1, h - 0.04), finish, "body", surface=body)
    fronts(piece, (0, w), _FACE, (0.1, h - 0.21), columns, 1, finish, body)
    fronts(piece, (0, w), _FACE, (h - 0.21, h - 0.05), columns, 1, finish, body)
    piece.box((0, w), (0, d), (h - 0.04, h), "stone", "top")
    for left, right in divide((0, w), 1 + (w > 1.3)) if sink else ():
        middle = (left + right) / 2
        piece.turned(around(middle, 0.46), (0.07, d - 0.1), (h, h + 0.006), "ceramic")
        piece.turned(around(middle, 0.38), (0.11, d - 0.14), (h, h + 0.008), "metal")
        piece.box(around(middle, 0.03), (d - 0.16, d - 0.04), (h, h + 0.04), "metal", surface=Surface.SINK)
