"""The files that stand for one room."""

import json

import numpy as np

from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.maps import draw_maps, encode, enlarged
from dollhouse.exporting.model import Model
from dollhouse.exporting.overlay import overlay
from dollhouse.exporting.units import Units
from dollhouse.meshes.detail import detailed
from dollhouse.render.interface import Draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row

VIEW_FILES = ("depth.png", "normals.png", "labels.png", "instances.png", "overlay.jpg")
ROOM_FILES = ("floorplan.svg", "scene.glb", "scene.json")
"""In the order in which they are written."""

_OVERLAY_AREA = 4_000_000
_IN_JSON = (
    "id",
    "path",
    "width",
    "height",
    "room_type",
    "score",
    "empty_score",
    "confidence",
    "camera",
    "room",
    "objects",
    "scale_interval",
    "stated",
    "conflicts",
    "origin",
)


def numbered(name: str, view: int) -> str:
    """The name of a file for one of a room's photos, counted from 0: `depth.png`, `depth-2.png` and so on."""
    return name.replace(".", f"-{view + 1}.") if view else name


def view_files(scene: Scene, pieces: Array, photo: bytes | None, draw: Draw) -> dict[str, bytes]:
    """The content of `VIEW_FILES`, from the first camera. `pieces` is a map of them at any size."""
    shown = detailed(scene)
    maps = draw_maps(shown, int(scene.camera.width), int(scene.camera.height), draw)
    return {f"{name}.png": encode(image, ".png") for name, image in maps._asdict().items()} | {
        "instances.png": encode(enlarged((pieces + 1).astype(np.uint8), size_of(maps.depth)), ".png"),
        "overlay.jpg": encode(overlay(shown, backdrop(photo, scene, _OVERLAY_AREA)), ".jpg"),
    }


def room_files(row: Row, model: Model, is_merged: bool, units: Units) -> dict[str, bytes]:
    """The content of `ROOM_FILES`."""
    fields = {key: row[key] for key in (*_IN_JSON, *(("photos", "cameras") if is_merged else ()))}
    return {
        "floorplan.svg": floor_plan(model.scene, units).encode(),
        "scene.glb": to_glb(model),
        "scene.json": json.dumps(fields, indent=1).encode(),
    }
