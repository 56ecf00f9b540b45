"""A scene as binary glTF."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
import trimesh

from dollhouse.exporting.joinery import boards
from dollhouse.exporting.palette import SHELL_COLORS
from dollhouse.meshes.detail import parts_of
from dollhouse.meshes.materials import by_material
from dollhouse.meshes.parts import FROM_Y_UP
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.shell import QUAD, face_patches

_Y_UP = FROM_Y_UP.T
_SMOOTH = np.cos(np.radians(50))  # faces that meet more gently than this are shaded as one curved surface


def to_glb(scene: Scene) -> bytes:
    """One node per object under its name, a `room` node with one child per face, and a node for each camera.

    The room's faces are one-sided and look inward, so that a viewer outside sees in.
    """
    model = trimesh.Scene()
    model.graph.update("room", metadata={"scale_interval": scene.scale_interval})
    openings = scene.layout.named_openings
    for name, face in _faces(scene.layout):
        metadata: dict[str, Any] = {"score": openings[name].score} if name in openings else {"seen": name in scene.seen}
        model.add_geometry(face, f"room_{name}", name, "room", metadata=metadata)
    for item in scene.objects:
        pose = _pose(_Y_UP @ turn_about_z(item.yaw) @ _Y_UP.T, np.array(item.center))
        metadata = {"category": item.category, "asset": item.asset, "source": item.source}
        metadata |= {key: value for key, value in asdict(item.product).items() if value}
        if item.model is None:
            model.add_geometry(_shaded(item.mesh), item.name, item.name, transform=pose, metadata=metadata)
            continue
        model.graph.update(item.name, matrix=pose, metadata=metadata)
        for number, part in enumerate(by_material(parts_of(item.model, item.mesh))):
            model.add_geometry(part, f"{item.name}.{number}", f"{item.name}.{number}", item.name)
    return with_cameras(model, [view.camera for view in scene.observations], lambda tree: _finish(tree, scene))


def with_cameras(model: trimesh.Scene, cameras: Sequence[Camera], finish: Callable[[dict[str, Any]], None]) -> bytes:
    """A GLB file of a Y-up model, with nodes `camera`, `camera_2` and so on, whose views are the photos.

    `finish` may edit its JSON.
    """
    endings = [f"_{number + 1}" if number else "" for number in range(len(cameras))]
    for camera, ending in zip(cameras, endings, strict=True):
        for name, parent, matrix in _camera_nodes(camera):
            model.graph.update(name + ending, parent and parent + ending, matrix=matrix)

    def add_lenses(tree: dict[str, Any]) -> None:
        tree["cameras"], nodes = list(map(_lens, cameras)), {node["name"]: node for node in tree["nodes"]}
        for number, ending in enumerate(endings):
            nodes[f"camera{ending}"]["camera"] = number
        finish(tree)

    return model.export(file_type="glb", tree_postprocessor=add_lenses)


def _lens(camera: Camera) -> dict[str, Any]:
    to_middle = camera.focal_px * np.linalg.norm(_lens_axis(camera))
    lens = {"yfov": 2 * np.arctan(camera.height / 2 / to_middle), "aspectRatio": camera.width / camera.height}
    extras = {"focal_px": camera.focal_px, "principal_point": list(camera.principal_point)}
    return {"type": "perspective", "perspective": lens | {"znear": 0.05, "zfar": 500}, "extras": extras}


def _pose(rotation: Array, position: Array) -> Array:
    return np.r_[np.c_[rotation, _Y_UP @ position], [[0, 0, 0, 1]]]


def _lens_axis(camera: Camera) -> Array:
    """The ray through the middle of the picture, at a depth of one."""
    return np.r_[(np.array([camera.width, camera.height]) / 2 - camera.principal_point) / camera.focal_px, 1]


def _camera_nodes(camera: Camera) -> list[tuple[str, str | None, Array]]:
    """glTF has no shifted lens, and no node may shear. A stretch between two turns does the same.

    The camera's own node holds the nearest plain pose, for viewers that ignore its parents' scale.
    """
    axis = _lens_axis(camera)
    frame = _Y_UP @ camera.rotation.T @ np.c_[np.eye(3, 2), axis / np.linalg.norm(axis)] * (1, -1, -1)
    turn, stretch, back = np.linalg.svd(frame)
    sign = np.sign(np.linalg.det(turn))
    turn, back, shear = sign * turn, sign * back, turn * stretch @ turn.T
    return [
        ("lens_shift", None, _pose(turn * stretch, camera.position - _Y_UP.T @ shear @ _Y_UP @ camera.position)),
        ("lens_turn", "lens_shift", _pose(turn.T, np.zeros(3))),
        ("camera", "lens_turn", _pose(turn @ back, camera.position)),
    ]


def _finish(tree: dict[str, Any], scene: Scene) -> None:
    """Add what trimesh leaves out: a matt material under the vertex colours, and the credits."""
    materials = tree.setdefault("materials", [])
    materials.append({"name": "matt", "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.85}})
    if credits := sorted({f"{item.asset}: {item.product.credit}" for item in scene.objects if item.product.credit}):
        tree["asset"]["copyright"] = "\n".join(credits)
    for mesh in tree["meshes"]:
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(materials) - 1)


def _faces(layout: Layout) -> Iterator[tuple[str, trimesh.Trimesh]]:
    """By name. An opening is a hole in its wall, with a frame and any leaves or panes in it."""
    faces = zip(layout.face_names, layout.face_kinds, layout.face_normals, face_patches(layout), strict=True)
    for name, kind, normal, patch in faces:
        if kind in SHELL_COLORS and len(patch.triangles):
            normals, colors = (np.tile(value, (len(patch.vertices), 1)) for value in (normal, SHELL_COLORS[kind]))
            yield name, _y_up(patch.vertices, patch.triangles, normals, colors)
    for name, opening in layout.named_openings.items():
        parts = list(boards(opening, wall := layout.wall_of(opening)))
        quads = np.concatenate([board.quads(wall) for board in parts])
        normals = trimesh.util.unitize(np.cross(quads[:, 1] - quads[:, 0], quads[:, 2] - quads[:, 0])).repeat(4, axis=0)
        colors = np.repeat([SHELL_COLORS[board.part] for board in parts], len(normals) // len(parts), axis=0)
        triangles = QUAD + 4 * np.arange(len(quads))[:, None, None]
        yield name, _y_up(quads.reshape(-1, 3), triangles.reshape(-1, 3), normals, colors)


@lru_cache(maxsize=1024)
def _shaded(mesh: Mesh) -> trimesh.Trimesh:
    """With a vertex for each distinct pairing of corner and normal."""
    corners, normals = mesh.faces.ravel(), mesh.normals.repeat(3, axis=0)
    around = trimesh.geometry.mean_vertex_normals(len(mesh.vertices), mesh.faces, mesh.normals)[corners]
    sharpest = np.ones(len(mesh.vertices))
    np.minimum.at(sharpest, corners, (around * normals).sum(axis=1))
    normals = np.where(sharpest[corners, None] > _SMOOTH, around, normals)
    _, first, faces = np.unique(np.c_[corners, normals.round(3)], axis=0, return_index=True, return_inverse=True)
    return _y_up(mesh.vertices[corners[first]], faces.reshape(-1, 3), normals[first], mesh.colors[first // 3])


def _y_up(vertices: Array, faces: Array, normals: Array, srgb: Array) -> trimesh.Trimesh:
    linear = np.round(255 * (srgb / 255) ** 2.2).astype(np.uint8)  # glTF's vertex colours are linear
    return trimesh.Trimesh(
        vertices @ _Y_UP.T, faces, vertex_normals=normals @ _Y_UP.T, vertex_colors=linear, process=False
    )
