"""The pictures and the data of one room in the report."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dollhouse.exporting.backdrop import backdrop, matched_files
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import draw_maps, encode, false_color
from dollhouse.exporting.overlay import overlay
from dollhouse.meshes.detail import detailed
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.furnished import Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.shell import face_patches
from dollhouse.store.results import Row, camera_fields
from dollhouse.store.rooms import Rooms
from dollhouse.store.run import Run
from dollhouse.store.selection import Matched

_AREA = 800 * 600
_OF_A_PIECE: tuple[str, ...] = (
    "name",
    "category",
    "asset",
    "title",
    "product_id",
    "credit",
    "center",
    "size",
    "yaw",
    "visible",
)
_OF_A_PIECE += ("score", "mesh")


def write_cards(open_it: Callable[[], Run], task: tuple[int, dict[str, list[Matched]]]) -> list[Row]:
    """Write the pictures of some of a shard's rooms, named by id, into the run's report; return the page's data."""
    run, (shard, photos_by_id) = open_it(), task
    rows = run.results(shard).filter(pc.field("id").isin(list(photos_by_id))).to_pylist()
    files = matched_files([entry for row in rows for _, entry in photos_by_id[row["id"]]])
    for row in rows:
        scene, row["views"] = run.scene(row), []
        for view, (_, entry) in enumerate(photos_by_id[row["id"]]):
            seen = scene.from_view(view)
            for name, picture in _pictures(seen, next(files)).items():
                run.folder.write(f"report/pictures/{entry.id}-{name}.jpg", encode(picture, ".jpg"))
            row["views"].append({"id": entry.id, "camera": camera_fields(seen.camera)["camera"]})
        run.folder.write(f"report/pictures/{row['id']}-plan.svg", floor_plan(scene).encode())
        row["shell"] = _shell(scene)
    return [
        {key: row[key] for key in ("id", "path", "name", "room_type", "confidence", "room", "shell", "views")}
        | {"scale_interval": row["scale_interval"], "conflicts": row["conflicts"] or []}
        | {"paths": row["photos"] if isinstance(run, Rooms) else [row["path"]]}
        | {"objects": [{key: item[key] for key in _OF_A_PIECE} for item in row["objects"]]}
        for row in rows
    ]


def _pictures(scene: Scene, file: bytes | None) -> dict[str, Array]:
    pixels, shown = backdrop(file, scene, _AREA), detailed(scene)
    maps = draw_maps(shown, *size_of(pixels))
    return {
        "photo": pixels,
        "overlay": overlay(shown, pixels),
        "depth": false_color(maps.depth),
        "normals": maps.normals,
    }


def _shell(scene: Scene) -> list[dict[str, Any]]:
    """For the page's 3D view: the triangles of each face but the ceiling, and how to colour it."""
    layout = scene.layout
    walls = ["seen" if wall.name in scene.seen else "assumed" for wall in layout.walls]
    kinds = [*walls, *layout.face_kinds[layout.floor_face :]]
    faces = zip(kinds, face_patches(layout), strict=True)
    return [{"kind": kind, "triangles": patch.corners.round(3).tolist()} for kind, patch in faces if kind != "ceiling"]


def packed_mesh(mesh: Mesh) -> dict[str, Any]:
    """For the page's 3D view: millimetres, indices and colours, in base 64."""
    arrays = {
        "vertices": np.round(mesh.vertices * 1000).astype("<i2"),
        "faces": mesh.faces.astype("<i2"),
        "colors": mesh.colors,
    }
    return {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()} | {"size": mesh.size}
