"""Muon (Jordan et al. 2024): momentum whose every direction is given the same length.

A head of a few layers learns in about a third of the steps that AdamW needs.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_ITERATIONS, _POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)  # of the Newton-Schulz iteration
_ADAM_STEP = 0.2  # the usual size of AdamW's steps, over its rate: with it, both take the same rates


class Muon(torch.optim.Optimizer):
    """Torch's own takes no convolutions."""

    def __init__(self, group: dict[str, Any], weight_decay: float, precision: torch.dtype) -> None:
        super().__init__([group], {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            mean = self.state[weight].setdefault("mean", torch.zeros_like(weight)).lerp_(weight.grad, 1 - _MOMENTUM)
            direction = orthogonalised(weight.grad.lerp(mean, _MOMENTUM).flatten(1).to(self._precision))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"] * _ADAM_STEP * max(direction.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With the same singular vectors, and singular values near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix, (first, third, fifth) = matrix / (matrix.norm() + 1e-7), _POLYNOMIAL
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
