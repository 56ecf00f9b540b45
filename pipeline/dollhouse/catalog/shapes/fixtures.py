"""Appliances, lamps, and bathroom fittings."""

import itertools

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, around, divide, ends
from dollhouse.catalog.shapes.storage import fronts


def appliance(piece: Joinery, w: float, d: float, h: float, *, front: str, finish: str) -> None:
    """A refrigerator with "stacked" or "paired" doors, a "cooker", a "dishwasher" or a "washer"."""
    piece.box((0, w), (0.04, d), (0, h), finish, "body", soft=0.015)
    if front == "paired":
        fronts(piece, (0, w), 0.04, (0.06, h), 2, 1, finish)
    elif front == "stacked":
        for z in ((0.06, 0.68 * h), (0.68 * h, h)):
            fronts(piece, (0, w), 0.04, z, 1, 1, finish)
    else:
        piece.box(around(w / 2, 0.8 * w), (0, 0.04), around(0.78 * h, 0.025), "metal")
    if front == "dishwasher":
        piece.box((0.01, w - 0.01), (0.03, 0.04), (0.85 * h, h - 0.01), "dark")
    if front in ("cooker", "washer"):
        piece.box(around(w / 2, 0.72 * w), (0.02, 0.04), (0.25 * h, 0.7 * h), "dark", soft=0.01)
    if front == "cooker":
        for x, y in itertools.product(divide((0, w), 2, 0.1), divide((0.04, d), 2, 0.1)):
            piece.turned(x, y, (h, h + 0.01), "dark", sides=12)
        for x in divide((0.05, w - 0.05), 5, (w - 0.1) / 5 - 0.035):
            piece.box(x, (0.015, 0.04), around(0.9 * h, 0.035), "dark")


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


def inset_sink(piece: Joinery, w: float, d: float, h: float) -> None:
    """The rim and the tap of a sink that is let into a worktop."""
    piece.box((0, w), (0, d), (0, 0.008), "metal", "rim")
    for x in divide((0.02, w - 0.02), round(w / 0.42), 0.03):
        piece.box(x, (0.03, d - 0.09), (0.008, 0.01), "accent", "rim")
    piece.box(around(w / 2, 0.03), (d - 0.06, d - 0.03), (0.008, h), "metal")
    piece.box(around(w / 2, 0.025), (d - 0.22, d - 0.03), (h - 0.025, h), "metal")


def shower(piece: Joinery, w: float, d: float, h: float) -> None:
    """A tray, the frame of its glass, and the shower's head."""
    piece.box((0, w), (0, d), (0, 0.08), "ceramic", "tray", soft=0.015)
    for x, y in itertools.product(ends(w, 0.03), ends(d, 0.03)):
        piece.box(x, y, (0.08, h), "metal", (x, y))
    for x, y in zip(ends(w, 0.03), ends(d, 0.03), strict=True):
        piece.box(x, (0, d), (h - 0.03, h), "metal")
        piece.box((0, w), y, (h - 0.03, h), "metal")
    piece.box(around(0.55 * w, 0.02), (0, 0.02), (0.08, h), "metal")
    piece.box(around(w / 2, 0.025), (d - 0.03, d), (1.0, h - 0.06), "metal")
    piece.turned(around(w / 2, 0.2), (d - 0.24, d - 0.02), (h - 0.1, h - 0.07), "metal", sides=10)


def microwave(piece: Joinery, w: float, d: float, h: float, *, finish: str) -> None:
    """A box with a window and a keypad."""
    piece.box((0, w), (0.02, d), (0, h), finish, "body", soft=0.008)
    piece.box((0.03, 0.7 * w), (0.012, 0.02), (0.04, h - 0.04), "glass")
    piece.box((0.8 * w, w - 0.02), (0.012, 0.02), (0.04, h - 0.04), "accent")
    piece.box(around(0.75 * w, 0.015), (0, 0.02), (0.05, h - 0.05), "metal")


def pendant(piece: Joinery, w: float, d: float, h: float, *, shade: str) -> None:
    """A lamp on the ceiling: a "drum" or "cone" on a cord, a "flush" bowl, or a "chandelier"."""
    if shade == "flush":
        piece.turned((0, w), (0, d), (0, h), "linen", "shade", taper=(0.55, 1))
        return
    body = min(0.55 * h, 0.3)
    piece.turned(around(w / 2, 0.1), around(d / 2, 0.1), (h - 0.02, h), "dark", sides=8)
    piece.turned(around(w / 2, 0.016), around(d / 2, 0.016), (0.02, h - 0.02), "dark", sides=4)
    if shade != "chandelier":
        piece.turned((0, w), (0, d), (0, body), "linen", "shade", taper=(1, 1 if shade == "drum" else 0.25))
        return
    middle = np.array([w / 2, d / 2])
    for angle in np.arange(6) * np.pi / 3:
        x, y = end = middle + (middle - 0.05) * (np.cos(angle), np.sin(angle))
        piece.solid(np.array([(*middle, 0), (*middle, 0.04), (*(end + 0.01), body / 2), (x, y, body / 2.4)]), "dark")
        piece.turned(around(x, 0.1), around(y, 0.1), (body / 2, body), "linen", "shade", taper=(1, 0.7), sides=8)


def sconce(piece: Joinery, w: float, d: float, h: float) -> None:
    """A shade on an arm from the wall."""
    piece.box(around(w / 2, 0.07), (d - 0.015, d), (0, 0.45 * h), "metal")
    piece.box(around(w / 2, 0.015), (0.4 * d, d), around(0.2 * h, 0.015), "metal")
    piece.turned(around(w / 2, 0.015), around(0.42 * d, 0.015), (0.2 * h, 0.45 * h), "metal", sides=4)
    piece.turned((0, w), (0, 0.85 * d), (0.45 * h, h), "linen", "shade", taper=(1, 0.7), sides=12)
