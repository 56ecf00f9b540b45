"""Choosing where the cue network runs."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from dollhouse.cues.architecture import Outputs
from dollhouse.cues.onnx_network import OnnxNetwork
from dollhouse.errors import DollhouseError, missing_extra
from dollhouse.scene.arrays import Array

DeviceName = Literal["auto", "cpu", "cuda"]


class Network(Protocol):
    """The cue network on some device."""

    batch_size: int
    description: str

    def __call__(self, pictures: Sequence[Array], guides: Sequence[Array]) -> list[Outputs]:
        """Outputs without a batch axis, from at most `batch_size` (rows, columns, 3) uint8 RGB inputs."""


def open_network(device: DeviceName, trained: Path) -> Network:
    """The network on that device. "auto" takes CUDA where there is a card, and torch can use it."""
    has_torch = importlib.util.find_spec("torch") is not None
    if device == "cuda" and not has_torch:
        raise missing_extra("The backbone on CUDA", "torch")
    if device == "cuda" or (device == "auto" and has_torch and any(Path("/dev").glob("nvidia[0-9]*"))):
        import torch

        from dollhouse.cues.torch_network import TorchNetwork

        if torch.cuda.is_available():
            return TorchNetwork(trained, torch.device("cuda", torch.cuda.current_device()))
        if device == "cuda":
            raise DollhouseError(
                "torch finds no CUDA device. Install its CUDA build and a driver, or use --device cpu."
            )
    return OnnxNetwork(trained)
