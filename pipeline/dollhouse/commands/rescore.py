"""Rescoring an outside detector's boxes by their agreement with the matched rooms (S 4.2)."""

import json
import posixpath
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.catalog.importing.names import meaning_of
from dollhouse.commands.arguments import output_file
from dollhouse.drawing.coco import boxes_in_view
from dollhouse.errors import UsageError
from dollhouse.files import Folder, absolute
from dollhouse.matching.table_features import ARE_KIN
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES, SURFACE_OF
from dollhouse.space.index import Index
from dollhouse.store.run import Run
from dollhouse.store.selection import rows_of
from dollhouse.tables.columns import with_texts
from dollhouse.urls import file_name, is_web, public, scrubbed

_AGREEING, _BOOST = 0.5, 0.5  # above that overlap, a score moves that share of the way to 1


def rescore(
    run: str | Path, detections: str | Path, out: str | Path, *, images: str | Path | None = None
) -> tuple[int, int]:
    """Write the detections with raised scores; return how many were raised, and how many there are.

    `detections` is a COCO file whose annotations have scores, or a COCO results list, for which `images` is the file
    with the images and categories. Each box keeps its `detector_score`, and gains its `room_overlap`.
    """
    opened, content = Run.open(run), _read(detections)
    folder, name = output_file(out, (".json",), absolute(detections), absolute(images or detections))
    if isinstance(content, list) and not images:
        raise UsageError(f"{detections} is a list of results. Give --images the COCO file that names its photos.")
    try:
        boxes = content if isinstance(content, list) else content["annotations"]
        header = _read(images) if images else content
        kinds = {category["id"]: _kin(category["name"]) for category in header["categories"]}
        photos = {image["id"]: image for image in header["images"]}
        by_photo = defaultdict(list)
        for box in boxes:
            box |= {
                "detector_score": (score := box.get("detector_score", box["score"])),
                "score": score,
                "room_overlap": None,
            }
            if not 0 <= score <= 1 or len(box["bbox"]) != 4:
                raise ValueError("a score outside 0 to 1, or a box without four numbers")
            by_photo[box["image_id"]].append((box, kinds[box["category_id"]]))
        files = {number: (str(photos[number]["file_name"]), photos[number].get("photo")) for number in by_photo}
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(
            f"{detections} is not COCO detections ({error!r}). It needs images, categories and scored boxes."
        ) from None

    table = Index(opened).table(["id", "path", "status", "shard"])
    chosen, images_of = _paired(table, files), defaultdict(list)
    for number, position in chosen.items():
        images_of[table["id"][position].as_py()].append(number)
    rooms = table.take(np.array(sorted(set(chosen.values())), int)).filter(pc.field("status") == "ok")
    for row in rows_of(opened, rooms):
        pieces = boxes_in_view(opened.scene(row))
        for photo, (box, kin) in ((photos[n], found) for n in images_of[row["id"]] for found in by_photo[n]):
            shares = np.divide(box["bbox"], [photo.get(side) or row[side] for side in ("width", "height") * 2])
            box["room_overlap"] = max(
                (_overlap(shares, own) for category, own in pieces if category in kin), default=0.0
            )
            box["score"] += _BOOST * (1 - box["score"]) * (box["room_overlap"] > _AGREEING)
    folder.write_alone(name, json.dumps(with_texts(content, scrubbed)).encode())
    return sum(box["score"] != box["detector_score"] for box in boxes), len(boxes)


def _read(location: str | Path) -> Any:
    folder, _, name = absolute(location).rpartition("/")
    try:
        return json.loads(Folder(folder).read(name) or b"")
    except ValueError as error:
        raise UsageError(f"{location} is missing, or is not JSON. Give a COCO file.") from error


def _kin(name: str) -> set[str]:
    """Our categories that a detector's class may be."""
    surfaces = [SURFACE_OF[own] for own in ([name] if name in CATEGORIES else meaning_of(name).categories)]
    return {category for category in CATEGORIES if ARE_KIN[surfaces, SURFACE_OF[category]].any()}


def _paired(photos: pa.Table, files: dict[Any, tuple[str, Any]]) -> dict[Any, int]:
    """Each COCO image's row, from its file name and the `photo` id that our own export gives it.

    A photo's path must end in the whole file name: `flatB/1.jpg` is not `flatA/1.jpg`.
    """
    row_of_id = {id_: row for row, id_ in enumerate(photos["id"].to_pylist())}
    namesakes, chosen = defaultdict[str, dict[str, int]](dict), {}
    for row, path in enumerate(photos["path"].to_pylist()):
        namesakes[file_name(path)].setdefault(path, row)
    for number, (file, id_) in files.items():
        wanted = public(file) if "://" in file else posixpath.normpath(file.replace("\\", "/"))
        tail = "/" + re.sub(r"^(\.\./|/)+", "", wanted)
        rows = [
            row
            for path, row in namesakes[file_name(wanted)].items()
            if path == wanted or path.endswith(tail) or (is_web(path) and path.partition("?")[0].endswith(tail))
        ]
        if isinstance(id_, str) and id_ in row_of_id:
            rows = [row_of_id[id_]]
        if len(rows) > 1:
            raise UsageError(f"{file!r} fits {len(rows)} photos of the run. Give more of its path in file_name.")
        if rows:
            chosen[number] = rows[0]
    if files and not chosen:
        raise UsageError(
            f"No photo of the run is called {next(iter(files.values()))[0]!r}, nor like any other in the detections. "
            "Each file_name must be the end of its photo's path."
        )
    return chosen


def _overlap(a: Array, b: Array) -> float:
    both = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return round(float(both / (a[2:].prod() + b[2:].prod() - both)), 3)
