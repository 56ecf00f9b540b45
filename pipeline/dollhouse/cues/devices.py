"""Choosing where the cue network runs."""

import importlib.util
from pathlib import Path
from typing import Literal

from dollhouse.cues.extraction import Network
from dollhouse.cues.onnx_network import OnnxNetwork
from dollhouse.cues.weights import CUES_FILE, trained_file
from dollhouse.errors import DollhouseError, missing_extra

DeviceName = Literal["auto", "cpu", "cuda"]


def open_network(device: DeviceName) -> Network:
    """The network on that device. "auto" takes CUDA where there is a card, and torch can use it."""
    has_torch = importlib.util.find_spec("torch") is not None
    if device == "cuda" and not has_torch:
        raise missing_extra("The backbone on CUDA", "torch")
    if device == "cuda" or (device == "auto" and has_torch and any(Path("/dev").glob("nvidia[0-9]*"))):
        import torch

        from dollhouse.cues.torch_network import TorchNetwork

        if torch.cuda.is_available():
            return TorchNetwork(trained_file(CUES_FILE), torch.device("cuda", torch.cuda.current_device()))
        if device == "cuda":
            raise DollhouseError(
                "torch finds no CUDA device. Install its CUDA build and a driver, or use --device cpu."
            )
    return OnnxNetwork(trained_file(CUES_FILE))
