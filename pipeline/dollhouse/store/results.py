"""The rows of `RUN/results/`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from dollhouse.files import Folder
from dollhouse.scene.arrays import vector
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Match, Placement, Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Product
from dollhouse.scene.room import Room

Row = dict[str, Any]

_TEXT, _NUMBER = pa.string(), pa.float64()
_NUMBERS = pa.list_(_NUMBER)

_WORDS = ("name", "category", "asset", "source")
_PRODUCT = ("title", "product_id", "credit")

ORIGIN = pa.struct({"source": _TEXT, "columns": pa.map_(_TEXT, _TEXT), "stand_ins": pa.int32()})
SCHEMA = pa.schema(
    {
        "id": _TEXT,
        "path": _TEXT,
        "name": _TEXT,
        "status": _TEXT,
        "reason": _TEXT,
        "width": pa.int32(),
        "height": pa.int32(),
        "room_type": _TEXT,
        "camera": pa.struct(
            {"focal_px": _NUMBER, "principal_point": _NUMBERS, "rotation": pa.list_(_NUMBERS), "position": _NUMBERS}
        ),
        "room": pa.struct({"min": _NUMBERS, "max": _NUMBERS, "seen": pa.list_(_TEXT)}),
        "objects": pa.list_(
            pa.struct(
                dict.fromkeys(_WORDS, _TEXT)
                | {"center": _NUMBERS, "size": _NUMBERS, "yaw": _NUMBER, "visible": _NUMBER}
                | dict.fromkeys(_PRODUCT, _TEXT)
                | {"alternatives": pa.list_(_TEXT), "mesh": _TEXT, "model": _TEXT, "model_turns": pa.int8()}
            )
        ),
        "score": _NUMBER,
        "empty_score": _NUMBER,
        "confidence": _NUMBER,
        "renders": pa.int64(),
        "origin": ORIGIN,
        "duplicate_of": _TEXT,
        "digest": _TEXT,
        "content_hash": _TEXT,
    }
)


def carried_names(
    columns: Sequence[str], settled: Mapping[str, str] | None = None, ours: Sequence[str] = SCHEMA.names
) -> dict[str, str]:
    """What each of the sources' columns is called in the results. Those in `settled` keep their names."""
    names = dict(settled or {})
    for original in [column for column in columns if column not in names]:
        name = original
        while name in ours or name in names.values() or (name != original and name in columns):
            name = f"source_{name}"
        names[original] = name
    return names


def camera_fields(camera: Camera) -> Row:
    return {
        "width": int(camera.width),
        "height": int(camera.height),
        "camera": {
            "focal_px": camera.focal_px,
            "principal_point": list(camera.principal_point),
            "rotation": camera.rotation.tolist(),
            "position": camera.position.tolist(),
        },
    }


def scene_fields(scene: Scene) -> Row:
    """A scene as `scene.json` and the results hold it."""
    room = scene.room
    return camera_fields(scene.camera) | {
        "room": {"min": list(room.min), "max": list(room.max), "seen": list(room.seen)},
        "objects": [
            {key: getattr(item, key) for key in _WORDS}
            | {"center": list(item.center), "size": list(item.size), "yaw": item.yaw, "visible": item.visible}
            | {key: getattr(item.product, key) for key in _PRODUCT}
            | {"alternatives": list(item.product.alternatives), "mesh": item.mesh.digest}
            | {"model": item.model and item.model.digest, "model_turns": item.model and item.model.turns}
            for item in scene.objects
        ],
    }


def match_fields(match: Match) -> Row:
    """The columns that a match fills."""
    figures = {key: getattr(match, key) for key in ("room_type", "score", "empty_score", "confidence", "renders")}
    return {"status": "ok", **scene_fields(match.scene), **figures, "origin": match.origin and asdict(match.origin)}


def scene_from(row: Row, mesh: Callable[[str], Mesh], models: Folder) -> Scene:
    """The scene of an `ok` row, given a way to find a mesh by its hash, and the folder of GLB files."""
    camera, room = row["camera"], row["room"]
    x, y = camera["principal_point"]
    pose = np.array(camera["rotation"]), np.array(camera["position"])
    return Scene(
        Camera(row["width"], row["height"], camera["focal_px"], (x, y), *pose),
        Room(vector(room["min"]), vector(room["max"]), tuple(room["seen"])),
        tuple(
            Placement(
                **{key: item[key] for key in (*_WORDS, "yaw", "visible")},
                mesh=mesh(item["mesh"]),
                center=vector(item["center"]),
                product=Product(**{key: item[key] for key in _PRODUCT}, alternatives=tuple(item["alternatives"])),
                model=item["model"] and Model(models, item["model"], item["model_turns"]),
            )
            for item in row["objects"]
        ),
    )
