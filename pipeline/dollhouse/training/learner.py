"""The cue network in torch, with its trainable weights apart from the pretrained ones."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import onnxruntime
import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net
from dollhouse.cues.backbones import Backbone
from dollhouse.cues.graph import assemble_backbone
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.cues.onnx_network import single_threaded_session
from dollhouse.cues.torch_operations import TorchOperations, fastest_precision, normalised
from dollhouse.cues.weights import backbone_file, read_weights
from dollhouse.scene.arrays import Array

_ADAPTED_BLOCKS = 12  # the last ones
_READ_TOKENS = ("head.reduce", "head.context", "detect.reduce")  # the second reads only the last tap
_RARE_LOGIT = -5.0  # where the detector's scores start, since nearly every cell shows nothing


class Encoded(NamedTuple):
    """A batch after the backbone."""

    taps: list[Tensor]
    patches: Tensor  # only its shape is used
    guide: Tensor


class _Adapted(TorchOperations):
    """Adapters run beside their layers: added into them, they would cost a gradient of every pretrained weight."""

    def linear(self, tokens: Tensor, name: str) -> Tensor:
        result = super().linear(tokens, name)
        if f"{name}.up" not in self._weights:
            return result
        narrow = functional.linear(tokens, self._weights[f"{name}.down"])
        return result + functional.linear(narrow, self._weights[f"{name}.up"])

    def attend(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        """Written out, since on a CPU the fused kernel's gradient takes three times as long."""
        if query.is_cuda:
            return super().attend(query, key, value, heads)
        q, k, v = (x.reshape(*x.shape[:2], heads, -1).transpose(1, 2) for x in (query, key, value))
        attention = ((q / q.shape[-1] ** 0.5) @ k.transpose(2, 3)).softmax(dim=-1)
        return (attention @ v).transpose(1, 2).flatten(2)


def _block_of(layer: str) -> int:
    return int(layer.split(".")[2])


