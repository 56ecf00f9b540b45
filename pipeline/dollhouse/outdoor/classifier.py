"""Boosted trees that label superpixels, held as plain arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from dollhouse.cues.weights import read_weights
from dollhouse.jit import checked_kernel
from dollhouse.outdoor.classes import FIVE, NAMES
from dollhouse.outdoor.features import describe, probed
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array

OUTDOOR_FILE = "outdoor.safetensors"


@dataclass(frozen=True, eq=False)
class Trees:
    """Tree `t` starts at node `roots[t]` and votes for class `t % 7`."""

    baseline: Array
    roots: Array
    nodes: Array
    """Rows of: the feature, or -1 for a leaf; the threshold, or the leaf's vote; the nodes for low, high and NaN."""

    def labels(self, features: Array) -> Array:
        """The likeliest of five classes and, for a plane, the likeliest way for it to face."""
        odds = softmax(self.baseline + _votes(self.nodes, self.roots.astype(int), features.astype(np.float32)), axis=1)
        kind = (odds @ np.eye(FIVE.max() + 1)[FIVE]).argmax(axis=1)
        return np.where(kind[:, None] == FIVE, odds, -1).argmax(axis=1).astype(np.uint8)


@checked_kernel
def _votes(nodes: Array, roots: Array, features: Array) -> Array:
    votes = np.zeros((len(features), len(NAMES)))
    for tree in range(len(roots)):
        for row in range(len(features)):
            at = roots[tree]
            while nodes[at, 0] >= 0:
                value = features[row, int(nodes[at, 0])]
                at = int(nodes[at, 4 if np.isnan(value) else 2 if value <= nodes[at, 1] else 3])
            votes[row, tree % len(NAMES)] += nodes[at, 1]
    return votes


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear probe on the backbone, and the trees that weigh it against the other features."""

    probe: Array
    trees: Trees

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_weights(path)
        return cls(arrays.pop("probe"), Trees(**arrays))

    def labels(self, view: View) -> Array:
        """Each superpixel's class."""
        return self.trees.labels(np.hstack(list(describe(view, probed(view.tokens, self.probe)).values())))
