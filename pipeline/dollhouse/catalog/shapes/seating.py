"""Sofas, chairs and stools."""

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, around, divide, ends

_SEAT = 0.45  # height of a seat
_SOFA_DEPTH = 0.92  # of the straight part of an L-shaped sofa


def sofa(piece: Joinery, w: float, d: float, h: float, *, arms: str, legs: float, wing: str = "none") -> None:
    """An upholstered seat of any width. A "chaise" or "corner" wing reaches forward on the left."""
    front = 0.0 if wing == "none" else d - _SOFA_DEPTH
    arm = {"none": 0.0, "slim": 0.1, "block": 0.2, "rolled": 0.22}[arms]
    rounding = 0.1 if arms == "rolled" else 0.03
    piece.legs((0.04, w - 0.04), (front + 0.04, d - 0.04), legs, 0.05, "wood", round_=True)
    piece.box((0.01, w - 0.01), (front + 0.03, d - 0.01), (legs, 0.3), "fabric", "seat", soft=0.02)
    piece.box((0, w), (d - 0.17, d), (legs, h - 0.07), "fabric", "back", soft=0.04)
    left = 0.3 if wing == "corner" else arm
    for x in divide((left, w - arm), round((w - 2 * arm) / 0.68), 0.01):
        piece.box(x, (front, d - 0.2), (0.29, _SEAT), "fabric", "seat", soft=0.05)
        piece.box(x, (d - 0.36, d - 0.17), (_SEAT - 0.03, h), "fabric", "back", soft=0.07, lean=0.08)
    for x in ends(w, arm)[wing == "corner" :] if arm else ():
        piece.box(x, (front + 0.02, d - 0.1), (legs, min(0.63, h - 0.08)), "fabric", x, soft=rounding)
    if wing != "none":
        piece.legs((0.04, 0.86), (0.04, front), legs, 0.05, "wood", round_=True)
        piece.box((0.01, 0.9), (0.02, front + 0.05), (legs, 0.3), "fabric", "wing", soft=0.02)
        piece.box((0.02, 0.9), (0, front), (0.29, _SEAT), "fabric", "wing", soft=0.05)
    if wing == "corner":
        piece.box((0, 0.17), (0, d - 0.1), (legs, h - 0.07), "fabric", "wing back", soft=0.04)
        for y in divide((0.02, d - 0.3), round(d / 0.75), 0.01):
            piece.box((0.12, 0.32), y, (_SEAT - 0.03, h), "fabric", "wing back", soft=0.07)


def chair(piece: Joinery, w: float, d: float, h: float, *, back: str, arms: bool, frame: str) -> None:
    """A chair on four legs."""
    padded, rake = back == "padded", 0.06
    rear = (d - rake - 0.035, d - rake)
    piece.legs((0, w), (0.01, d - rake), _SEAT - 0.05, 0.04, frame)
    seat = (0, w), (0, d - rake), (_SEAT - 0.08, _SEAT + 0.02 * padded)
    piece.box(*seat, "fabric" if padded else frame, "seat", soft=0.03 * padded)

    def splat(x: tuple[float, float], low: float, high: float, soft: float = 0.0) -> None:
        start = rake * (low - _SEAT) / (h - _SEAT)
        y = (rear[0] + start - soft, rear[1] + start)
        lean = rake * (high - low) / (h - _SEAT)
        piece.box(x, y, (low, high), "fabric" if soft else frame, "back", lean=lean, soft=soft)

    if padded:
        splat((0, w), _SEAT, h, soft=0.025)
    else:
        for x in ends(w, 0.04):
            splat(x, _SEAT, h)
        splat((0.04, w - 0.04), h - (0.22 if back == "panel" else 0.08), h)
        for z in divide((_SEAT + 0.05, h - 0.1), 2, 0.3 * (h - 0.6)) if back == "ladder" else ():
            splat((0.04, w - 0.04), *z)
        for x in divide((0.06, w - 0.06), 4, 0.045) if back == "spindle" else ():
            splat(x, _SEAT, h - 0.08)
    for x in ends(w, 0.045) if arms else ():
        piece.box(x, (0.02, d - rake), (0.63, 0.66), frame, x)
        piece.box(x, (0.02, 0.06), (_SEAT, 0.63), frame)


def office_chair(piece: Joinery, w: float, d: float, h: float, *, arms: bool) -> None:
    """A swivel chair on a five-spoked base."""
    hub = np.array([w / 2, d / 2])
    for angle in np.arange(5) * 2 * np.pi / 5 + np.pi / 2:
        along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        tip = hub + along * (min(w, d) / 2 - 0.03)
        spoke = [[*(end + side * across), z] for end in (hub, tip) for side in (-0.02, 0.02) for z in (0.06, 0.1)]
        piece.solid(np.array(spoke), "dark")
        piece.turned(around(tip[0], 0.05), around(tip[1], 0.05), (0, 0.06), "dark", sides=5)
    piece.turned(around(w / 2, 0.07), around(d / 2, 0.07), (0.08, _SEAT - 0.04), "metal", "column", sides=6)
    piece.box((0.05, w - 0.05), (0.02, d - 0.1), (_SEAT - 0.05, _SEAT + 0.05), "accent", "seat", soft=0.04)
    piece.box(around(w / 2, 0.07), (d - 0.11, d - 0.07), (_SEAT - 0.03, 0.7), "dark")
    piece.box((0.07, w - 0.07), (d - 0.15, d - 0.06), (_SEAT + 0.1, h), "accent", "back", soft=0.04, lean=0.06)
    for x in ends(w, 0.05) if arms else ():
        piece.box(x, (0.12, d - 0.17), (0.65, 0.68), "dark")
        piece.box(x, around(d / 2, 0.04), (_SEAT, 0.65), "dark")


def stool(piece: Joinery, w: float, d: float, h: float, *, round_: bool, frame: str) -> None:
    """A backless seat with a foot rail."""
    inset = 0.15 * w if round_ else 0.01
    (piece.turned if round_ else piece.box)((0, w), (0, d), (h - 0.06, h), "wood", "seat")
    piece.legs((inset, w - inset), (inset, d - inset), h - 0.06, 0.04, frame, proxy=True)
    for y in ends(d, 0.02, inset + 0.01):
        piece.box((inset, w - inset), y, around(0.35 * h, 0.025), frame)


def ottoman(piece: Joinery, w: float, d: float, h: float, *, legs: float) -> None:
    """A padded footstool or bench."""
    piece.legs((0.03, w - 0.03), (0.03, d - 0.03), legs, 0.05, "wood", round_=True)
    piece.box((0, w), (0, d), (legs, h), "fabric", "seat", soft=0.05)
