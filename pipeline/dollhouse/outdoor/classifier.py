"""Boosted trees that label superpixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from dollhouse.cues.onnx_network import single_threaded_session
from dollhouse.errors import DollhouseError
from dollhouse.outdoor.classes import FIVE
from dollhouse.outdoor.features import describe, probed
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array

OUTDOOR_FILE = "outdoor.safetensors"


class Trees:
    """An ONNX model from a superpixel's features to the probabilities of the seven classes."""

    def __init__(self, model: bytes) -> None:
        self.model, self._session = model, single_threaded_session(model)

    def labels(self, features: Array) -> Array:
        """The likeliest of five classes and, for a plane, the likeliest way for it to face."""
        (odds,) = self._session.run(["probabilities"], {"X": features.astype(np.float32)})
        kind = (odds @ np.eye(FIVE.max() + 1)[FIVE]).argmax(axis=1)
        return np.where(kind[:, None] == FIVE, odds, -1).argmax(axis=1).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear probe on the backbone, and the trees that weigh it against the other features."""

    probe: Array
    trees: Trees

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        if "trees" not in arrays:
            raise DollhouseError(f"{path} has its trees in an older form. Run `dollhouse train outdoor` again.")
        return cls(arrays["probe"].astype(np.float32), Trees(arrays["trees"].tobytes()))

    def file_content(self) -> bytes:
        return save({"probe": self.probe.astype(np.float16), "trees": np.frombuffer(self.trees.model, np.uint8)})

    def labels(self, view: View) -> Array:
        """Each superpixel's class."""
        return self.trees.labels(np.hstack(list(describe(view, probed(view.tokens, self.probe)).values())))
