"""The flat records that kernels and shaders read. Every field is four bytes wide, so GLSL sees the same layout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.jit import kernel
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Placement
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.viewpoint import Viewpoint

VIEW = np.dtype(
    [
        ("eye", "f4", 3),
        ("bounds", "f4", 6),  # the room's faces, in the order of FACES
        ("projection", "f4", (3, 3)),  # world offset to (u z, v z, z)
        ("rays", "f4", (3, 3)),  # (u, v, 1) to a world direction of depth one
        ("rotation", "f4", (3, 3)),
        ("depth_scale", "f4"),
    ]
)

_POSE = [("asset", "i4"), ("x", "f4"), ("y", "f4"), ("z", "f4"), ("cos", "f4"), ("sin", "f4")]

PIECE = np.dtype([*_POSE, ("stretch", "f4", 3)])
"""`stretch` is the share by which the width, depth and height exceed the asset's own."""

SLOT = np.dtype(
    [
        *_POSE,  # x and y are offsets from the anchor
        ("parent", "i4"),  # the earlier piece that this one stands on or beside, or -1
        ("group", "i4"),  # pieces of one group move together, so they are known not to collide
        ("anchor_x", "f4"),  # 0 at the low wall, 1 at the high wall
        ("anchor_y", "f4"),
        ("reach_x", "f4"),  # half the extent along each world axis
        ("reach_y", "f4"),
        ("reach_z", "f4"),
    ]
)

MOST_PIECES = 32
"""In one room. Shaders keep a room's pieces in a 32-bit mask."""


class Proxies(NamedTuple):
    """Every asset's stand-in boxes. Those of asset `a` are rows `starts[a]` to `starts[a + 1]`."""

    halves: Array  # (A, 3) float32 half sizes of the assets
    starts: Array  # (A + 1,) int32
    boxes: Array  # (K, 2, 3) float32
    surfaces: Array  # (K,) uint8


class Triangles(NamedTuple):
    """Several meshes end to end. Faces index their own mesh's vertices."""

    halves: Array  # (A, 3) float32
    vertex_starts: Array  # (A + 1,) int32
    face_starts: Array  # (A + 1,) int32
    vertices: Array  # (V, 3) float32
    faces: Array  # (F, 3) int32
    normals: Array  # (F, 3) float32
    surfaces: Array  # (F,) uint8


class Hypotheses(NamedTuple):
    """Every catalog room in every variant. Hypothesis `h` is slots `starts[h]` to `starts[h + 1]`."""

    starts: Array  # (H + 1,) int32
    slots: Array  # SLOT


def starts_of(counts: Sequence[int] | Array) -> Array:
    """Where each of several runs of these lengths starts, and where the last ends."""
    return np.cumulative_sum(np.asarray(counts, np.int32), dtype=np.int32, include_initial=True)


def pack_triangles(meshes: Sequence[Mesh]) -> Triangles:
    """Lay meshes end to end."""

    def joined(arrays: list[Array], *shape: int, dtype: type) -> Array:
        return np.concatenate([np.empty((0, *shape), dtype), *arrays])

    vertex_starts, face_starts = (
        starts_of([len(getattr(it, name)) for it in meshes]) for name in ("vertices", "faces")
    )
    vertices = joined([mesh.vertices for mesh in meshes], 3, dtype=np.float32)
    faces = joined([mesh.faces for mesh in meshes], 3, dtype=np.int32)
    return Triangles(
        halves=np.array([mesh.size for mesh in meshes], np.float32).reshape(-1, 3) / 2,
        vertex_starts=vertex_starts,
        face_starts=face_starts,
        vertices=vertices,
        faces=faces,
        normals=_normals(vertices, faces, vertex_starts[:-1].repeat(np.diff(face_starts))),
        surfaces=joined([mesh.surfaces for mesh in meshes], dtype=np.uint8),
    )


@kernel
def _normals(vertices: Array, faces: Array, offsets: Array) -> Array:
    """As `Mesh.normals`, which costs more to call than to compute."""
    normals = np.empty(faces.shape, np.float32)
    for face, normal in enumerate(normals):
        own = vertices[offsets[face] :]
        a, b, c = own[faces[face, 0]], own[faces[face, 1]], own[faces[face, 2]]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            normal[axis] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u])
        length = max(np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2), 1e-20)
        for axis in range(3):
            normal[axis] /= length
    return normals


def piece_records(objects: Sequence[Placement]) -> Array:
    """PIECE records whose asset is the object's own index."""
    return np.array([piece_record(i, item.center, item.yaw) for i, item in enumerate(objects)], PIECE)


def piece_record(asset: int, center: Sequence[float], yaw: float) -> Array:
    """Of an asset at its own size."""
    return np.array([(asset, *center, np.cos(yaw), np.sin(yaw), 0)], PIECE)[0]


def pack_views(viewpoints: Sequence[Viewpoint], columns: int, rows: int) -> Array:
    """VIEW records for a grid that spans the photo."""
    views = np.zeros(len(viewpoints), VIEW)
    projections = np.array([viewpoint.camera.projection(columns, rows) for viewpoint in viewpoints])
    views["projection"], views["rays"] = projections, np.linalg.inv(projections)
    views["eye"] = [viewpoint.camera.position for viewpoint in viewpoints]
    views["rotation"] = [viewpoint.camera.rotation for viewpoint in viewpoints]
    views["bounds"] = [viewpoint.room.bounds for viewpoint in viewpoints]
    views["depth_scale"] = [viewpoint.depth_scale for viewpoint in viewpoints]
    return views
