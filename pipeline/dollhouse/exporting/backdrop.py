"""A matched photo's pixels, to draw on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from dollhouse.errors import UnreadablePhotoError
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.photos.reading import reads
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene


def matched_files(entries: Sequence[Entry]) -> Iterator[bytes | None]:
    """Each photo's bytes; None if it has gone, or no longer holds the entry's `content`."""
    for entry, read in zip(entries, reads(entries), strict=True):
        data = None
        with suppress(UnreadablePhotoError):
            data = read().data
        yield data if data and content_hash(data) == entry.content else None


def backdrop(file: bytes | None, scene: Scene, area: int) -> Array:
    """The photo at up to `area` pixels or, without its file, plain grey in its shape."""
    if file:
        return decode(file, area).pixels
    size = np.array([scene.camera.height, scene.camera.width])
    return np.full((*np.ceil(size * min(1, np.sqrt(area / size.prod()))).astype(int), 3), 200, np.uint8)