class Learner:
    """With a `rank` of 0 the backbone stays as `start` has it. Layers that `start` lacks begin at random.

    A few channels of the tokens are fifteen times as large as the rest, and would drown them. So the heads learn from
    standardised tokens, and `arrays` folds that into their first layers.
    """

    def __init__(self, spec: Backbone, rank: int, device: torch.device, start: Mapping[str, Array]) -> None:
        self.spec, self.rank, self.device, self.precision = spec, rank, device, fastest_precision(device)
        self._first_adapted = spec.blocks - _ADAPTED_BLOCKS
        self._pretrained = read_weights(backbone_file(spec))
        table = net.position_table(self._pretrained)
        self._positions = cache(lambda *grid: torch.from_numpy(net.positions_for(table, *grid)).to(device))
        self._fixed = {
            name: torch.from_numpy(array).to(device, self.precision if array.ndim > 1 else torch.float32)
            for name, array in net.combine(spec, self._pretrained, {}).items()
        }
        self._started = set(start)
        self._mean = torch.zeros(spec.width * len(spec.tapped_blocks), device=device)
        self._spread = torch.ones_like(self._mean)
        fresh = self._fresh_heads() | self._fresh_adapters()
        self.trained = {
            name: torch.as_tensor(values)
            .to(device, copy=True)
            .requires_grad_(rank > 0 or not name.startswith("encoder"))
            for name, values in (fresh | dict(start)).items()
        }

    def _fresh_heads(self) -> dict[str, Tensor]:
        weights = {}
        for name, shape in net.head_shapes(self.spec).items():
            weights[f"{name}.weight"] = torch.randn(shape) / (6 * np.prod(shape[1:])) ** 0.5
            weights[f"{name}.bias"] = torch.zeros(shape[0])
        weights["head.2.widen.weight"].zero_()  # so that a network which lacks this block keeps its maps
        weights["detect.dense.weight"] /= 10  # so that the first boxes are all of the typical size
        weights["detect.dense.bias"][net.DETECTION_LOGITS] = _RARE_LOGIT
        return weights

    def _fresh_adapters(self) -> dict[str, Tensor]:
        weights = {}
        for name, array in self._pretrained.items() if self.rank else ():
            if name.startswith("encoder") and array.ndim == 2 and _block_of(name) >= self._first_adapted:
                layer, (outputs, inputs) = name.removesuffix(".weight"), array.shape
                weights[f"{layer}.down"] = torch.randn(self.rank, inputs) / (3 * inputs) ** 0.5
                weights[f"{layer}.up"] = torch.zeros(outputs, self.rank)
        return weights

    def keep_maps(self) -> None:
        """Let only the detector learn."""
        for name, weight in self.trained.items():
            weight.requires_grad_(name.startswith("detect"))

    @torch.no_grad()
    def standardise(self, pictures: Tensor) -> None:
        """Measure the tokens of typical pictures, once, before learning. What `start` gave keeps its effect."""
        tokens = torch.cat(self.encode(pictures).taps, dim=2).float()
        self._spread, self._mean = torch.std_mean(tokens, dim=(0, 1))
        for layer in _READ_TOKENS:
            if f"{layer}.weight" in self._started:
                weight, bias = self.trained[f"{layer}.weight"], self.trained[f"{layer}.bias"]
                bias += weight @ self._mean[-weight.shape[1] :]
                weight *= self._spread[-weight.shape[1] :]

    @torch.no_grad()
    def arrays(self, dtype: type = np.float16) -> dict[str, Array]:
        """The trained weights, for tokens as the backbone gives them."""
        weights = dict(self.trained)
        for layer in _READ_TOKENS:
            inputs = weights[f"{layer}.weight"].shape[1]
            weight = weights[f"{layer}.weight"] = weights[f"{layer}.weight"] / self._spread[-inputs:]
            weights[f"{layer}.bias"] = weights[f"{layer}.bias"] - weight @ self._mean[-inputs:]
        return {name: tensor.detach().cpu().numpy().astype(dtype) for name, tensor in weights.items()}

    def drift(self, pictures: Tensor, encoded: Encoded) -> Tensor:
        """How far the last tokens have turned from the pretrained ones, which know more of the world than rooms."""
        pixels, (rows, columns) = normalised(pictures), encoded.patches.shape[2:]
        with torch.no_grad(), self._mixed_precision(pixels):
            taps = net.backbone(TorchOperations(self._fixed), self.spec, pixels, self._positions(columns, rows))[0]
        turned = 1 - functional.cosine_similarity(encoded.taps[-1].float(), taps[-1].float(), dim=2)
        return turned[:, 0].mean() + turned[:, 1:].mean()

    def encode(self, pictures: Tensor) -> Encoded:
        """Run the backbone."""
        pixels = normalised(pictures)
        guide = functional.interpolate(pixels, (2 * ROWS, 2 * COLUMNS), mode="area")
        rows, columns = (side // self.spec.patch for side in pixels.shape[2:])
        positions = self._positions(columns, rows)
        if self.rank or pixels.is_cuda:
            with self._mixed_precision(pixels):
                operations = _Adapted(self._fixed | self.trained)
                taps = net.backbone(operations, self.spec, pixels, positions)[0]
        else:
            inputs = [{"pixels": one[None].contiguous().numpy(), "positions": positions.numpy()} for one in pixels]
            with ThreadPoolExecutor(torch.get_num_threads()) as threads:
                tokens = np.concatenate([each[0] for each in threads.map(partial(self._quantised.run, None), inputs)])
            taps = list(torch.split(torch.from_numpy(tokens), self.spec.width, dim=2))
        return Encoded([tap.bfloat16() for tap in taps], pixels.new_empty(len(pixels), 0, rows, columns), guide)

    @cached_property
    def _quantised(self) -> onnxruntime.InferenceSession:
        """A frozen backbone runs three times as fast as in torch, and gives the tokens that users will get."""
        weights = net.combine(self.spec, self._pretrained, self.arrays(np.float32))
        return single_threaded_session(assemble_backbone(self.spec, weights))

    def standardised(self, encoded: Encoded) -> Tensor:
        """The tapped tokens side by side, as the heads read them."""
        return (torch.cat(encoded.taps, dim=2) - self._mean) / self._spread

    def predict(self, encoded: Encoded) -> net.Outputs:
        """Run the heads."""
        with self._mixed_precision(encoded.guide):
            tokens = self.standardised(encoded).to(self.precision)
            taps = list(torch.split(tokens, self.spec.width, dim=2))
            outputs = net.head(TorchOperations(self.trained), taps, encoded.patches, encoded.guide)
        return net.Outputs(*(output.float() for output in outputs[:-1]))

    def _mixed_precision(self, like: Tensor) -> torch.autocast:
        return torch.autocast(like.device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16)
