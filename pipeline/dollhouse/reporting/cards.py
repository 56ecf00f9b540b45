"""The files and the data of the report's rooms, and of its photos without one."""

import base64
import gzip
import json
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow.compute as pc

from dollhouse.cues.arrays import MAPS
from dollhouse.cues.stored import read_cues
from dollhouse.errors import UnreadablePhotoError
from dollhouse.exporting.backdrop import backdrop, matched_files
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.formats import RoomExport, Shot
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.maps import draw_maps, encode, false_color
from dollhouse.exporting.model import Model
from dollhouse.exporting.overlay import overlay
from dollhouse.exporting.still import still
from dollhouse.exporting.units import UNITS
from dollhouse.io.files import Folder, short_hash
from dollhouse.meshes.detail import detailed
from dollhouse.photos.decoding import WORKING_AREA, decode
from dollhouse.photos.entries import Entry
from dollhouse.retrieval.looks import embeddings_of
from dollhouse.scene.arrays import size_of
from dollhouse.store.results import Row, view_fields
from dollhouse.store.rooms import Rooms
from dollhouse.store.run import Run
from dollhouse.store.selection import Matched

PICTURES = "pictures"
"""The report's subfolder. Its files are named by their content, so that a new report never changes an earlier one's."""

_THUMBNAIL = 320 * 240
_QUALITY = 80
_OF_A_PIECE = ("name", "category", "asset", "title", "product_id", "credit", "size", "visible", "score")
_STEP = r"""[^/\\\s'"<>](?:[^/\\\n"<>]*[^/\\\s"<>])?"""
_LOCAL_FOLDER = re.compile(rf"""(?<![^\s'"(=])(?:file://|~|[A-Za-z]:|\\)?(?:[/\\]{_STEP})+[/\\](?=[^/\\\s])""")


class Task(NamedTuple):
    """Some of a shard's rows, with their photos by id."""

    open_run: Callable[[], Run]
    shard: int
    photos: dict[str, list[Matched]]


def write_cards(out: Folder, task: Task) -> list[Row]:
    """Write their files into a report; return the page's data, with those `files` and each room's `embedding`."""
    run = task.open_run()
    rows = run.results(task.shard).filter(pc.field("id").isin(list(task.photos))).to_pylist()
    return [_Card(run, out, row).data(task.photos[row["id"]]) for row in rows]


def without_folders(text: str) -> str:
    """A report is for sending on, so local paths are cut to their file names."""
    return _LOCAL_FOLDER.sub("", text)


class _Card:
    def __init__(self, run: Run, out: Folder, row: Row) -> None:
        self._run, self._out, self._row, self._files = run, out, row, list[str]()

    def data(self, photos: list[Matched]) -> Row:
        row, entries = self._row, [entry for _, entry in photos]
        cells = ((column, row[name]) for column, name in self._run.header.carried_names.items())
        card = {"id": row["id"], "status": row["status"], "names": [without_folders(entry.name) for entry in entries]}
        card["columns"] = [(column, without_folders(str(cell))) for column, cell in cells if cell not in (None, "")]
        files = [self._photo(*each) for each in zip(entries, matched_files(entries), strict=True)]
        if row["status"] == "ok":
            card["embedding"] = embeddings_of(self._run, photos[:1])
            shots = [
                Shot(file, read_cues(self._run, slot, it.content, MAPS))
                for (slot, it), file in zip(photos, files, strict=True)
            ]
            card |= self._room(
                RoomExport(row, self._run.scene(row), shots, isinstance(self._run, Rooms), True), entries
            )
        else:
            card |= {"reason": without_folders(row["reason"]), "picture": files[0] and _photo_name(entries[0])}
        return card | {"files": self._files, "lost": files.count(None)}

    def _photo(self, entry: Entry, file: bytes | None) -> bytes | None:
        """Of one that has gone, the copy in an earlier report serves."""
        name, pictures = _photo_name(entry), self._out / PICTURES
        if file:
            try:
                copy = encode(
                    decode(file, WORKING_AREA if self._row["status"] == "ok" else _THUMBNAIL).pixels, ".jpg", _QUALITY
                )
            except UnreadablePhotoError:
                return None
        elif not (copy := pictures.read(name) or pictures.read(f"{entry.id}-photo.jpg") or b""):
            return None
        self._write(name, copy)
        return file or copy

    def _room(self, room: RoomExport, entries: list[Entry]) -> Row:
        row, model = self._row, room.model()
        views = [self._view(model, number, shot.file, entries[number]) for number, shot in enumerate(room.shots)]
        details = {
            "glb": base64.b64encode(gzip.compress(to_glb(model), 3, mtime=0)).decode(),
            "plans": {units: floor_plan(room.scene, units) for units in UNITS},
            "objects": [{key: item[key] for key in _OF_A_PIECE} for item in row["objects"]],
            "openings": row["room"]["openings"] or [],
            "size": row["room"]["max"],
            "scale_interval": row["scale_interval"],
            "conflicts": row["conflicts"] or [],
        }
        kinds = [item["category"] for item in row["objects"]] + [item["kind"] for item in details["openings"]]
        script = self._kept("room.js", f"loaded({json.dumps(row['id'])}, {json.dumps(details)})".encode())
        return {key: row[key] for key in ("room_type", "confidence")} | {
            "kinds": kinds,
            "views": views,
            "script": script,
        }

    def _view(self, model: Model, number: int, file: bytes | None, entry: Entry) -> dict[str, Any]:
        scene = detailed(model.scene.from_view(number))
        pixels = backdrop(file, scene, WORKING_AREA)
        maps = draw_maps(scene, *size_of(pixels))
        pictures = {"overlay": overlay(scene, pixels), "depth": false_color(maps.depth), "normals": maps.normals}
        pictures["model"] = still(scene, model.atlas.textures, *size_of(pixels))
        names = {layer: self._kept(f"{layer}.jpg", encode(it, ".jpg", _QUALITY)) for layer, it in pictures.items()}
        names["photo"] = _photo_name(entry) if file else self._kept("grey.jpg", encode(pixels, ".jpg"))
        return {"pictures": names, "camera": view_fields(scene.observations[0]), "has_photo": bool(file)}

    def _kept(self, ending: str, content: bytes) -> str:
        self._write(name := f"{self._row['id']}-{short_hash(content)[:10]}-{ending}", content)
        return name

    def _write(self, name: str, content: bytes) -> None:
        self._out.write(posixpath.join(PICTURES, name), content)
        self._files.append(name)


def _photo_name(entry: Entry) -> str:
    return f"{entry.id}-{(entry.content or '')[:10]}-photo.jpg"
