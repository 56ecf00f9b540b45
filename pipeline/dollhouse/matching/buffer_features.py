"""The similarity features that need a whole drawing, and the interface for adding one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.matching.edges import TRUNCATIONS, Edges, chamfer
from dollhouse.matching.orientation_map import orientation_map
from dollhouse.render.interface import Buffers
from dollhouse.render.planes import COARSE_GRID
from dollhouse.scene.arrays import Array


@dataclass(frozen=True, eq=False)
class Comparison:
    """A photo's cues beside a candidate drawn with real meshes, on a grid twice as fine as the cues'."""

    cues: Cues
    buffers: Buffers

    @cached_property
    def edges(self) -> Edges:
        """Of the drawing."""
        return Edges.of_drawing(self.buffers)

    @cached_property
    def chamfers(self) -> Array:
        """(2, truncations): plain, then oriented."""
        return np.array([chamfer(_photo_edges(self.cues), self.edges, oriented) for oriented in (False, True)])


Feature = Callable[[Comparison], float]
"""Higher means more alike."""


@lru_cache(maxsize=1)
def _photo_edges(cues: Cues) -> Edges:
    return Edges.of_lines(cues.lines)


@lru_cache(maxsize=4)
def _orientations(cues: Cues, projection: bytes) -> Array:
    """Candidates mostly share their lens and their rotation."""
    return orientation_map(cues.lines, np.frombuffer(projection).reshape(3, 3))


def line_sweep(comparison: Comparison) -> float:
    """How squarely drawn surfaces face the axis that the orientation map gives them."""
    camera = comparison.buffers.scene.camera
    facing = _orientations(comparison.cues, camera.projection(*COARSE_GRID).tobytes())
    normals = comparison.buffers.normals[::2, ::2][facing >= 0] @ camera.rotation
    return float(np.abs(normals[np.arange(len(normals)), facing[facing >= 0]]).sum() / facing.size)


def _edge_feature(oriented: int, truncation: int) -> Feature:
    return lambda comparison: -float(comparison.chamfers[oriented, truncation])


BUFFER_FEATURES: dict[str, Feature] = {"line_sweep": line_sweep} | {
    f"{name}_{cells}": _edge_feature(oriented, truncation)
    for oriented, name in enumerate(("chamfer", "oriented_chamfer"))
    for truncation, cells in enumerate(TRUNCATIONS)
}
