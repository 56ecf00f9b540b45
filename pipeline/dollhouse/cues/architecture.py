"""The cue network, written once against the few operations that ONNX Runtime and torch both supply.

The backbone is a DINOv2. The head reads some of its blocks and, guided by the picture, predicts maps on the cue
grid and a few numbers about the whole view. A detection head predicts a box at each cell of twice the patch grid.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from dollhouse.cues.backbones import Backbone
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES, Surface
from dollhouse.scene.detection import CLASSES

type Tensor = Any

NORM_EPSILON = 1e-6
PIXEL_MEAN, PIXEL_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
UPSAMPLING = 3

# Channels of the maps. Depth is log(z * span / focal), where span is the root of the picture's area in pixels:
# apparent size tells that whatever the lens, so the metres follow once the camera is known.
CLASS_LOGITS, NORMAL = slice(0, len(Surface)), slice(len(Surface), len(Surface) + 3)
NORMAL_LOG_ERROR, LOG_DEPTH, ELEVATION = range(NORMAL.stop, NORMAL.stop + 3)

# Channels of the summary: the up direction in the camera frame, log(focal / span), and the principal point's
# offset from the centre in spans.
UP, LOG_FOCAL, OFF_CENTRE, ROOM_LOGITS = slice(0, 3), 3, slice(4, 6), slice(6, 6 + len(ROOM_TYPES))

# Channels of the dense detections. A reach is the distance from a cell's middle to its box's left, top, right or
# bottom, as a share of the picture's side, over `TYPICAL_REACH`. `FACING` is as in `detections.DETECTION`.
DETECTION_LOGITS = slice(0, len(CLASSES))
LOG_REACHES, FACING = slice(len(CLASSES), len(CLASSES) + 4), slice(len(CLASSES) + 4, len(CLASSES) + 6)
TYPICAL_REACH, LARGEST_LOG_REACH = 0.08, 3.0
_DETECTION_UPSAMPLING = 2
_CHANNELS = 192

# Residual blocks of two 3 x 3 convolutions. With those dilations, the middle of a sofa sees both of its ends.
_NEAR_BLOCKS = ("head.0", "head.1")
_FAR_BLOCKS = {"head": {"head.2": 3}, "detect": {"detect.0": 1, "detect.1": 2, "detect.2": 4}}


def head_shapes(spec: Backbone) -> dict[str, tuple[int, ...]]:
    """Of the weights of each of the head's layers."""
    blocks = (*_NEAR_BLOCKS, *_FAR_BLOCKS["head"], *_FAR_BLOCKS["detect"])
    return {
        **{f"{block}.narrow": (96, _CHANNELS, 3, 3) for block in blocks},
        **{f"{block}.widen": (_CHANNELS, 96, 3, 3) for block in blocks},
        "head.reduce": (_CHANNELS, spec.width * len(spec.tapped_blocks)),
        "head.context": (_CHANNELS, spec.width),
        "head.expand": (48 * UPSAMPLING**2, _CHANNELS, 1, 1),
        "head.guide": (16, 3, 4, 4),
        "head.blend": (48, 64, 3, 3),
        "head.maps": (ELEVATION + 1, 48, 1, 1),
        "head.gather": (_CHANNELS, _CHANNELS, 1, 1),
        "head.summary": (ROOM_LOGITS.stop, _CHANNELS, 1, 1),
        "detect.reduce": (_CHANNELS, spec.width * len(spec.tapped_blocks)),
        "detect.borrow": (_CHANNELS, _CHANNELS, 1, 1),
        "detect.expand": (96 * _DETECTION_UPSAMPLING**2, _CHANNELS, 1, 1),
        "detect.blend": (96, 96, 3, 3),
        "detect.dense": (FACING.stop, 96, 1, 1),
    }


