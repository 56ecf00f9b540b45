"""The rows of `RUN/results/`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.io.files import Folder
from dollhouse.scene.arrays import Array, point, vector
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Match, Placement, Scene
from dollhouse.scene.layout import SIDES, Layout, Opening
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.observation import Observation
from dollhouse.scene.product import Model, Product
from dollhouse.scene.stated import StatedSizes

Row = dict[str, Any]

_TEXT, _NUMBER = pa.string(), pa.float64()
_NUMBERS, _COLOR = pa.list_(_NUMBER), pa.list_(pa.int16())

_WORDS = ("name", "category", "asset", "source")
_PRODUCT = ("title", "product_id", "credit")

_OPENING = pa.struct(
    {"kind": _TEXT, "start": _NUMBERS, "end": _NUMBERS, "bottom": _NUMBER, "top": _NUMBER, "score": _NUMBER}
)
_ROOM = pa.struct(
    {
        "min": _NUMBERS,
        "max": _NUMBERS,
        "seen": pa.list_(_TEXT),
        "outline": pa.list_(_NUMBERS),
        "outline_seen": pa.list_(pa.bool_()),
        "openings": pa.list_(_OPENING),
        "colors": pa.list_(pa.struct({"face": _TEXT, "color": _COLOR})),
    }
)
CAMERA_FIELDS = {"focal_px": _NUMBER, "principal_point": _NUMBERS, "rotation": pa.list_(_NUMBERS), "position": _NUMBERS}
LAYOUT = pa.struct({"outline": pa.list_(_NUMBERS), "height": _NUMBER, "openings": pa.list_(_OPENING)})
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
        "camera": pa.struct(CAMERA_FIELDS),
        "room": _ROOM,
        "objects": pa.list_(
            pa.struct(
                dict.fromkeys(_WORDS, _TEXT)
                | {"center": _NUMBERS, "size": _NUMBERS, "yaw": _NUMBER, "visible": _NUMBER, "score": _NUMBER}
                | dict.fromkeys(_PRODUCT, _TEXT)
                | {"alternatives": pa.list_(_TEXT), "mesh": _TEXT, "model": _TEXT, "model_turns": pa.int8()}
                | {"color": _COLOR, "part_colors": pa.list_(_COLOR)}
            )
        ),
        "scale_interval": _NUMBERS,
        "stated": pa.struct(dict.fromkeys(StatedSizes._fields, _NUMBER)),
        "conflicts": pa.list_(_TEXT),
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


def view_fields(view: Observation) -> Row:
    """One of a merged room's `cameras`."""
    fields = camera_fields(view.camera)
    return {**fields.pop("camera"), **fields, "seen": list(view.seen)}


def scene_fields(scene: Scene) -> Row:
    """A scene as `scene.json` and the results hold it, with its first camera."""
    colors = [{"face": name, "color": list(color)} for name, color in scene.face_colors.items()]
    return camera_fields(scene.camera) | {
        "room": _as_lists(asdict(scene.room)) | {"colors": colors},
        "scale_interval": _as_lists(scene.scale_interval),
        "stated": scene.stated._asdict(),
        "objects": [
            {key: getattr(item, key) for key in _WORDS}
            | {"center": list(item.center), "size": list(item.size), "yaw": item.yaw, "visible": item.visible}
            | {"score": item.score, "color": _as_lists(item.color), "part_colors": _as_lists(item.part_colors)}
            | {key: getattr(item.product, key) for key in _PRODUCT}
            | {"alternatives": list(item.product.alternatives), "mesh": item.shared_mesh.digest}
            | {"model": item.model and item.model.digest, "model_turns": item.model and item.model.turns}
            for item in scene.objects
        ],
    }


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, tuple) else value


def match_fields(match: Match) -> Row:
    """The columns that a match fills."""
    figures = {key: getattr(match, key) for key in ("room_type", "score", "empty_score", "confidence", "renders")}
    figures["conflicts"] = list(match.conflicts)
    return {"status": "ok", **scene_fields(match.scene), **figures, "origin": match.origin and asdict(match.origin)}


