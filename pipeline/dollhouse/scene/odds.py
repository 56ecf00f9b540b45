"""Between probabilities and their logits. SciPy's take a tenth of a second to import."""

from typing import Any

import numpy as np

from dollhouse.scene.arrays import Array


def expit(logits: Any) -> Any:
    return np.exp(-np.logaddexp(0, -logits))


def logit(chances: Any) -> Any:
    return np.log(chances / (1 - chances))


def softmax(logits: Any, axis: int | None = None) -> Array:
    odds = np.exp(logits - np.max(logits, axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)
