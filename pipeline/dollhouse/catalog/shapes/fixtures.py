"""Appliances, lamps, bathroom fittings and plants."""

import itertools

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, around, divide, ends
from dollhouse.catalog.shapes.storage import fronts


def appliance(piece: Joinery, w: float, d: float, h: float, *, front: str, finish: str) -> None:
    """A refrigerator with "stacked" or "paired" doors, a "cooker" or a "washer"."""
    piece.box((0, w), (0.04, d), (0, h), finish, "body", soft=0.015)
    if front == "paired":
        fronts(piece, (0, w), 0.04, (0.06, h), 2, 1, finish)
    elif front == "stacked":
        for z in ((0.06, 0.68 * h), (0.68 * h, h)):
            fronts(piece, (0, w), 0.04, z, 1, 1, finish)
    else:
        piece.box(around(w / 2, 0.72 * w), (0.02, 0.04), (0.25 * h, 0.7 * h), "dark", soft=0.01)
        piece.box(around(w / 2, 0.8 * w), (0, 0.04), around(0.8 * h, 0.025), "metal")
    for x, y in itertools.product(divide((0, w), 2, 0.1), divide((0.04, d), 2, 0.1)) if front == "cooker" else ():
        piece.turned(x, y, (h, h + 0.01), "dark", sides=12)


def television(piece: Joinery, w: float, d: float, h: float, *, foot: bool) -> None:
    """A 16:9 screen, on a foot or for a wall. Its height follows from its width."""
    low = h if foot else 0.0
    y = around(d / 2, 0.05) if foot else (0.0, d)
    piece.box((0, w), y, (low, low + w * 0.58), "dark", "screen")
    piece.box((0.015, w - 0.015), (y[0] - 0.002, y[0]), (low + 0.02, low + w * 0.58 - 0.015), "glass")
    if foot:
        piece.box(around(w / 2, 0.4 * w), (0, d), (0, 0.015), "dark")
        piece.box(around(w / 2, 0.08), y, (0.015, low), "dark")


def lamp(piece: Joinery, w: float, d: float, h: float, *, shade: str, vase: bool = False) -> None:
    """A table or floor lamp with a "drum", "cone" or "uplight" shade."""
    rim = h - (0.12 if shade == "uplight" else min(0.42 * h, 0.3))
    stem, material = (0.42 * w, "accent") if vase else (0.025, "metal")
    piece.turned(around(w / 2, 0.6 * w), around(d / 2, 0.6 * d), (0, 0.025), "metal", sides=12)
    piece.turned(around(w / 2, stem), around(d / 2, stem), (0.025, rim), material, "stem", taper=(1, 0.5), sides=8)
    taper = {"drum": (1, 0.95), "cone": (1, 0.55), "uplight": (0.2, 1)}[shade]
    piece.turned((0, w), (0, d), (rim, h), "linen", "shade", taper=taper)


def toilet(piece: Joinery, w: float, d: float, h: float) -> None:
    """A bowl with a closed lid, and a cistern."""
    bowl = (0.01, w - 0.01), (0, d - 0.17)
    piece.turned(*bowl, (0.18, 0.39), "ceramic", "bowl", taper=(0.6, 1))
    piece.turned(*bowl, (0.39, 0.42), "ceramic", "bowl")
    piece.box(around(w / 2, 0.22), (0.1, d - 0.05), (0, 0.37), "ceramic", "bowl", soft=0.04)
    piece.box((0, w), (d - 0.19, d), (0.36, h), "ceramic", "cistern", soft=0.025)


def basin(piece: Joinery, w: float, d: float, h: float) -> None:
    """A washbasin on a pedestal."""
    piece.turned(around(w / 2, 0.2), (d - 0.26, d - 0.06), (0, h - 0.17), "ceramic", "pedestal", sides=10)
    _hollow(piece, w, d, h - 0.17, h, 0.05)


def bathtub(piece: Joinery, w: float, d: float, h: float) -> None:
    """A built-in tub, its long side to the front."""
    _hollow(piece, w, d, 0.0, h, 0.08)


def _hollow(piece: Joinery, w: float, d: float, low: float, high: float, rim: float) -> None:
    piece.box((0.01, w - 0.01), (0.01, d - 0.01), (low, low + 0.06), "ceramic", "body")
    for x, y in zip(ends(w, rim), ends(d, rim), strict=True):
        piece.box(x, (0, d), (low, high), "ceramic", "body", soft=0.02)
        piece.box((0, w), y, (low, high), "ceramic", "body", soft=0.02)
    piece.box(around(w / 2, 0.03), (d - 0.05, d - 0.02), (high, high + 0.08), "metal")
    piece.box(around(w / 2, 0.03), (d - 0.16, d - 0.02), (high + 0.06, high + 0.085), "metal")


def plant(piece: Joinery, w: float, d: float, h: float) -> None:
    """A bush in a pot."""
    piece.turned(around(w / 2, 0.55 * w), around(d / 2, 0.55 * d), (0, 0.28 * h), "stone", "pot", taper=(0.7, 1))
    piece.turned(around(w / 2, 0.03), around(d / 2, 0.03), (0.28 * h, 0.6 * h), "wood", sides=5)
    for level in np.linspace(0.5, 0.84, 5):
        directions = piece.rng.normal(size=(12, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        middle = np.r_[piece.rng.uniform(0.35, 0.65, 2), level]
        piece.solid((middle + directions * (0.35, 0.35, 0.16)) * (w, d, h), "leaf", "leaves")
