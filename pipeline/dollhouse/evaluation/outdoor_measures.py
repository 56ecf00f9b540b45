"""How well pop-ups agree with labelled street photos (K 4.7)."""

from collections.abc import Mapping

import cv2
import numpy as np

from dollhouse.evaluation.streets import Street
from dollhouse.io.files import Folder
from dollhouse.outdoor.classes import FIVE, FRONT, GROUND, NAMES, THREE
from dollhouse.scene.arrays import Array

_WITHIN = 40.0  # metres


def confusion(truth: Array, found: Array) -> Array:
    """(7, 7) pixels by true and by found class."""
    known = truth < len(NAMES)
    return np.bincount(truth[known].astype(int) * len(NAMES) + found[known], minlength=len(NAMES) ** 2).reshape(
        len(NAMES), -1
    )


def accuracies(counts: Array) -> dict[str, float]:
    """The seven classes rest on derived directions."""
    groupings = {"three_classes": THREE, "five_classes": FIVE, "seven_classes": np.arange(len(NAMES))}
    return {
        name: round(float(counts[np.equal.outer(of, of)].sum() / counts.sum()), 4) for name, of in groupings.items()
    }


def confusion_table(counts: Array) -> str:
    """Markdown, with each true class's pixels as percentages."""
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    rows = [
        f"| {name} | {' | '.join(f'{share:.0f}' for share in row)} |" for name, row in zip(NAMES, shares, strict=True)
    ]
    return "\n".join([f"| true \\ found | {' | '.join(NAMES)} |", "|---" * (len(NAMES) + 1) + "|", *rows, ""])


def read_map(folder: Folder, name: str) -> Array:
    return cv2.imdecode(np.frombuffer(folder.require(name), np.uint8), cv2.IMREAD_UNCHANGED)


def depth_errors(street: Street, depth_mm: Array) -> Mapping[str, Array]:
    """Relative errors on ground and on buildings, within 40 m. A pixel without a depth is wholly wrong."""
    if (nearness := street.nearness()) is None:
        return {}
    errors, labels = np.abs(depth_mm / 1000 * nearness - 1), street.labels()
    return {
        name: errors[(labels == label) & (nearness > 1 / _WITHIN)]
        for name, label in (("ground", GROUND), ("building", FRONT))
    }
