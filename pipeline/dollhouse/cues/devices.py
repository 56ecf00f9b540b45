"""Choosing where the cue network runs."""

import importlib.util
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import cv2
import numpy as np

from dollhouse.cues.architecture import Outputs
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.cues.onnx_network import OnnxNetwork
from dollhouse.errors import DollhouseError, missing_extra
from dollhouse.io.files import SHIPPED
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array
from dollhouse.trial import passes_trial

DeviceName = Literal["auto", "cpu", "cuda"]

_TOLERANCE = 0.15


class Network(Protocol):
    """The cue network on some device."""

    batch_size: int
    description: str

    def __call__(self, pictures: Sequence[Array], guides: Sequence[Array]) -> list[Outputs]:
        """Outputs without a batch axis, from at most `batch_size` (rows, columns, 3) uint8 RGB inputs."""


def open_network(device: DeviceName, trained: Path) -> Network:
    """The network on that device. "auto" takes CUDA where torch can use a card, and only if that passes a trial."""
    has_torch = importlib.util.find_spec("torch") is not None
    if device == "cuda" and not has_torch:
        raise missing_extra("The backbone on CUDA", "torch")
    if device == "cuda":
        return _on_cuda(trained)
    usual = OnnxNetwork(trained)
    if device == "auto" and has_torch and any(Path("/dev").glob("nvidia[0-9]*")):
        with suppress(DollhouseError, RuntimeError):  # torch's, for a card that is full or too old
            return rival if _is_better(rival := _on_cuda(trained), usual) else usual
    return usual


def _on_cuda(trained: Path) -> Network:
    import torch

    from dollhouse.cues.torch_network import TorchNetwork

    if not torch.cuda.is_available():
        raise DollhouseError("torch finds no CUDA device. Install its CUDA build and a driver, or use --device cpu.")
    return TorchNetwork(trained, torch.device("cuda", torch.cuda.current_device()))


def _is_better(rival: Network, usual: Network) -> bool:
    """On a sample photo. Eight bits and sixteen differ a little."""
    pixels = open_photo(SHIPPED / "samples/bedroom.jpg").pixels
    inputs = [
        [cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)] for size in ((280, 210), (2 * COLUMNS, 2 * ROWS))
    ]

    def agree(found: list[Outputs], expected: list[Outputs]) -> bool:
        pairs = (found[0].maps, expected[0].maps), (found[0].detections, expected[0].detections)
        return all(np.abs(one - other).mean() < _TOLERANCE * other.std() for one, other in pairs)

    return passes_trial(partial(rival, *inputs), partial(usual, *inputs), agree)
