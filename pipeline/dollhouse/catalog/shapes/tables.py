"""Tables and desks."""

from dollhouse.catalog.shapes.joinery import Joinery, around, ends
from dollhouse.catalog.shapes.storage import fronts

_TOP = 0.04  # thickness of a table top


def table(piece: Joinery, w: float, d: float, h: float, *, base: str, shelf: bool = False) -> None:
    """A rectangular table on "square", "round" or "metal" legs, on "panels", a "trestle" or a solid "block"."""
    under = h - _TOP
    piece.box((0, w), (0, d), (under, h), "wood", "top")
    if base == "block":
        piece.box((0.02, w - 0.02), (0.02, d - 0.02), (0, under), "wood", "top")
    elif base == "panels":
        for x in ends(w, 0.04):
            piece.box(x, (0, d), (0, under), "wood", x)
    elif base == "trestle":
        for x in ends(w, 0.07, 0.1 * w):
            piece.box(x, around(d / 2, 0.3 * d), (0.06, under), "wood", x)
            piece.box(x, around(d / 2, 0.8 * d), (0, 0.06), "wood")
        piece.box(around(w / 2, 0.8 * w), around(d / 2, 0.04), around(0.35 * h, 0.08), "wood")
    else:
        x, y = (0.02, w - 0.02), (0.02, d - 0.02)
        material, thickness = ("dark", 0.035) if base == "metal" else ("wood", 0.045 + 0.015 * w)
        piece.legs(x, y, under, thickness, material, round_=base == "round", proxy=True)
        piece.box((0.03, w - 0.03), (0.03, d - 0.03), (under - 0.05, under), material, "top")
    if shelf and base != "block":
        piece.box((0.03, w - 0.03), (0.03, d - 0.03), (0.12, 0.145), "wood", "shelf")


def round_table(piece: Joinery, w: float, d: float, h: float, *, base: str) -> None:
    """A round or oval table on a "pedestal", on "legs" or a solid "drum"."""
    under = h - _TOP
    piece.turned((0, w), (0, d), (under, h), "wood", "top", sides=24)
    if base == "pedestal":
        piece.turned(around(w / 2, 0.14 * d), around(d / 2, 0.14 * d), (0.04, under), "wood", "column", sides=8)
        piece.turned(around(w / 2, 0.55 * d), around(d / 2, 0.55 * d), (0, 0.07), "wood", taper=(1, 0.3))
    elif base == "drum":
        piece.turned(around(w / 2, 0.92 * w), around(d / 2, 0.92 * d), (0, under), "wood", "top")
    else:
        piece.legs(around(w / 2, 0.66 * w), around(d / 2, 0.66 * d), under, 0.055, "wood", round_=True, proxy=True)


def desk(piece: Joinery, w: float, d: float, h: float, *, pedestals: int, screen: bool) -> None:
    """A desk on drawer pedestals or side panels, perhaps with a modesty `screen` at the back."""
    under = h - _TOP
    piece.box((0, w), (0, d), (under, h), "wood", "top")
    for side, (wide, thin) in enumerate(zip(ends(w, 0.38, 0.01), ends(w, 0.035, 0.01), strict=True)):
        piece.box(wide if side < pedestals else thin, (0.03, d - 0.01), (0, under), "wood", side)
        if side < pedestals:
            fronts(piece, wide, 0.03, (0.06, under), columns=1, rows=3, material="wood")
    if screen:
        piece.box((0.04, w - 0.04), (d - 0.04, d - 0.02), (0.25, under), "wood", "screen")
