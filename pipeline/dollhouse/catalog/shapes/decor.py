"""Plants, and what hangs on walls or lies on floors."""

import numpy as np

from dollhouse.catalog.shapes.joinery import Joinery, around, divide, ends
from dollhouse.scene.arrays import Array

_GOLDEN_ANGLE = 2.39996  # radians between one leaf and the next, as on a real stem
_LEAVES = {"leafy": 26, "bushy": 14}


def plant(piece: Joinery, w: float, d: float, h: float, *, foliage: str = "bushy", held_by: str = "") -> None:
    """A "leafy" or "bushy" plant in a pot, which a "ledge" or "cords" may hold."""
    rim, across = min(0.33 * h, 0.38), min(0.45 * w, 0.36)
    pot = around(w / 2, across), around(d / 2, across)
    piece.turned(*pot, (0, rim), "stone", "pot", taper=(0.75, 1), sides=10)
    if held_by == "ledge":
        piece.box(around(w / 2, 0.8 * w), (pot[1][0], d), (-0.02, 0), "wood")
    for x in ends(across, 0.006, 0.01) if held_by == "cords" else ():
        piece.box((pot[0][0] + x[0], pot[0][0] + x[1]), around(d / 2, 0.006), (rim, h), "linen")
    count, root = _LEAVES[foliage], np.array([w / 2, d / 2, rim])
    for number in range(count):
        rise, angle = (number + 0.5) / count, number * _GOLDEN_ANGLE
        outward = np.array([np.cos(angle) * w / 2, np.sin(angle) * d / 2, 0])
        tip = root + outward * np.sqrt(1 - (1.4 * rise - 0.45) ** 2) + (0, 0, (h - rim) * (0.15 + 0.85 * rise))
        (_leaf if foliage == "leafy" else _tuft)(piece, root, tip, w)


def _leaf(piece: Joinery, root: Array, tip: Array, plant_width: float) -> None:
    stalk = tip - root
    sideways = np.cross(stalk, (0, 0, 1)) + piece.rng.normal(0, 0.05 * plant_width, 3)
    sideways *= 0.11 * plant_width / np.linalg.norm(sideways)
    widest = root + 0.65 * stalk + (0, 0, 0.07 * plant_width)
    piece.solid(np.array([root + 0.1 * stalk, tip, widest + sideways, widest - sideways]), "leaf", "leaves")


def _tuft(piece: Joinery, root: Array, tip: Array, plant_width: float) -> None:
    directions = piece.rng.normal(size=(9, 3))
    directions *= 0.19 * plant_width / np.linalg.norm(directions, axis=1, keepdims=True)
    piece.solid(np.r_[root + 0.72 * (tip - root) + directions, [tip, root + 0.2 * (tip - root)]], "leaf", "leaves")


def framed(piece: Joinery, w: float, d: float, h: float, *, shows: str, frame: str, oval: bool = False) -> None:
    """A picture or a mirror, whose face is of the material `shows`. One that is deeper than a frame has a stand."""
    thickness, border = min(d, 0.03), min(0.035, 0.09 * min(w, h))
    if oval:
        ring = np.array([(np.cos(angle), 0, np.sin(angle)) for angle in np.arange(20) * np.pi / 10])
        for inset, front, material in ((0, 0.004, frame), (border, 0, shows)):
            rim = ring * (w / 2 - inset, 0, h / 2 - inset) + (w / 2, front, h / 2)
            piece.solid(np.r_[rim, np.add(rim, (0, thickness - 0.005, 0))], material, "sheet")
        return
    piece.box((0, w), (0.004, thickness), (0, h), frame, "sheet")
    piece.box((border, w - border), (0.002, 0.004), (border, h - border), "linen" if shows != "silver" else shows)
    if shows != "silver":
        piece.box(around(w / 2, w - 5 * border), (0, 0.002), around(h / 2, h - 5 * border), shows)
    if d > thickness:
        piece.box(around(w / 2, 0.3 * w), (thickness, d), (0, 0.01), frame)


def rug(piece: Joinery, w: float, d: float, h: float, *, round_: bool) -> None:
    """A rug with a border."""
    add = piece.turned if round_ else piece.box
    add((0, w), (0, d), (0, h - 0.002), "accent", "pile")
    add((0.08, w - 0.08), (0.08, d - 0.08), (h - 0.002, h), "fabric")


def curtain(piece: Joinery, w: float, d: float, h: float, *, cloth: str) -> None:
    """One pleated panel on its rail."""
    piece.box((0, w), around(d / 2, 0.02), (h - 0.02, h), "metal")
    for left, right in divide((0, w), round(w / 0.13)):
        pleat = [(left, d), (right, d), (0.7 * left + 0.3 * right, 0), (0.3 * left + 0.7 * right, 0)]
        piece.solid(np.array([(x, y, z) for x, y in pleat for z in (0, h - 0.02)]), cloth, "cloth")


def fireplace(piece: Joinery, w: float, d: float, h: float, *, finish: str) -> None:
    """A surround with a mantelpiece and a hearth."""
    jamb, lintel = 0.2 * w, 0.68 * h
    piece.box((0, w), (0, d), (h - 0.06, h), finish, "body")
    piece.box((0.04, w - 0.04), (0.05, d), (lintel, h - 0.06), finish, "body")
    for x in ends(w, jamb - 0.04, 0.04):
        piece.box(x, (0.05, d), (0, lintel), finish, "body")
    piece.box((jamb, w - jamb), (0.6 * d, d), (0, lintel), "dark", "body")
    piece.box((0, w), (0, d), (0, 0.04), "stone", "body")
