"""The files that stand for one matched photo."""

import json

from dollhouse.drawing.backdrop import backdrop
from dollhouse.drawing.detail import detailed
from dollhouse.drawing.floor_plan import floor_plan
from dollhouse.drawing.gltf import to_glb
from dollhouse.drawing.maps import draw_maps, encode
from dollhouse.drawing.overlay import overlay
from dollhouse.photos.entries import Entry
from dollhouse.render.interface import Draw
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row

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
    "origin",
)


def scene_files(row: Row, scene: Scene, entry: Entry, draw: Draw) -> tuple[dict[str, bytes], bool]:
    """What `export` writes, by file name with `scene.json` last, and whether the photo was found for the overlay."""
    pixels, found = backdrop(entry, scene, _OVERLAY_AREA)
    maps = draw_maps(shown := detailed(scene), row["width"], row["height"], draw)
    return {f"{name}.png": encode(image, ".png") for name, image in maps._asdict().items()} | {
        "overlay.jpg": encode(overlay(shown, pixels), ".jpg"),
        "floorplan.svg": floor_plan(scene.room, scene.objects, scene.camera).encode(),
        "scene.glb": to_glb(scene),
        "scene.json": json.dumps({key: row[key] for key in _IN_JSON}, indent=1).encode(),
    }, found
