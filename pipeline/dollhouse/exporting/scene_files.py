"""The files that stand for one matched photo."""

import json

from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.maps import draw_maps, encode
from dollhouse.exporting.overlay import overlay
from dollhouse.meshes.detail import detailed
from dollhouse.render.interface import Draw
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row

SCENE_FILES = ("depth.png", "normals.png", "labels.png", "overlay.jpg", "floorplan.svg", "scene.glb", "scene.json")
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


def scene_files(row: Row, scene: Scene, photo: bytes | None, draw: Draw) -> dict[str, bytes]:
    """The content of `SCENE_FILES`."""
    shown = detailed(scene)
    maps = draw_maps(shown, row["width"], row["height"], draw)
    return {f"{name}.png": encode(image, ".png") for name, image in maps._asdict().items()} | {
        "overlay.jpg": encode(overlay(shown, backdrop(photo, scene, _OVERLAY_AREA)), ".jpg"),
        "floorplan.svg": floor_plan(scene).encode(),
        "scene.glb": to_glb(scene),
        "scene.json": json.dumps({key: row[key] for key in _IN_JSON}, indent=1).encode(),
    }
