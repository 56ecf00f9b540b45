"""Folders of photos with boxes or with no labels at all, as `docs/training.md` describes them."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from dollhouse.errors import UsageError
from dollhouse.photos.sources import Sources
from dollhouse.scene.detection import CLASS_OF, CLASSES
from dollhouse.training.boxes import Label

_HELD_OUT_OF = 12
_CLASS_OF = CLASS_OF | {kind: kind for kind in CLASSES}


class GivenBox(BaseModel, frozen=True):
    """One entry of `boxes.json`, in the pixels of the upright photo."""

    name: str = Field(alias="class")
    box: tuple[float, float, float, float]

    @property
    def kind(self) -> str | None:
        """The detector's class, if it has one for this."""
        return _CLASS_OF.get(self.name.strip().lower().replace(" ", "_"))


class SetPhoto(NamedTuple):
    """A photo, and what its set says of it."""

    path: Path
    boxes: tuple[GivenBox, ...] = ()
    known: tuple[str, ...] = ()
    """The classes of which its set labels every piece."""

    def labels(self, width: int, height: int) -> list[Label]:
        """Its boxes, given the upright photo's size."""
        return [Label(str(box.kind), np.divide(box.box, (width, height) * 2)) for box in self.boxes]

    @property
    def held_out(self) -> bool:
        """Whether the cue network leaves it out, so that the pieces' scores can be fitted to honest detections."""
        return bool(self.known) and zlib.crc32(self.path.stem.encode()) % _HELD_OUT_OF == 0


def read_unlabelled(folder: Path) -> list[SetPhoto]:
    return [SetPhoto(Path(entry.path)) for entry in Sources([folder]).entries()]


def read_boxed(folder: Path) -> list[SetPhoto]:
    """Every photo that a folder's `boxes.json` lists. Classes that the detector lacks are passed over."""
    file = folder / "boxes.json"
    if not file.is_file():
        raise UsageError(f"{folder} has no boxes.json. See docs/training.md for the format of a folder with boxes.")
    try:
        listed = TypeAdapter(dict[str, list[GivenBox]]).validate_python(json.loads(file.read_bytes()))
    except (ValidationError, json.JSONDecodeError) as error:
        raise UsageError(f"{file} is not as docs/training.md describes: {error}") from error
    kinds = {box.kind for boxes in listed.values() for box in boxes}
    if not (known := tuple(kind for kind in CLASSES if kind in kinds)):
        raise UsageError(f"{file} names none of the detector's classes. Use these: {', '.join(CLASSES)}.")
    paths = {key: path for path in (folder / "photos").glob("*") for key in (path.stem, path.name)}
    for name, boxes in listed.items():
        if name not in paths:
            raise UsageError(f"{file} lists {name}, but {folder / 'photos'} has no such photo.")
        if any(np.less(box.box[2:], box.box[:2]).any() for box in boxes):
            raise UsageError(f"{file} gives {name} a box that ends before it starts. Give left, top, right, bottom.")
    return [SetPhoto(paths[name], tuple(box for box in boxes if box.kind), known) for name, boxes in listed.items()]
