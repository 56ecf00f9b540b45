"""What every renderer offers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from dollhouse.scene.arrays import Array, sampled, size_of
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.furnished import Scene

_SUNK = 0.15  # metres behind a drawn surface within which a point still counts as on it


@dataclass(frozen=True, eq=False)
class Buffers:
    """A scene as its camera sees it, on a grid that spans the photo."""

    scene: Scene
    depth: Array
    """(rows, columns) float32 metres along the camera's z axis."""
    faces: Array
    """(rows, columns) int32: the layout's faces first, then every object's triangles in order."""

    @classmethod
    def of(cls, scene: Scene, nearness: Array, faces: Array) -> Self:
        """From inverse depth, and face numbers held as floats."""
        return cls(scene, 1 / nearness, faces.astype(np.int32))

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        return size_of(self.depth)

    def points(self) -> Array:
        """(rows, columns, 3): the world point that each pixel shows."""
        camera = self.scene.camera
        return np.moveaxis(camera.rays(*self.size) * self.depth, 0, 2) + camera.position

    def sight(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """For (..., 3) world points: u and v as shares of the picture's sides, depth, and whether out of sight."""
        camera = self.scene.camera
        u, v, depth = np.moveaxis((points - camera.position) @ camera.projection(1, 1).T, -1, 0)
        u, v = u / depth.clip(1e-3), v / depth.clip(1e-3)
        outside = (depth <= 0) | (np.abs(u - 0.5) > 0.5) | (np.abs(v - 0.5) > 0.5)
        return u, v, depth, outside | (depth > sampled(self.depth, u, v) + _SUNK)

    def face_normals(self) -> Array:
        """(faces, 3) float32 unit normals in the camera frame, for indexing by `faces`."""
        pieces = [item.mesh.normals @ turn_about_z(item.yaw).T for item in self.scene.objects]
        world = np.concatenate([self.scene.layout.face_normals, *pieces])
        return (world @ self.scene.camera.rotation.T).astype(np.float32)

    def face_instances(self) -> Array:
        """(faces,) int32: the layout's faces by their numbers, and then the objects in order."""
        counts = [1] * self.scene.layout.face_count + [len(item.mesh.faces) for item in self.scene.objects]
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    @property
    def normals(self) -> Array:
        """(rows, columns, 3) unit normals in the camera frame."""
        return self.face_normals().take(self.faces, axis=0)

    @property
    def instances(self) -> Array:
        """(rows, columns), numbered as by `face_instances`."""
        return self.face_instances().take(self.faces)

    @property
    def surfaces(self) -> Array:
        """(rows, columns) uint8 `Surface` values."""
        pieces = [item.mesh.surfaces for item in self.scene.objects]
        return np.concatenate([self.scene.layout.face_surfaces, *pieces]).take(self.faces)

    @property
    def furnished(self) -> Array:
        """(rows, columns): whether a piece is shown."""
        return self.faces >= self.scene.layout.face_count

    @property
    def pieces(self) -> Array:
        """(rows, columns): the index of the object that is shown; negative for the room."""
        return self.instances - self.scene.layout.face_count


Draw = Callable[[Scene, int, int], Buffers]
"""Draws a scene's real meshes from its first camera, on a grid of columns and rows that spans the photo."""


class Renderer(Protocol):
    """Holds one catalog's proxies and hypotheses."""

    @property
    def description(self) -> str:
        """The back end and the device it runs on."""

    def gains(self, evidence: Array, views: Array, view_of: Array, hypotheses: Array) -> Array:
        """(N,) float32: by how much `hypotheses[i]` at `views[view_of[i]]` outscores that view's empty room."""
