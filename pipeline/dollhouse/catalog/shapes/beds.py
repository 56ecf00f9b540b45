"""Beds. The head is at the back."""

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, Span, around, divide, ends
from dollhouse.scene.categories import Surface

_BOARD = 0.07  # thickness of head and foot boards, and of posts
_MATTRESS = 0.22


def bed(piece: Joinery, w: float, d: float, h: float, *, head: str, top: float, foot: bool, draped: bool) -> None:
    """A made bed with its mattress `top` metres high; `h` is the height of the headboard or canopy."""
    length = (_BOARD if foot else 0.0, d - (0.0 if head == "none" else _BOARD))
    clearance = 0.02 if draped else max(top - _MATTRESS - 0.16, 0.05)
    piece.legs((0.045, w - 0.045), (0.045, d - 0.045), clearance, 0.06, "wood")
    piece.box((0.04, w - 0.04), (0.04, length[1]), (clearance, top - _MATTRESS), "wood", "body")
    _bedding(piece, (0, w), length, top, hem=0.08 if draped else top - _MATTRESS - 0.04)
    if head != "none":
        _board(piece, w, (d - _BOARD, d), min(h, 1.25) if head == "canopy" else h, head, "head")
    if foot:
        _board(piece, w, (0, _BOARD), top + 0.12, "panel" if head == "padded" else head, "foot")
    if head == "canopy":
        piece.legs((0, w), (0, d), h, _BOARD, "wood", proxy=True)
        for x, y in zip(ends(w, 0.04), ends(d, 0.04), strict=True):
            piece.box(x, (0, d), (h - 0.05, h), "wood")
            piece.box((0, w), y, (h - 0.05, h), "wood")


def bunk_bed(piece: Joinery, w: float, d: float, h: float, *, frame: str) -> None:
    """Two berths, with guard rails and a ladder."""
    piece.legs((0, w), (0, d), h, 0.06, frame, proxy=True)
    for top in (0.48, h - 0.25):
        piece.box((0.01, w - 0.01), (0.01, d - 0.01), (top - 0.3, top - 0.18), frame, top)
        _bedding(piece, (0.04, w - 0.04), (0.06, d - 0.06), top, hem=top - 0.18, proxy=top)
        for y in ends(d, 0.03, 0.015):
            piece.box((0, w), y, (top + 0.12, top + 0.22), frame)
    for x in ends(w, 0.025):
        piece.box(x, (0.55, d), (h - 0.13, h - 0.04), frame)
    piece.box((0, 0.03), (0.5, 0.55), (0, h - 0.04), frame)
    for z in np.arange(0.55, h - 0.5, 0.27):
        piece.box((0, 0.03), (0.06, 0.5), around(z, 0.04), frame)


def _bedding(piece: Joinery, x: Span, y: Span, top: float, hem: float, proxy: object = "body") -> None:
    sheet = (x[0] + 0.02, x[1] - 0.02)
    piece.box(sheet, (y[0] + 0.02, y[1]), (top - _MATTRESS, top - 0.02), "linen", proxy, soft=0.05)
    piece.box(x, (y[0], y[1] - 0.5), (hem, top), "fabric", proxy, soft=0.06)
    for span in divide((x[0] + 0.06, x[1] - 0.06), 1 + (x[1] - x[0] > 1.25), 0.05):
        place = (y[1] - 0.44, y[1] - 0.12), (top - 0.03, top + 0.2)
        piece.box(span, *place, "linen", proxy, soft=0.09, lean=0.1, surface=Surface.PILLOW)


def _board(piece: Joinery, w: float, y: Span, h: float, style: str, proxy: str) -> None:
    thin = (y[0] + 0.02, y[1] - 0.02)
    if style == "padded":
        for x in divide((0, w), round(w / 0.4)):
            piece.box(x, y, (0.1, h), "accent", proxy, soft=0.03)
        return
    shoulder = h - min(0.2, h / 6) * (style == "arched")
    for x in ends(w, _BOARD):
        piece.box(x, y, (0, shoulder), "wood", proxy)
    if style == "arched":
        across = np.linspace(0, 1, 9)
        outline = np.r_[np.c_[across * w, shoulder + (h - shoulder) * np.sin(across * np.pi)], [[0, 0.2], [w, 0.2]]]
        piece.solid(np.concatenate([np.insert(outline, 1, side, axis=1) for side in thin]), "wood", proxy)
        return
    piece.box((_BOARD, w - _BOARD), y, (h - 0.09, h - 0.01), "wood", proxy)
    slats = divide((_BOARD, w - _BOARD), round(w / 0.13), 0.07) if style == "slatted" else [(_BOARD, w - _BOARD)]
    for x in slats:
        piece.box(x, thin, (0.2, h - 0.09), "wood", proxy)


def crib(piece: Joinery, w: float, d: float, h: float, *, finish: str) -> None:
    """A mattress behind bars, its long side to the front."""
    piece.legs((0, w), (0, d), h, 0.045, finish)
    piece.box((0.03, w - 0.03), (0.03, d - 0.03), (0.25, 0.42), "linen", "body", soft=0.02)
    for x, y in zip(ends(w, 0.025, 0.01), ends(d, 0.025, 0.01), strict=True):
        piece.box(x, (0.04, d - 0.04), (0.22, h - 0.02), finish, "body")
        for z in ((0.22, 0.27), (h - 0.07, h - 0.02)):
            piece.box((0.04, w - 0.04), y, z, finish, "body")
        for middle in np.linspace(0.12, w - 0.12, round(w / 0.1)):
            piece.box((middle - 0.012, middle + 0.012), y, (0.27, h - 0.07), finish, "body")
