"""The cue network in torch: batched, and in half precision on CUDA."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from dollhouse.cues import architecture as net
from dollhouse.cues.torch_operations import TorchOperations, normalised
from dollhouse.cues.weights import backbone_file, read_network, read_weights, trained_backbone
from dollhouse.scene.arrays import Array


class TorchNetwork:
    """Every batch is padded to one size, so that a photo's result does not depend on how many came with it."""

    def __init__(self, trained: Path, device: torch.device, batch_size: int = 8) -> None:
        self.batch_size, self.description = batch_size, f"{device.type} (torch)"
        self._device, self._dtype = device, torch.float16 if device.type == "cuda" else torch.float32
        self._spec = trained_backbone(trained)
        pretrained = read_weights(backbone_file(self._spec))
        weights = net.combine(self._spec, pretrained, read_network(trained))
        self._operations = TorchOperations({name: self._tensor(array) for name, array in weights.items()})
        table = net.position_table(pretrained)
        self._positions = cache(lambda *grid: self._tensor(net.positions_for(table, *grid)))

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device).to(self._dtype)

    def _batch(self, pictures: Sequence[Array]) -> torch.Tensor:
        padded = np.stack([*pictures, *[pictures[0]] * (self.batch_size - len(pictures))])
        return normalised(self._tensor(padded).permute(0, 3, 1, 2) / 255)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Array], guides: Sequence[Array]) -> list[net.Outputs]:
        """See `Network`."""
        results: dict[int, net.Outputs] = {}
        for shape in {picture.shape for picture in pictures}:
            chosen = [index for index, picture in enumerate(pictures) if picture.shape == shape]
            pixels, guide = (self._batch([inputs[index] for index in chosen]) for inputs in (pictures, guides))
            positions = self._positions(shape[1] // self._spec.patch, shape[0] // self._spec.patch)
            outputs = net.head(self._operations, *net.backbone(self._operations, self._spec, pixels, positions), guide)
            arrays = [output[: len(chosen)].float().cpu().numpy() for output in outputs]
            results |= {index: net.Outputs(*parts) for index, *parts in zip(chosen, *arrays, strict=True)}
        return [results[index] for index in range(len(pictures))]
