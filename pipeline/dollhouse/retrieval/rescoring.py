"""Rescoring an outside detector's boxes by their agreement with the matched rooms (S 4.2)."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.catalog.importing.names import meaning_of
from dollhouse.errors import UsageError
from dollhouse.render.cpu import draw
from dollhouse.retrieval.index import Index
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, CATEGORIES, SURFACE_OF
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row
from dollhouse.store.run import Run
from dollhouse.store.selection import rows_of
from dollhouse.urls import file_name, is_web, public

Json = dict[str, Any]

_AGREEING, _BOOST = 0.5, 0.5  # above that overlap, a score moves that share of the way to 1
_GRID = (256, 192)  # on which the pieces' boxes are found


class DetectedPhoto(NamedTuple):
    """A COCO image, and its boxes, each with our categories that it may show."""

    image: Json
    boxes: list[tuple[Json, set[str]]]


def detected_photos(boxes: list[Json], header: Json) -> list[DetectedPhoto]:
    """Sort COCO boxes by image, and reset each to its detector's own score. Bad COCO raises a built-in error."""
    kinds = {category["id"]: _kin(category["name"]) for category in header["categories"]}
    photos = {image["id"]: DetectedPhoto(image, []) for image in header["images"]}
    for box in boxes:
        score: Any = box.get("detector_score", box["score"])
        if not 0 <= score <= 1 or len(box["bbox"]) != 4:
            raise ValueError("a score outside 0 to 1, or a box without four numbers")
        if not isinstance(photos[box["image_id"]].image["file_name"], str):
            raise ValueError("a file_name that is not text")
        box |= {"detector_score": score, "score": score, "room_overlap": None}
        photos[box["image_id"]].boxes.append((box, kinds[box["category_id"]]))
    return [photo for photo in photos.values() if photo.boxes]


def rescore_boxes(run: Run, photos: list[DetectedPhoto]) -> None:
    """Set `room_overlap` and `score` in the boxes of the photos that have a room."""
    for row, alike in _rooms(run, photos):
        pieces = _boxes_in_view(run.scene(row))
        for image, boxes in alike:
            size = [image.get(side) or row[side] for side in ("width", "height")]
            for box, kin in boxes:
                shares = np.divide(box["bbox"], size * 2)
                overlaps = (_overlap(shares, own) for category, own in pieces if category in kin)
                box["room_overlap"] = max(overlaps, default=0.0)
                if box["room_overlap"] > _AGREEING:
                    box["score"] += _BOOST * (1 - box["score"])


def _rooms(run: Run, photos: list[DetectedPhoto]) -> Iterator[tuple[Row, list[DetectedPhoto]]]:
    table, by_row = Index(run).table(["id", "path", "status", "shard"]), defaultdict(list)
    for photo, number in zip(photos, _paired(table, [photo.image for photo in photos]), strict=True):
        if number is not None:
            by_row[number].append(photo)
    if photos and not by_row:
        raise UsageError(
            f"No photo of the run is called {photos[0].image['file_name']!r}, nor like any other in the detections. "
            "Each file_name must be the end of its photo's path."
        )
    table = table.take(np.array(list(by_row), int))
    by_id = dict(zip(table["id"].to_pylist(), by_row.values(), strict=True))
    return ((row, by_id[row["id"]]) for row in rows_of(run, table.filter(pc.field("status") == "ok")))


def _paired(table: pa.Table, images: list[Json]) -> Iterator[int | None]:
    """Each image's row: by the `photo` id that our own export gives it, or else by its file name.

    A photo's path must end in the whole file name: `flatB/1.jpg` is not `flatA/1.jpg`.
    """
    row_of_id = {id_: row for row, id_ in enumerate(table["id"].to_pylist())}
    namesakes = defaultdict[str, dict[str, int]](dict)
    for row, path in enumerate(table["path"].to_pylist()):
        namesakes[file_name(path)].setdefault(path, row)
    for image in images:
        file = image["file_name"]
        wanted = public(file) if "://" in file else posixpath.normpath(file.replace("\\", "/"))
        rows = [row for path, row in namesakes[file_name(wanted)].items() if _ends_in(path, wanted)]
        if (id_ := str(image.get("photo"))) in row_of_id:
            rows = [row_of_id[id_]]
        if len(rows) > 1:
            raise UsageError(f"{file!r} fits {len(rows)} photos of the run. Give more of its path in file_name.")
        yield rows[0] if rows else None


def _ends_in(path: str, wanted: str) -> bool:
    tail = "/" + re.sub(r"^(\.\./|/)+", "", wanted)
    return path == wanted or path.endswith(tail) or (is_web(path) and path.partition("?")[0].endswith(tail))


def _kin(name: str) -> set[str]:
    """Our categories that a detector's class may be."""
    surfaces = [SURFACE_OF[own] for own in ([name] if name in CATEGORIES else meaning_of(name).categories)]
    return {category for category in CATEGORIES if ARE_KIN[surfaces, SURFACE_OF[category]].any()}


def _boxes_in_view(scene: Scene) -> list[tuple[str, Array]]:
    """Each shown piece's category, and its left, top, width and height as shares of the picture's sides."""
    pieces = draw(scene, *_GRID).pieces
    boxes = [cv2.boundingRect((pieces == number).view(np.uint8)) for number in range(len(scene.objects))]
    return [
        (item.category, np.divide(box, _GRID * 2)) for item, box in zip(scene.objects, boxes, strict=True) if box[2]
    ]


def _overlap(a: Array, b: Array) -> float:
    both = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return round(float(both / (a[2:].prod() + b[2:].prod() - both)), 3)
