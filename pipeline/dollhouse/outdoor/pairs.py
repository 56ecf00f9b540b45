"""Which photos belong together, and what a worker does with one photo or pair."""

import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
from PIL import Image
from shapely.errors import GEOSException
from threadpoolctl import threadpool_limits

from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.weights import CUES_FILE, file_digest, trained_file
from dollhouse.errors import BadPairError, NoGroundError, UnreadablePhotoError, UsageError
from dollhouse.io.files import Folder, short_hash
from dollhouse.outdoor.classifier import OUTDOOR_FILE, Classifier
from dollhouse.outdoor.popping import pop_up
from dollhouse.outdoor.popup_files import TEXTURE_AREA, popup_files
from dollhouse.outdoor.rig import Rig
from dollhouse.outdoor.stereo import stereo_depth
from dollhouse.outdoor.view import STEREO_AREA, View
from dollhouse.photos.decoding import Photo, decode, reduced
from dollhouse.photos.entries import Entry
from dollhouse.photos.lenses import WrongLensError, check_focal
from dollhouse.photos.reading import read_photo

_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])|image_0?[23]", re.IGNORECASE)
_MP_ENTRIES = 0xB002
_SMALLEST = 64

_extractor = cache(CueExtractor)
_classifier = lru_cache(maxsize=1)(lambda path, digest: Classifier.load(path))


def paired(lefts: Sequence[Entry], rights: Sequence[Entry]) -> list[Entry]:
    """Each left photo's right one: the one with its name, or with its name but for "left" and "right"."""
    if len(lefts) == len(rights) == 1:
        return list(rights)
    exact = {entry.name: entry for entry in rights}
    loose = {_SIDE.sub("", entry.name): entry for entry in rights}
    loose = loose if len(loose) == len(rights) else {}
    if alone := next(
        (left for left in lefts if left.name not in exact and _SIDE.sub("", left.name) not in loose), None
    ):
        raise UsageError(f"{alone.path} has no right photo of the same name. Name the two photos of a pair alike.")
    return [exact.get(left.name) or loose[_SIDE.sub("", left.name)] for left in lefts]


def second_view(content: bytes, path: str) -> bytes | None:
    """The right photo in a stereo camera's MPO file. Phones put previews into the same container."""
    with suppress(OSError, Image.DecompressionBombError), Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        if image.format == "MPO":
            size, kind = image.size, image.mpinfo[_MP_ENTRIES][1]["Attribute"]["MPType"]  # type: ignore[attr-defined]
            image.seek(1)
            if image.size == size and ("Disparity" in kind or path.lower().endswith(".mpo")):
                return content[image.offset :]  # type: ignore[attr-defined]
    return None


class Shot(NamedTuple):
    """A photo or a pair, and the folder that its files go into."""

    left: Entry
    right: Entry | None
    rigs: list[Rig]
    folder: str


@dataclass(frozen=True)
class PopupJob:
    """Small enough to send with every task."""

    out: Folder
    camera_height: float
    focal_px: float | None

    def __call__(self, shot: Shot) -> str | None:
        """Write a shot's files, unless they are there from the same inputs; return why it could not be done."""
        cv2.setNumThreads(1)
        try:
            files = self._files(shot)
        except (UnreadablePhotoError, WrongLensError, BadPairError, NoGroundError) as error:
            return str(error)
        except (ArithmeticError, LookupError, ValueError, cv2.error, GEOSException) as error:
            return f"Dollhouse failed on it ({error!r}). Please report this photo."
        for name, content in files.items():
            self.out.write(f"{shot.folder}/{name}", content)
        return None

    def _files(self, shot: Shot) -> dict[str, bytes]:
        left = read_photo(shot.left)
        weights = trained_file(OUTDOOR_FILE)
        focal_px = shot.left.focal_px or self.focal_px
        right = read_photo(shot.right) if shot.right else second_view(left, shot.left.path)
        models = [file_digest(weights), file_digest(trained_file(CUES_FILE))]
        settings = [self.camera_height, focal_px, *models, *(rig.to_text(".yml") for rig in shot.rigs)]
        digest = short_hash(b"".join([left, right or b"", json.dumps(settings).encode()]))
        if json.loads(self.out.read(f"{shot.folder}/scene.json") or "{}").get("digest") == digest:
            return {}
        self.out.remove(f"{shot.folder}/scene.json")
        photo = decode(left, TEXTURE_AREA)
        with threadpool_limits(1):
            view = _view(photo, right, shot.rigs, focal_px)
            popup = pop_up(view, _classifier(weights, file_digest(weights)), self.camera_height)
        return popup_files(popup, photo.pixels, {"path": shot.left.path, "digest": digest})


def _view(photo: Photo, right: bytes | None, rigs: list[Rig], focal_px: float | None) -> View:
    if min(photo.width, photo.height) < _SMALLEST:
        raise UnreadablePhotoError(f"The picture is under {_SMALLEST} pixels on a side. Give the original.")
    check_focal(focal_px, (photo.width, photo.height))
    if rigs and right is None:
        raise BadPairError("A calibration is given, but no right photo. Add --right, or leave the calibration out.")
    left = reduced(photo, STEREO_AREA)
    depth = None if right is None else stereo_depth(left, _right_photo(right), rigs)
    return View.of(left, _extractor("auto"), depth, focal_px)


def _right_photo(content: bytes) -> Photo:
    try:
        return reduced(decode(content, TEXTURE_AREA), STEREO_AREA)
    except UnreadablePhotoError as error:
        raise BadPairError(f"Its right photo cannot be read. {error}") from error
