"""The shape of a piece of furniture."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from dollhouse.io.files import short_hash
from dollhouse.scene.arrays import Array, Vector, vector


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in metres around the middle of their bounding box, Z up, the front facing -Y."""

    vertices: Array
    """(V, 3) float32."""
    faces: Array
    """(F, 3) int32, counter-clockwise seen from outside."""
    colors: Array
    """(F, 3) uint8 sRGB."""
    surfaces: Array
    """(F,) uint8 `Surface` values."""

    def arrays(self) -> dict[str, Array]:
        """The fields by name, as the constructor takes them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def resized(self, size: Sequence[float]) -> Self:
        """Stretched along its axes to that size, rounded as `size` is."""
        factors = np.round(size, 4) / np.ptp(self.vertices, axis=0)
        return replace(self, vertices=(self.vertices * factors).astype(np.float32))

    @cached_property
    def size(self) -> Vector:
        """Width, depth and height."""
        return vector(np.ptp(self.vertices, axis=0).astype(float).round(4))

    @cached_property
    def _crossed(self) -> Array:
        a, b, c = self.vertices[self.faces].transpose(1, 0, 2)
        return np.cross(b - a, c - a)

    @cached_property
    def areas(self) -> Array:
        """(F,) square metres."""
        return np.linalg.norm(self._crossed, axis=1) / 2

    @cached_property
    def normals(self) -> Array:
        """(F, 3) float32 outward unit normals."""
        return self._crossed / (2 * self.areas[:, None]).clip(1e-20)

    @cached_property
    def parts(self) -> Array:
        """(F,) each face's part: those of one colour and one class of surface are one."""
        return np.unique(np.c_[self.colors, self.surfaces] @ 256 ** np.arange(4)[::-1], return_inverse=True)[1]

    @cached_property
    def part_colors(self) -> Array:
        """(parts, 3)."""
        return self.colors[np.unique(self.parts, return_index=True)[1]]

    @cached_property
    def part_areas(self) -> Array:
        return np.bincount(self.parts, self.areas)

    @cached_property
    def solids(self) -> Array:
        """(F,) the number of the connected set of faces that each belongs to."""
        from scipy.sparse import coo_array, csgraph  # only exports need it

        edges = self.faces[:, [0, 1, 1, 2]].reshape(-1, 2).T
        owners = csgraph.connected_components(coo_array((np.ones(edges.shape[1]), edges), (len(self.vertices),) * 2))[1]
        return np.unique(owners[self.faces[:, 0]], return_inverse=True)[1]

    @cached_property
    def digest(self) -> str:
        """A hash of the content, under which a run keeps this mesh."""
        return short_hash(b"".join(array.tobytes() for array in self.arrays().values()))
