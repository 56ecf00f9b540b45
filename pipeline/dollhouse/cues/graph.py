"""Assembling the cue network as an ONNX graph, straight from its weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from dollhouse.cues.architecture import NORM_EPSILON, backbone, head
from dollhouse.cues.backbones import Backbone
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array

_RUNTIME = "com.microsoft"  # ONNX Runtime's own fused operators
_LARGEST_WEIGHT = 63  # seven bits: with eight, AVX2's paired multiply-add saturates


class Graph:
    """The network's `Operations` on node names: each call appends nodes."""

    def __init__(self, spec: Backbone, weights: Mapping[str, Array], quantised: bool) -> None:
        self._spec, self._weights, self._quantised = spec, weights, quantised
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def _node(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"{operator}_{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def _layer(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def linear(self, tokens: str, name: str) -> str:
        weight, bias = self._layer(name)
        if not self._quantised or name in self._spec.unquantised:
            return self.add(self._node("MatMul", tokens, weight.T), self._constant(bias))
        scale = np.abs(weight).max(axis=1).clip(1e-12) / np.float32(_LARGEST_WEIGHT)
        steps, offsets = np.round(weight.T / scale).astype(np.int8), np.zeros(len(scale), np.int8)
        return self._node("DynamicQuantizeMatMul", tokens, steps, scale, offsets, bias, domain=_RUNTIME)

    def norm(self, tokens: str, name: str) -> str:
        return self._node("LayerNormalization", tokens, *self._layer(name), epsilon=NORM_EPSILON)

    def attend(self, query: str, key: str, value: str, heads: int) -> str:
        return self._node("MultiHeadAttention", query, key, value, num_heads=heads, domain=_RUNTIME)

    def conv(self, grid: str, name: str, stride: int = 1, padding: int = 0, dilation: int = 1) -> str:
        spacing = {"strides": [stride] * 2, "pads": [padding] * 4, "dilations": [dilation] * 2}
        return self._node("Conv", grid, *self._layer(name), **spacing)

    def standardise(self, grid: str, channels: int) -> str:
        cells = self._node("Transpose", grid, perm=[0, 2, 3, 1])
        cells = self._node("LayerNormalization", cells, np.ones(channels, np.float32), epsilon=NORM_EPSILON)
        return self._node("Transpose", cells, perm=[0, 3, 1, 2])

    def gelu(self, x: str) -> str:
        return self._node("Gelu", x, domain=_RUNTIME)

    def add(self, a: str, b: str) -> str:
        return self._node("Add", a, b)

    def concat(self, parts: list[str], axis: int) -> str:
        return self._node("Concat", *parts, axis=axis)

    def mean(self, grid: str) -> str:
        return self._node("GlobalAveragePool", grid)

    def first(self, tokens: str) -> str:
        return self._node("Slice", tokens, [0], [1], [1])

    def to_tokens(self, grid: str) -> str:
        cells = self._node("Transpose", self._node("Reshape", grid, [0, 0, -1]), perm=[0, 2, 1])
        return self._node("Pad", cells, [0, 1, 0, 0, 0, 0])

    def to_grid(self, tokens: str, like: str) -> str:
        cells = self._node("Transpose", self._node("Slice", tokens, [1], [1 << 30], [1]), perm=[0, 2, 1])
        return self._node("Reshape", cells, self._node("Concat", [0, 0], self._node("Shape", like, start=2), axis=0))

    def unfold(self, grid: str, factor: int) -> str:
        return self._node("DepthToSpace", grid, blocksize=factor, mode="CRD")

    def to_cue_grid(self, grid: str) -> str:
        size = self._node("Concat", self._node("Shape", grid, end=2), [ROWS, COLUMNS], axis=0)
        return self._node("Resize", grid, "", "", size, mode="linear")

    def model(self, inputs: Mapping[str, int], outputs: Mapping[str, str]) -> bytes:
        """The finished model, from each input's number of dimensions and each output's node."""
        renamed = [helper.make_node("Identity", [node], [name]) for name, node in outputs.items()]
        graph = helper.make_graph(
            self._nodes + renamed,
            "cues",
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * n) for name, n in inputs.items()],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()


def assemble(spec: Backbone, weights: Mapping[str, Array], quantised: bool = True) -> bytes:
    """The whole network as an ONNX model, with inputs `pixels`, `positions` and `guide`."""
    graph = Graph(spec, weights, quantised)
    outputs = head(graph, *backbone(graph, spec, "pixels", "positions"), "guide")
    return graph.model({"pixels": 4, "positions": 3, "guide": 4}, outputs._asdict())


def assemble_backbone(spec: Backbone, weights: Mapping[str, Array]) -> bytes:
    """The backbone alone, which gives the tapped tokens side by side."""
    graph = Graph(spec, weights, quantised=True)
    taps, _ = backbone(graph, spec, "pixels", "positions")
    return graph.model({"pixels": 4, "positions": 3}, {"tokens": graph.concat(taps, axis=2)})
