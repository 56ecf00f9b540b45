"""From photos to their cues."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.cues.architecture import Outputs, patch_grid
from dollhouse.cues.cues import Cues
from dollhouse.cues.devices import DeviceName, Network, open_network
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.cues.lines import MOST_LINES, detect_lines
from dollhouse.cues.pooling import LOOKS, Look, pooled_detections, pooled_maps, unmirrored
from dollhouse.cues.sketch import self_similar_lines
from dollhouse.cues.weights import CUES_FILE, trained_backbone, trained_file, with_larger_network
from dollhouse.photos.borders import content_box
from dollhouse.photos.decoding import Photo, PhotoInput, open_photo
from dollhouse.scene.arrays import Array, size_of
from dollhouse.timing import Stopwatch

_TRAINED_PATCHES = 300

_Waiting = bytes | Cues | None


class Prepared(NamedTuple):
    """The part of a photo's cues that needs no network, and the network's inputs."""

    picture: Array
    guide: Array
    lines: Array
    size: tuple[int, int]
    content: Array
    exif_focal_px: float | None
    smaller: Array
    """At the size that the network was trained on; `picture` itself unless that is larger."""

    def completed(self, outputs: Outputs) -> Cues:
        cues = Cues.from_network(outputs, self.lines, self.size, self.content, self.exif_focal_px)
        cues.record["colors"] = np.moveaxis(cv2.resize(self.guide, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), 2, 0)
        return cues


class CueExtractor:
    """The network is loaded when the first photo needs it, so stored cues never do.

    `sketch_lines` adds the lines of a self-similar sketch, which are slow to find. `trained` is a file of weights in
    place of the one in use.
    """

    def __init__(self, device: DeviceName, sketch_lines: bool = False, trained: Path | None = None) -> None:
        self._device, self._sketch_lines = device, sketch_lines
        self.trained = trained or trained_file(CUES_FILE)
        self.backbone = trained_backbone(self.trained)

    @cached_property
    def network(self) -> Network:
        return open_network(self._device, self.trained)

    @cached_property
    def _larger_network(self) -> Network:
        larger = with_larger_network(self.trained)[-1]
        return self.network if larger == self.trained else open_network(self._device, larger)

    def trained_files(self, patches: int) -> list[Path]:
        """Of the networks that look at a photo with so many patches."""
        return with_larger_network(self.trained) if patches > _TRAINED_PATCHES else [self.trained]

    def extract(self, photo: PhotoInput | Cues, patches: int, stopwatch: Stopwatch | None = None) -> Cues:
        """With about that many patches in the network's input. Cues are handed back as they are."""
        if isinstance(photo, Cues):
            return photo
        stopwatch = stopwatch or Stopwatch()
        with stopwatch.timing("decode"):
            decoded = open_photo(photo)
        with stopwatch.timing("lines"):
            prepared = self.prepare(decoded, patches)
        with stopwatch.timing("network"):
            return self._run([prepared])[0]

    def extract_with_tokens(self, photo: Photo, patches: int) -> tuple[Cues, Array]:
        """Of the whole photo, border and all; and the backbone's (rows, columns, channels) tokens."""
        prepared = self.prepare(photo, patches, trim=False)
        (outputs,) = self.network([prepared.picture], [prepared.guide])
        columns, rows = np.floor_divide(size_of(prepared.picture), self.backbone.patch)
        return prepared.completed(outputs), outputs.tokens[1:].reshape(rows, columns, -1)

    def in_batches(self, photos: Iterable[_Waiting], patches: int) -> Iterator[_Waiting]:
        """The same stream with cues in place of files, for a GPU. It works on one batch while the caller uses the last.

        A file that fails is passed on as it is, to fail again by itself.
        """
        stream = iter(photos)
        running: Future[list[_Waiting]] | None = None
        with ThreadPoolExecutor(1) as gpu:
            while batch := list(itertools.islice(stream, self.network.batch_size)):
                previous, running = running, gpu.submit(self._completed, batch, self._prepared(batch, patches))
                yield from previous.result() if previous else ()
            yield from running.result() if running else ()

    def prepare(self, photo: Photo, patches: int, trim: bool = True) -> Prepared:
        """Cut off any border, find lines, and resize to about that many patches."""
        left, top, right, bottom = box = content_box(photo.pixels) if trim else (0, 0, *size_of(photo.pixels))
        pixels = photo.pixels[top:bottom, left:right]
        picture = self._resized(pixels, patches)
        smaller = self._resized(pixels, _TRAINED_PATCHES) if patches > _TRAINED_PATCHES else picture
        guide = cv2.resize(picture, (2 * COLUMNS, 2 * ROWS), interpolation=cv2.INTER_AREA)
        size = photo.width, photo.height
        content = np.multiply(box, np.tile(np.divide(size, size_of(photo.pixels)), 2))
        lines = detect_lines(pixels)
        if self._sketch_lines:
            lines = np.concatenate([self_similar_lines(pixels), lines])[:MOST_LINES]
        return Prepared(picture, guide, lines, size, content, photo.exif_focal_px, smaller)

    def _resized(self, pixels: Array, patches: int) -> Array:
        size = np.multiply(patch_grid(*size_of(pixels), patches), self.backbone.patch)
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

    def _run(self, prepared: Sequence[Prepared]) -> list[Cues]:
        if all(item.smaller is item.picture for item in prepared):
            outputs = self.network([item.picture for item in prepared], [item.guide for item in prepared])
            return [item.completed(own) for item, own in zip(prepared, outputs, strict=True)]
        by_photo = zip(*(self._looked(look, prepared) for look in LOOKS), strict=True)
        return [
            item.completed(pooled_maps(looks)).with_detections(pooled_detections(looks))
            for item, looks in zip(prepared, by_photo, strict=True)
        ]

    def _looked(self, look: Look, prepared: Sequence[Prepared]) -> list[Outputs]:
        network, way = self._larger_network if look.larger_network else self.network, -1 if look.mirrored else 1
        pictures = [item.picture if look.more_patches else item.smaller for item in prepared]
        outputs = network([it[:, ::way] for it in pictures], [item.guide[:, ::way] for item in prepared])
        return list(map(unmirrored, outputs)) if look.mirrored else outputs

    def _prepared(self, batch: list[_Waiting], patches: int) -> dict[int, Prepared]:
        prepared = {}
        for number, photo in enumerate(batch):
            if isinstance(photo, bytes):
                with suppress(Exception):
                    prepared[number] = self.prepare(open_photo(photo), patches)
        return prepared

    def _completed(self, batch: list[_Waiting], prepared: dict[int, Prepared]) -> list[_Waiting]:
        cues = dict(zip(prepared, self._run(list(prepared.values())), strict=True))
        return [cues.get(number, photo) for number, photo in enumerate(batch)]