class Operations(Protocol):
    """Tokens are (batch, 1 + patches, channels), grids (batch, channels, rows, columns). Layers go by name."""

    def linear(self, tokens: Tensor, name: str) -> Tensor: ...
    def norm(self, tokens: Tensor, name: str) -> Tensor: ...
    def attend(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor: ...
    def conv(self, grid: Tensor, name: str, stride: int = 1, padding: int = 0, dilation: int = 1) -> Tensor: ...
    def gelu(self, x: Tensor) -> Tensor: ...
    def add(self, a: Tensor, b: Tensor) -> Tensor: ...
    def concat(self, parts: list[Tensor], axis: int) -> Tensor: ...
    def mean(self, grid: Tensor) -> Tensor: ...
    def first(self, tokens: Tensor) -> Tensor: ...

    def standardise(self, grid: Tensor, channels: int) -> Tensor:
        """Give each cell's channels a mean of zero and a spread of one."""

    def to_tokens(self, grid: Tensor) -> Tensor:
        """A token of zeros, then the grid's cells."""

    def to_grid(self, tokens: Tensor, like: Tensor) -> Tensor:
        """The reverse of `to_tokens`."""

    def unfold(self, grid: Tensor, factor: int) -> Tensor:
        """Turn channels into that many times finer cells."""

    def to_cue_grid(self, grid: Tensor) -> Tensor: ...


class Outputs(NamedTuple):
    """Each has the batch as its first axis."""

    maps: Tensor
    """(channels, ROWS, COLUMNS)"""
    summary: Tensor
    """(channels, 1, 1)"""
    embedding: Tensor
    """(1, width)"""
    detections: Tensor
    """(channels, rows, columns)"""
    tokens: Tensor = None
    """Those of the tapped blocks, side by side."""


def backbone(ops: Operations, spec: Backbone, pixels: Tensor, positions: Tensor) -> tuple[list[Tensor], Tensor]:
    """The normalised tokens of the tapped blocks, and the grid of patches that they came from."""
    patches = ops.conv(pixels, "embeddings.patch_embeddings.projection", stride=spec.patch)
    x, taps = ops.add(ops.to_tokens(patches), positions), []
    for number in range(spec.blocks):
        block = f"encoder.layer.{number}"
        y = ops.norm(x, f"{block}.norm1")
        query, key, value = (ops.linear(y, f"{block}.attention.attention.{role}") for role in ("query", "key", "value"))
        y = ops.attend(query, key, value, spec.attention_heads)
        x = ops.add(x, ops.linear(y, f"{block}.attention.output.dense"))
        y = ops.gelu(ops.linear(ops.norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
        x = ops.add(x, ops.linear(y, f"{block}.mlp.fc2"))
        if number in spec.tapped_blocks:
            taps.append(ops.norm(x, "layernorm"))
    return taps, patches


def head(ops: Operations, taps: list[Tensor], patches: Tensor, guide: Tensor) -> Outputs:
    """`guide` is the normalised picture at twice the size of the cue grid."""
    embedding, tokens = ops.first(taps[-1]), ops.concat(taps, axis=2)
    x = ops.add(ops.linear(tokens, "head.reduce"), ops.linear(embedding, "head.context"))
    x = ops.to_grid(x, like=patches)
    for block in _NEAR_BLOCKS:
        x = ops.add(x, _branch(ops, x, block, 1))
    x = _far_blocks(ops, x, "head")
    finer = ops.to_cue_grid(ops.unfold(ops.conv(x, "head.expand"), UPSAMPLING))
    fine = ops.concat([finer, ops.conv(guide, "head.guide", stride=2, padding=1)], axis=1)
    maps = ops.conv(ops.gelu(ops.conv(ops.gelu(fine), "head.blend", padding=1)), "head.maps")
    summary = ops.conv(ops.mean(ops.gelu(ops.conv(x, "head.gather"))), "head.summary")
    return Outputs(maps, summary, embedding, _detect(ops, tokens, x), tokens)


def _detect(ops: Operations, tokens: Tensor, head_grid: Tensor) -> Tensor:
    x = ops.to_grid(ops.linear(tokens, "detect.reduce"), like=head_grid)
    x = ops.add(x, ops.conv(ops.standardise(head_grid, _CHANNELS), "detect.borrow"))
    x = ops.standardise(_far_blocks(ops, x, "detect"), _CHANNELS)
    x = ops.gelu(ops.unfold(ops.conv(x, "detect.expand"), _DETECTION_UPSAMPLING))
    return ops.conv(ops.add(x, ops.gelu(ops.conv(x, "detect.blend", padding=1))), "detect.dense")


def _far_blocks(ops: Operations, grid: Tensor, part: str) -> Tensor:
    for block, dilation in _FAR_BLOCKS[part].items():
        grid = ops.add(grid, _branch(ops, ops.standardise(grid, _CHANNELS), block, dilation))
    return grid


def _branch(ops: Operations, grid: Tensor, block: str, dilation: int) -> Tensor:
    narrowed = ops.gelu(ops.conv(grid, f"{block}.narrow", padding=dilation, dilation=dilation))
    return ops.conv(narrowed, f"{block}.widen", padding=dilation, dilation=dilation)


def combine(spec: Backbone, pretrained: Mapping[str, Tensor], trained: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights to run, as arrays or tensors: layer scales multiplied in, and then low-rank adapters added."""
    weights = {**pretrained, **trained}
    for block in (f"encoder.layer.{number}" for number in range(spec.blocks)):
        for layer, scale in (("attention.output.dense", "layer_scale1"), ("mlp.fc2", "layer_scale2")):
            factor = weights[f"{block}.{scale}.lambda1"]
            weights[f"{block}.{layer}.weight"] = weights[f"{block}.{layer}.weight"] * factor[:, None]
            weights[f"{block}.{layer}.bias"] = weights[f"{block}.{layer}.bias"] * factor
    for layer in [name.removesuffix(".up") for name in trained if name.endswith(".up")]:
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + trained[f"{layer}.up"] @ trained[f"{layer}.down"]
    return weights


def patch_grid(width: float, height: float, patches: int) -> tuple[int, int]:
    """Columns and rows of about that many patches, in the picture's shape."""
    rows = int(np.clip(round(np.sqrt(patches * height / width)), 4, patches // 4))
    return round(patches / rows), rows


def position_table(pretrained: Mapping[str, Array]) -> Array:
    """(1 + 37 * 37, width): what is added to the tokens at the pretrained size, the class token included."""
    table = pretrained["embeddings.position_embeddings"][0].copy()
    table[0] += pretrained["embeddings.cls_token"][0, 0]
    return table


def positions_for(table: Array, columns: int, rows: int) -> Array:
    """(1, 1 + rows * columns, width): the position table resampled for a grid of patches."""
    side = round(np.sqrt(len(table) - 1))
    parts = np.split(table[1:].reshape(side, side, -1), 8, axis=2)  # OpenCV takes only so many channels
    grid = np.dstack([cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC) for part in parts])
    return np.concatenate([table[:1], grid.reshape(rows * columns, -1)])[None]
