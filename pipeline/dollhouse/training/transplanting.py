"""Moving trained heads onto another backbone."""

from collections.abc import Iterable

import torch
from torch import Tensor

from dollhouse.training.learner import Learner

_RIDGE = 0.01  # against the standardised tokens' variance of one


@torch.no_grad()
def transplant(donor: Learner, learner: Learner, batches: Iterable[Tensor]) -> None:
    """Fit the layers that read the learner's tokens, by least squares, to give what the donor's give for the pictures.

    The other layers are the donor's already, so training starts from a network that works.
    """
    gram, moments, count = torch.tensor(0.0), torch.tensor(0.0), 0
    for pictures in batches:
        tokens = learner.standardised(learner.encode(pictures))[:, 1:].flatten(0, 1).float()
        tokens = torch.nn.functional.pad(tokens, (0, 1), value=1)
        wanted = _first_layers(donor, pictures)[:, 1:].flatten(0, 1)
        gram, moments, count = gram + tokens.T @ tokens, moments + tokens.T @ wanted, count + len(tokens)
    fitted = torch.linalg.solve(gram + _RIDGE * count * torch.eye(len(gram), device=gram.device), moments).T
    for layer, rows in zip(("head.reduce", "detect.reduce"), fitted.chunk(2), strict=True):
        learner.trained[f"{layer}.weight"].copy_(rows[:, :-1])
        learner.trained[f"{layer}.bias"].copy_(rows[:, -1])
    learner.trained["head.context.weight"].zero_()


def _first_layers(network: Learner, pictures: Tensor) -> Tensor:
    """(batch, tokens, channels): the inputs of the two heads, side by side."""
    tokens = network.standardised(network.encode(pictures)).float()

    def through(layer: str, inputs: Tensor) -> Tensor:
        return torch.nn.functional.linear(inputs, network.trained[f"{layer}.weight"], network.trained[f"{layer}.bias"])

    context = through("head.context", tokens[:, :1, -network.spec.width :])
    return torch.cat([through("head.reduce", tokens) + context, through("detect.reduce", tokens)], dim=2)
