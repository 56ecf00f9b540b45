"""The trained judge of a proposed pose: a network with one hidden layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from dollhouse.cues.weights import trained_file
from dollhouse.scene.arrays import Array

MERGER_FILE = "merger.safetensors"

_BIAS, _OUTPUT = "hidden bias", "output"


@dataclass(frozen=True, eq=False)
class Merger:
    """Each of `inputs` is one feature's weights into the hidden units."""

    inputs: Mapping[str, Array]
    bias: Array
    output: Array
    """A weight for each hidden unit, and then a bias."""

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """By default, the one in use."""
        arrays = load_file(path or trained_file(MERGER_FILE))
        return cls(arrays, arrays.pop(_BIAS), arrays.pop(_OUTPUT))

    def file_content(self) -> bytes:
        arrays = {**self.inputs, _BIAS: self.bias, _OUTPUT: self.output}
        return save({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})

    def logit(self, features: Mapping[str, float]) -> float:
        """The log odds that the pose is right."""
        hidden = self.bias + sum(self.inputs[name] * value for name, value in features.items())
        return float(hidden.clip(0) @ self.output[:-1] + self.output[-1])
