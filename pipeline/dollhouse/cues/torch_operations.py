"""The network's operations in torch, for training and for CUDA."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues.architecture import NORM_EPSILON, PIXEL_MEAN, PIXEL_SPREAD
from dollhouse.cues.grid import COLUMNS, ROWS


class TorchOperations:
    """The network's `Operations` on tensors."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def linear(self, tokens: Tensor, name: str) -> Tensor:
        return functional.linear(tokens, *self._layer(name))

    def norm(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], *self._layer(name), eps=NORM_EPSILON)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        q, k, v = (x.reshape(*x.shape[:2], heads, -1).transpose(1, 2) for x in (query, key, value))
        return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)

    def conv(self, grid: Tensor, name: str, stride: int = 1, padding: int = 0, dilation: int = 1) -> Tensor:
        return functional.conv2d(grid, *self._layer(name), stride, padding, dilation)

    def standardise(self, grid: Tensor, channels: int) -> Tensor:
        return functional.layer_norm(grid.permute(0, 2, 3, 1), (channels,), eps=NORM_EPSILON).permute(0, 3, 1, 2)

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b

    def concat(self, parts: list[Tensor], axis: int) -> Tensor:
        return torch.cat(parts, axis)

    def mean(self, grid: Tensor) -> Tensor:
        return grid.mean((2, 3), keepdim=True)

    def first(self, tokens: Tensor) -> Tensor:
        return tokens[:, :1]

    def to_tokens(self, grid: Tensor) -> Tensor:
        return functional.pad(grid.flatten(2).transpose(1, 2), (0, 0, 1, 0))

    def to_grid(self, tokens: Tensor, like: Tensor) -> Tensor:
        return tokens[:, 1:].transpose(1, 2).reshape(len(tokens), -1, *like.shape[2:])

    def unfold(self, grid: Tensor, factor: int) -> Tensor:
        return functional.pixel_shuffle(grid, factor)

    def to_cue_grid(self, grid: Tensor) -> Tensor:
        return functional.interpolate(grid, (ROWS, COLUMNS), mode="bilinear")


def fastest_precision(device: torch.device) -> torch.dtype:
    """For training: bfloat16 is several times slower than float32 on a processor that lacks it."""
    has_it = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_it else torch.float32


def normalised(pictures: Tensor) -> Tensor:
    """(batch, 3, rows, columns) pictures in 0..1 as the network takes them."""
    mean, spread = (pictures.new_tensor(values)[:, None, None] for values in (PIXEL_MEAN, PIXEL_SPREAD))
    return (pictures - mean) / spread
