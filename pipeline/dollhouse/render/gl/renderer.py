"""Scoring hypotheses with a compute shader. The catalog stays on the card, and only scores come back."""

from typing import Any

import moderngl
import numpy as np

from dollhouse.errors import DollhouseError
from dollhouse.render import planes
from dollhouse.render.cpu import empty_rooms
from dollhouse.render.gl.device import device, shader
from dollhouse.render.records import MOST_PIECES, Hypotheses, Proxies
from dollhouse.render.stretch import TOUCHING
from dollhouse.scene.arrays import Array

_GROUPS_PER_DISPATCH = 65535  # the least that OpenGL promises
_SHARED = ("CLASSES", "DEPTH", "DEPTH_TOLERANCE", "EVIDENCE_PLANES", "PIECE_NORMALS", "TOO_FAR", "TOO_NEAR")


class GlRenderer:
    """Scores on the coarse grid. It may be called from any thread."""

    def __init__(self, proxies: Proxies, hypotheses: Hypotheses, hardware_only: bool = False) -> None:
        self._device = device()
        if hardware_only and not self._device.is_hardware:
            raise DollhouseError(f"OpenGL found only a software driver, {self._device.name}.")
        self.description = f"gl ({self._device.name})"
        boxes = np.add.reduceat(np.diff(proxies.starts)[hypotheses.slots["asset"]], hypotheses.starts[:-1])
        source = shader(
            "gains.glsl",
            **{name: getattr(planes, name) for name in _SHARED},
            **dict(zip(("COLUMNS", "ROWS"), planes.COARSE_GRID, strict=True)),
            MOST_PIECES=MOST_PIECES,
            MOST_BOXES=boxes.max(),
            HYPOTHESES=len(boxes),
            TOUCHING=TOUCHING,
        )
        resident = [
            np.r_[hypotheses.starts, proxies.starts],
            hypotheses.slots,
            np.c_[proxies.boxes.reshape(-1, 6), proxies.surfaces].astype(np.float32),
        ]
        try:
            self._program = self._device.run(lambda context: context.compute_shader(source))
        except moderngl.Error as error:
            raise DollhouseError(f"{self._device.name} refuses the shader ({error}). Use --renderer cpu.") from error
        self._buffers = self._device.run(
            lambda context: (
                [context.buffer(array.tobytes()) for array in resident]
                + [context.buffer(reserve=4, dynamic=True) for _ in ("views", "planes", "pairs", "gains")]
            )
        )

    def gains(self, evidence: Array, views: Array, view_of: Array, hypotheses: Array) -> Array:
        """See `Renderer.gains`."""
        pairs = np.empty((len(hypotheses), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = view_of, hypotheses
        stack = np.concatenate([evidence, empty_rooms(evidence, views)[0].reshape(-1, *evidence.shape[1:])])
        gains = np.empty(len(pairs), np.float32)
        if len(pairs):
            self._device.run(lambda context: self._dispatch(context, [views.view(np.uint8), stack, pairs], gains))
        return gains

    def _dispatch(self, context: Any, inputs: list[Array], gains: Array) -> None:
        for buffer, array in zip(self._buffers[-4:], [*inputs, gains], strict=True):
            if buffer.size < array.nbytes:
                buffer.orphan(array.nbytes)
            if array is not gains:
                buffer.write(array)
        for binding, buffer in enumerate(self._buffers):
            buffer.bind_to_storage_buffer(binding)
        for first in range(0, len(gains), _GROUPS_PER_DISPATCH):
            self._program["first_pair"] = first
            self._program.run(min(_GROUPS_PER_DISPATCH, len(gains) - first))
        context.memory_barrier()
        self._buffers[-1].read_into(gains, size=gains.nbytes)
