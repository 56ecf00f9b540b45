"""Rescoring a file of detections."""

import json
from pathlib import Path
from typing import Any

from dollhouse.commands.arguments import output_file
from dollhouse.errors import UsageError
from dollhouse.io.files import Folder, absolute
from dollhouse.io.tables.columns import with_texts
from dollhouse.retrieval.rescoring import detected_photos, rescore_boxes
from dollhouse.store.run import Run
from dollhouse.urls import scrubbed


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
        photos = detected_photos(boxes, _read(images) if images else content)
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(
            f"{detections} is not COCO detections ({error!r}). It needs images, categories and scored boxes."
        ) from None
    rescore_boxes(opened, photos)
    folder.write_alone(name, json.dumps(with_texts(content, scrubbed)).encode())
    return sum(box["score"] != box["detector_score"] for box in boxes), len(boxes)


def _read(location: str | Path) -> Any:
    folder, _, name = absolute(location).rpartition("/")
    try:
        return json.loads(Folder(folder).read(name) or b"")
    except ValueError as error:
        raise UsageError(f"{location} is missing, or is not JSON. Give a COCO file.") from error
