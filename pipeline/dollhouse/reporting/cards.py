"""The pictures and the data of one photo in the report."""

import base64
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dollhouse.exporting.backdrop import backdrop, matched_files
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import draw_maps, encode, false_color
from dollhouse.exporting.overlay import overlay
from dollhouse.meshes.detail import detailed
from dollhouse.photos.entries import Entry
from dollhouse.scene.arrays import size_of
from dollhouse.scene.furnished import Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.shell import face_patches
from dollhouse.store.results import Row
from dollhouse.store.run import Run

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


def write_cards(location: str, task: tuple[int, list[Entry]]) -> list[Row]:
    """Write the pictures of some of a shard's photos, named by id, into the run's report; return the page's data."""
    run, entries = Run.open(location), {entry.id: entry for entry in task[1]}
    rows = run.results(task[0]).filter(pc.field("id").isin(list(entries))).to_pylist()
    for row, file in zip(rows, matched_files([entries[row["id"]] for row in rows]), strict=True):
        scene = run.scene(row)
        pixels, shown = backdrop(file, scene, _AREA), detailed(scene)
        maps = draw_maps(shown, *size_of(pixels))
        pictures = {
            "photo": pixels,
            "overlay": overlay(shown, pixels),
            "depth": false_color(maps.depth),
            "normals": maps.normals,
        }
        for name, picture in pictures.items():
            run.folder.write(f"report/pictures/{row['id']}-{name}.jpg", encode(picture, ".jpg"))
        run.folder.write(f"report/pictures/{row['id']}-plan.svg", floor_plan(scene).encode())
        row["shell"] = _shell(scene)
    return [
        {key: row[key] for key in ("id", "path", "name", "room_type", "confidence", "room", "shell", "camera")}
        | {"scale_interval": row["scale_interval"], "conflicts": row["conflicts"] or []}
        | {"objects": [{key: item[key] for key in _OF_A_PIECE} for item in row["objects"]]}
        for row in rows
    ]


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
