"""A matched photo's pixels, to draw on."""

import numpy as np

from dollhouse.errors import UnreadablePhotoError
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene


def backdrop(entry: Entry, scene: Scene, area: int) -> tuple[Array, bool]:
    """The photo at up to `area` pixels, and True; or plain grey and False, if it has gone or changed."""
    try:
        if content_hash(data := entry.read()) == entry.content:
            return decode(data, area).pixels, True
    except UnreadablePhotoError:
        pass
    return blank(scene, area), False


def blank(scene: Scene, area: int) -> Array:
    """Grey, in the photo's shape."""
    size = np.array([scene.camera.height, scene.camera.width])
    return np.full((*np.ceil(size * min(1, np.sqrt(area / size.prod()))).astype(int), 3), 200, np.uint8)
