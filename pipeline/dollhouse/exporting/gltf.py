"""A scene as binary glTF."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import trimesh

from dollhouse.exporting.finishes import in_one_material
from dollhouse.exporting.model import Model
from dollhouse.meshes.materials import by_material
from dollhouse.meshes.parts import FROM_Y_UP, Part
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, camera_names, turn_about_z
from dollhouse.scene.color import to_linear
from dollhouse.scene.furnished import Scene

_Y_UP = FROM_Y_UP.T
_ORBIT = 2.0  # metres to the point that an orbiting viewer turns about


def to_glb(model: Model) -> bytes:
    """One node per object under its name, a `room` node with one child per face, and a node for each camera."""
    scene, tree, exact = model.scene, trimesh.Scene(), dict[str, Any]()

    def add(name: str, parent: str | None, pose: Array, metadata: dict[str, Any], parts: list[Part]) -> None:
        exact.update({part.material.name: part.material.srgb for part in parts if hasattr(part.material, "srgb")})
        tree.graph.update(name, parent, matrix=pose, metadata=metadata)
        for number, mesh in enumerate(by_material(parts)):
            tree.add_geometry(mesh, f"{name}.{number}", f"{name}.{number}", name)

    add("room", None, np.eye(4), {"scale_interval": scene.scale_interval}, [])
    openings = scene.layout.named_openings
    for name, parts in model.faces.items():
        facts: dict[str, Any] = {"score": openings[name].score} if name in openings else {"seen": name in scene.seen}
        add(f"room_{name}", "room", np.eye(4), facts, parts)
    for item in scene.objects:
        pose, parts = _pose(_Y_UP @ turn_about_z(item.yaw) @ _Y_UP.T, item.center), model.piece(item)
        facts = {"category": item.category, "asset": item.asset, "source": item.source}
        facts |= {key: value for key, value in asdict(item.product).items() if value}
        if item.model:
            add(item.name, None, pose, facts, parts)
            continue
        if item.name not in model.atlas.textures:
            parts = in_one_material(parts)
            exact[parts[0].material.name] = parts[0].material.srgb
        tree.add_geometry(*by_material(parts), item.name, item.name, transform=pose, metadata=facts)
    return with_cameras(tree, [view.camera for view in scene.observations], lambda json: _finish(json, scene, exact))


def with_cameras(model: trimesh.Scene, cameras: Sequence[Camera], finish: Callable[[dict[str, Any]], None]) -> bytes:
    """A GLB file of a Y-up model, with nodes `camera`, `camera_2` and so on. `finish` may edit its JSON."""
    named = dict(zip(camera_names(), cameras, strict=False))
    for name, camera in named.items():
        model.graph.update(name, matrix=_pose(_Y_UP @ camera.rotation.T * (1, -1, -1), camera.position))

    def add_lenses(tree: dict[str, Any]) -> None:
        tree["cameras"], nodes = list(map(_lens, cameras)), {node["name"]: node for node in tree["nodes"]}
        for number, name in enumerate(named):
            nodes[name]["camera"] = number
        finish(tree)

    return model.export(file_type="glb", tree_postprocessor=add_lenses)


def _pose(rotation: Array, position: Array | Sequence[float]) -> Array:
    return np.r_[np.c_[rotation, _Y_UP @ position], [[0, 0, 0, 1]]]


def _lens(camera: Camera) -> dict[str, Any]:
    """glTF has no shifted lens, so the view is widened until its middle is the photo's principal point.

    The extras give the photo's place in it, as three.js, Blender and model-viewer each take that.
    """
    size, centre = np.array([camera.width, camera.height]), np.array(camera.principal_point)
    half = np.maximum(centre, size - centre)
    lens = {"yfov": 2 * np.arctan(half[1] / camera.focal_px), "aspectRatio": half[0] / half[1]}
    shift_x, shift_y = (size / 2 - centre) * (1, -1) / size.max()
    extras = {
        "focal_px": camera.focal_px,
        "principal_point": centre.tolist(),
        "view_offset": [*2 * half, *half - centre, *size.tolist()],
        "blender": {"lens": 36 * camera.focal_px / size.max(), "shift_x": shift_x, "shift_y": shift_y},
        "model_viewer": _orbit(camera) | {"field-of-view": f"{np.degrees(lens['yfov']):.3f}deg"},
    }
    return {"type": "perspective", "perspective": lens | {"znear": 0.05, "zfar": 500}, "extras": extras}


def _orbit(camera: Camera) -> dict[str, str]:
    """model-viewer takes no camera from a file."""
    x, y, z = -_Y_UP @ camera.rotation[2]
    target = _Y_UP @ (camera.position + _ORBIT * camera.rotation[2])
    return {
        "camera-orbit": f"{np.arctan2(x, z):.5f}rad {np.arccos(y):.5f}rad {_ORBIT}m",
        "camera-target": " ".join(f"{metres:.4f}m" for metres in target),
    }


def _finish(tree: dict[str, Any], scene: Scene, exact: dict[str, Any]) -> None:
    """Add what trimesh leaves out: the exact colours of the materials that are named there, and the credits."""
    for material in (material for material in tree["materials"] if material.get("name") in exact):
        material["pbrMetallicRoughness"]["baseColorFactor"][:3] = to_linear(exact[material["name"]]).tolist()
    if credits := sorted({f"{item.asset}: {item.product.credit}" for item in scene.objects if item.product.credit}):
        tree["asset"]["copyright"] = "\n".join(credits)
