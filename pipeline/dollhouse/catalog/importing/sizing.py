"""A piece at the size that a table gives."""

from dataclasses import replace

import numpy as np

from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.scanning import Scan
from dollhouse.catalog.importing.sheets import Facts
from dollhouse.catalog.likeness import Shape
from dollhouse.scene.arrays import Array

_DISTORTION = 3.0  # misfit per deviation, in logarithms, among the factors by which the sides are stretched
_RESCALED, _TURNED = 0.08, 0.04  # misfit for not keeping the file's scale, and its front


def sized(scan: Scan, categories: frozenset[str]) -> Scan:
    """Scaled as a whole to its row. Which of its sides is the width is settled here, since the scale depends on it."""
    if not any((*scan.facts.size, scan.facts.length)):
        return scan
    options = []
    for parity in sorted({turns % 2 for turns in scan.turns}):
        shape = scan.shape.turned(parity)
        size = _sides(scan.facts, shape.size)
        logs = np.log(np.array(size, float) / shape.size)
        factor = np.exp(np.nanmean(logs))
        likenesses = built_in().likenesses(Shape(shape.size * factor, shape.cells), (0, 2))
        misfit = min(likenesses[name].distance for name in categories or likenesses)
        cost = misfit + _DISTORTION * np.nanstd(logs) + _RESCALED * (abs(factor - 1) > 0.03) + _TURNED * parity
        options.append((cost, parity, factor, size))
    _, parity, factor, size = min(options, key=lambda option: option[0])
    return replace(
        scan,
        piece=replace(scan.piece, notes=tuple(note for note in scan.piece.notes if not note.startswith("unit"))),
        shape=Shape(scan.shape.size * factor, scan.shape.cells),
        facts=replace(scan.facts, size=size, length=None),
        turns=tuple(turns for turns in scan.turns if turns % 2 == parity),
    )


def _sides(facts: Facts, own: Array) -> tuple[float | None, ...]:
    """A bed's length is its depth, and a table's its width: the longer of the figures goes to the longer side."""
    width, depth, height = facts.size
    if not facts.length:
        return facts.size
    other = width or depth
    longer, shorter = (max(facts.length, other), min(facts.length, other)) if other else (facts.length, None)
    return (longer, shorter, height) if own[0] >= own[1] else (shorter, longer, height)