def scene_from(row: Row, mesh: Callable[[str], Mesh], models: Folder, cameras: Sequence[Row] = ()) -> Scene:
    """The scene of an `ok` row, from a way to find a mesh by its hash, the folder of GLBs, and any `view_fields`."""
    layout, seen = _layout_from(row["room"])
    views = [Observation(_camera_from(view | {"camera": view}), tuple(view["seen"])) for view in cameras]
    return Scene(
        layout,
        tuple(
            Placement(
                **{key: item[key] for key in (*_WORDS, "yaw", "visible", "score")},
                mesh=mesh(item["mesh"]),
                center=vector(item["center"]),
                product=Product(**{key: item[key] for key in _PRODUCT}, alternatives=tuple(item["alternatives"])),
                model=item["model"] and Model(models, item["model"], item["model_turns"]),
                color=item["color"] and tuple(item["color"]),
                part_colors=tuple(map(tuple, item["part_colors"] or ())),
            ).stretched(item["size"])
            for item in row["objects"]
        ),
        tuple(views) or (Observation(_camera_from(row), seen),),
        row["scale_interval"] and point(row["scale_interval"]),
        StatedSizes(**row["stated"] or {}),
        {item["face"]: tuple(item["color"]) for item in row["room"]["colors"] or ()},
    )


def empty_scene_from(row: Row) -> Scene:
    """Without the pieces, for which meshes would be needed."""
    layout, seen = _layout_from(row["room"])
    return Scene.seen_by(_camera_from(row), layout, seen=seen)


def _camera_from(row: Row) -> Camera:
    camera = row["camera"]
    pose = np.array(camera["rotation"]), np.array(camera["position"])
    return Camera(row["width"], row["height"], camera["focal_px"], point(camera["principal_point"]), *pose)


def _layout_from(room: Row) -> tuple[Layout, tuple[str, ...]]:
    """A layout, and the names of its faces that are seen."""
    room = _with_outline(room)
    layout = layout_from(room | {"height": room["max"][2]})
    walls = [wall.name for wall in layout.walls if room["outline_seen"][wall.edge]]
    return layout, (*walls, *(name for name in room["seen"] if name not in SIDES))


def layout_from(fields: Row) -> Layout:
    """The reverse of `asdict`, after a trip through a column of the type `LAYOUT`."""
    openings = (Opening(**item | {end: point(item[end]) for end in ("start", "end")}) for item in fields["openings"])
    return Layout(tuple(map(point, fields["outline"])), fields["height"], tuple(openings))


def outlines_in(rooms: pa.StructArray) -> tuple[Array, Array]:
    """For a column `room`: the (N, corners, 2) outlines, and whether each edge is seen.

    An outline with fewer corners than the others repeats its first, on edges that count as seen.
    """
    if rooms.field("outline").null_count:
        rooms = pa.array(map(_with_outline, rooms.to_pylist()), _ROOM)
    counts = pc.list_value_length(rooms.field("outline")).to_numpy()
    corners = pc.list_flatten(rooms.field("outline"), recursive=True).to_numpy().reshape(-1, 2)
    seen = pc.list_flatten(rooms.field("outline_seen")).to_numpy(zero_copy_only=False)
    steps = np.arange(counts.max(initial=3))
    real = steps < counts[:, None]
    rows = (counts.cumsum() - counts)[:, None] + steps * real
    return corners[rows], seen[rows] | ~real


def _with_outline(room: Row) -> Row:
    """A room from format version 1 has only its box."""
    if room["outline"] is not None:
        return room
    (left, near, _), (right, far, _) = room["min"], room["max"]
    return room | {
        "outline": [[left, near], [right, near], [right, far], [left, far]],
        "outline_seen": [side in room["seen"] for side in ("y_min", "x_max", "y_max", "x_min")],
        "openings": [],
    }
