"""From photos to their cues."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from dollhouse.cues import architecture as net
from dollhouse.cues.cues import Cues
from dollhouse.cues.lines import MOST_LINES, detect_lines
from dollhouse.cues.sketch import self_similar_lines
from dollhouse.photos.borders import content_box
from dollhouse.photos.decoding import Photo, PhotoInput, open_photo
from dollhouse.scene.arrays import Array


class Network(Protocol):
    """The cue network on some device."""

    batch_size: int
    description: str

    def __call__(self, pictures: Sequence[Array], guides: Sequence[Array]) -> list[net.Outputs]:
        """Outputs without a batch axis, from at most `batch_size` (rows, columns, 3) uint8 RGB inputs."""


class Prepared(NamedTuple):
    """The part of a photo's cues that needs no network, and the network's inputs."""

    picture: Array
    guide: Array
    lines: Array
    size: tuple[int, int]
    content: Array
    exif_focal_px: float | None


def prepare(photo: Photo, patches: int, sketch_lines: bool = False, trim: bool = True) -> Prepared:
    """Cut off any border, find lines, and resize to about that many patches."""
    left, top, right, bottom = box = content_box(photo.pixels) if trim else (0, 0, *photo.pixels.shape[1::-1])
    pixels = photo.pixels[top:bottom, left:right]
    columns, rows = net.patch_grid(right - left, bottom - top, patches)
    picture = cv2.resize(pixels, (columns * net.PATCH, rows * net.PATCH), interpolation=cv2.INTER_AREA)
    guide = cv2.resize(picture, (2 * net.COLUMNS, 2 * net.ROWS), interpolation=cv2.INTER_AREA)
    size = photo.width, photo.height
    content = np.multiply(box, np.tile(np.divide(size, photo.pixels.shape[1::-1]), 2))
    lines = detect_lines(pixels)
    if sketch_lines:
        lines = np.concatenate([self_similar_lines(pixels), lines])[:MOST_LINES]
    return Prepared(picture, guide, lines, size, content, photo.exif_focal_px)


def cues_of(photo: PhotoInput, network: Network, patches: int, sketch_lines: bool = False) -> Cues:
    """For one file or array."""
    return complete([prepare(open_photo(photo), patches, sketch_lines)], network)[0]


def complete(prepared: Sequence[Prepared], network: Network) -> list[Cues]:
    """Run the network on prepared photos."""
    outputs = network([item.picture for item in prepared], [item.guide for item in prepared])
    return [
        Cues.from_network(output, item.lines, item.size, item.content, item.exif_focal_px)
        for output, item in zip(outputs, prepared, strict=True)
    ]
