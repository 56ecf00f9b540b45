"""The unit and the up axis of a file: as it states them, unless furniture of that size cannot be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dollhouse.catalog.importing.names import Meaning
from dollhouse.catalog.importing.recognition import POSSIBLE, built_in
from dollhouse.catalog.likeness import Shape
from dollhouse.io.tables.lengths import METRES
from dollhouse.meshes.parts import FROM_X_UP, FROM_Y_UP, Geometry, Part

Unit = Literal["m", "cm", "mm", "in", "ft"]
Axis = Literal["x", "y", "z"]

TO_Z_UP = {"y": FROM_Y_UP, "z": np.eye(3), "x": FROM_X_UP}
LARGEST_PIECE = 6.0
PLAINLY_OFF = np.log(1.5)
"""A stated size nearer than this to the usual one may be a child's piece."""

_UNUSUAL = {"m": 0.0, "cm": 0.0, "mm": 0.0, "in": 0.05, "ft": 0.15}  # added to the misfit of a guess
_NO_UNIT, _Z_UP, _OVERRULING = 0.3, 0.05, 0.1
_FREE_SIZES = np.geomspace(0.25, 3.5, 80)  # metres that the longest side may have when no unit fits
_BODY_SIZED = {"bed", "sofa", "chair", "armchair", "table", "desk", "wardrobe", "toilet", "bathtub", "refrigerator"}
_SMALLEST = 0.03
_SHORT = 0.85  # of the longest side of its category's smallest piece


@dataclass(frozen=True)
class Overrides:
    """What the user says of all mesh files."""

    units: Unit | None = None
    up: Axis | None = None


def shape_of(parts: Sequence[Part]) -> Shape:
    return Shape.of_triangles(np.concatenate([part.corners for part in parts]))


def scale_note(metres: float, basis: str) -> str:
    unit = next((name for name, value in METRES.items() if np.isclose(value, metres)), f"{metres:.3g} m")
    return f"unit taken as {unit}, from {basis}"


def as_one_piece(geometry: Geometry, meaning: Meaning, given: Overrides) -> tuple[list[Part], float, list[str]]:
    """The parts, upright and in metres; how unlike any furniture they then are; and what was inferred."""
    stated_up = given.up or geometry.up
    options = []
    for up in [stated_up] if stated_up else ["y", "z"]:
        parts = [part.moved(TO_Z_UP[up]) for part in geometry.parts]
        misfit, metres = _best_scale(shape_of(parts), meaning, geometry.metres, given.units)
        unsure = misfit > POSSIBLE or bool(meaning.allowed and not meaning.categories)
        options.append((misfit + (0 if up != "z" else np.inf if unsure else _Z_UP), misfit, up, metres, parts))
    _, misfit, up, metres, parts = min(options, key=lambda option: option[0])
    notes = [] if stated_up else [f"{up.upper()} taken as up, from its shape"]
    notes += [] if given.units or metres == geometry.metres else [scale_note(metres, "its size")]
    return [part.moved(metres * np.eye(3)) for part in parts], misfit, notes


def _has_room_for_a_body(shape: Shape, metres: float, meaning: Meaning) -> bool:
    """Then an odd shape is no reason to doubt the unit."""
    size, sizes = shape.size * metres, built_in().shapes.sizes
    return any(
        built_in().is_possible(size, name) and size.max() > _SHORT * sizes[built_in().members[name]].max(axis=1).min()
        for name in meaning.categories
    )


def _best_scale(shape: Shape, meaning: Meaning, stated: float | None, forced: Unit | None) -> tuple[float, float]:
    longest, labelled = shape.size.max(), built_in()
    own = METRES[forced] if forced else stated
    if own:
        (misfit,) = labelled.misfits(shape, np.array([own]), meaning.categories)
        surely_furniture = meaning.categories & _BODY_SIZED and meaning.allowed == meaning.categories
        credible = _SMALLEST < longest * own < (LARGEST_PIECE if meaning.categories else 10 * LARGEST_PIECE)
        if (
            forced
            or misfit < POSSIBLE
            or (credible and not surely_furniture)
            or _has_room_for_a_body(shape, own, meaning)
        ):
            return float(misfit), own
    costs = {METRES[name]: cost + _OVERRULING if own else cost for name, cost in _UNUSUAL.items()}
    costs |= {own: 0.0} if own else {}
    if meaning.categories & _BODY_SIZED:
        free = [float(size / longest) for size in _FREE_SIZES]
        costs |= {scale: _NO_UNIT for scale in free if not own or abs(np.log(scale / own)) > PLAINLY_OFF}
    scales = np.array(list(costs))
    misfits = labelled.misfits(shape, scales, meaning.categories)
    best = (misfits + list(costs.values())).argmin()
    if misfits[best] < POSSIBLE and (meaning.categories or not meaning.allowed):
        return float(misfits[best]), float(scales[best])
    return np.inf, own or next((scale for scale in (1.0, 0.01) if longest * scale < LARGEST_PIECE), 0.001)
