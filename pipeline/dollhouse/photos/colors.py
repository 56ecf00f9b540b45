"""Colour profiles: pixels as a viewer shows them, in sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from dollhouse.scene.arrays import Array

_MODE_OF_SPACE = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_SAME = 1  # levels by which a profile may differ from sRGB and still be taken for it


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a broken profile, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _MODE_OF_SPACE[source.profile.xcolor_space]
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, KeyError, ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe).max() <= _SAME:
            return None
    return transform


def from_inks(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A CMYK picture as sRGB."""
    transform = _transform(profile) if profile else None
    return transform.apply(image) if transform and transform.input_mode == "CMYK" else image.convert("RGB")


def in_srgb(pixels: Array, profile: bytes | None) -> Array:
    """(rows, columns, 3) uint8 pixels of an RGB or grey picture."""
    transform = _transform(profile) if profile else None
    if transform is None or transform.input_mode == "CMYK":
        return pixels
    if transform.input_mode == "L" and np.ptp(pixels, axis=2).any():  # a colour picture with a stale profile
        return pixels
    return np.array(transform.apply(Image.fromarray(pixels).convert(transform.input_mode)))
