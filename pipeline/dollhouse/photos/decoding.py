"""From a file's bytes, or an array, to upright 8-bit RGB pixels."""

import io
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from dollhouse.errors import UnreadablePhotoError, UsageError
from dollhouse.photos.colors import from_inks, in_srgb
from dollhouse.photos.lenses import FILM_DIAGONAL_MM, believed_exif
from dollhouse.photos.limits import MOST_JPEG_PIXELS, MOST_PIXELS, check_size
from dollhouse.scene.arrays import Array, size_of

register_heif_opener(thumbnails=False, decode_threads=1)

SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".webp",
    ".tif",
    ".tiff",
    ".heic",
    ".heif",
    ".avif",
    ".bmp",
    ".mpo",
}
WORKING_AREA = 640 * 480
"""Pixels kept for matching: line detection gains nothing from more."""

_FORMATS = ("PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP")
_PILLOWS_LIMIT = threading.RLock()
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0}


@dataclass(frozen=True, eq=False)
class Photo:
    """A decoded photo. `width`, `height` and focal lengths are in pixels of the full-size, upright picture."""

    pixels: Array
    """(rows, columns, 3) uint8 RGB, reduced to the area that was asked for."""
    width: int
    height: int
    exif_focal_px: float | None = None


PhotoInput = str | Path | bytes | IO[bytes] | Image.Image | Array | Photo
"""A path, a file's bytes, a file open for reading bytes, a PIL image, an array, or what was decoded before."""


def open_photo(source: PhotoInput, area: int = WORKING_AREA) -> Photo:
    """An array is grey, RGB or RGBA: uint8, uint16, or floats from 0 to 1."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return _from_pixels(_checked(source), size_of(source), area)
    if isinstance(source, Image.Image):
        with _decoding():
            return _from_image(source, source.size, area)
    return decode(_bytes_of(source), area)


def _bytes_of(source: object) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        try:
            check_size(Path(source).stat().st_size)
            return Path(source).read_bytes()
        except OSError as error:
            raise UnreadablePhotoError(f"The file cannot be read: {error.strerror}. Check its path.") from None
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        advice = "Give a path, bytes, a file opened with 'rb', a PIL image or an array."
        raise UsageError(f"A {type(source).__name__} is no photo. {advice}")
    if getattr(source, "seekable", bool)():
        source.seek(0)  # type: ignore[attr-defined]  # a buffer that was just written to stands at its end
    return source.read()


def decode(data: bytes, area: int = WORKING_AREA) -> Photo:
    """Decode a picture file, reduced to at most `area` pixels."""
    if not data:
        raise UnreadablePhotoError("The file is empty. Copy or download it again.")
    check_size(len(data))
    with _decoding(), _open(data) as image:
        full_size = image.size
        shrink = min(1, math.sqrt(area / math.prod(full_size)))
        image.draft("RGB", (math.ceil(image.width * shrink), math.ceil(image.height * shrink)))
        return _from_image(image, full_size, area)


@contextmanager
def _decoding() -> Iterator[None]:
    """Our limits in place of Pillow's, which is one for the whole process, and our errors in place of its own."""
    with _PILLOWS_LIMIT, warnings.catch_warnings(action="ignore"):  # it warns of size and of odd EXIF
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_JPEG_PIXELS
        try:
            yield
        except UnidentifiedImageError as error:
            advice = "Save it as JPEG, PNG, WebP, TIFF or HEIC."
            raise UnreadablePhotoError(f"The file is not a picture. {advice}") from error
        except Image.DecompressionBombError as error:
            raise UnreadablePhotoError(
                f"The picture is over the limit of {MOST_JPEG_PIXELS // 10**6} megapixels for JPEG and "
                f"{MOST_PIXELS // 10**6} for other formats. Scale it down."
            ) from error
        except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
            raise UnreadablePhotoError(f"The file is damaged ({error}). Copy or download it again.") from error
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _from_image(image: Image.Image, full_size: tuple[int, int], area: int) -> Photo:
    """`image` is not changed, and may have been decoded at less than `full_size`."""
    focal_px, profile = _exif_focal_px(image, full_size), image.info.get("icc_profile")
    stored_size = image.size
    image.load()  # TIFF turns itself upright here
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    size = full_size if image.size == stored_size else full_size[::-1]
    if image.mode == "CMYK":
        image, profile = from_inks(image, profile), None
    photo = _from_pixels(_samples(image), size, area, focal_px)
    return replace(photo, pixels=in_srgb(photo.pixels, profile))


def reduced(photo: Photo, area: int) -> Photo:
    """The same photo with at most `area` pixels."""
    return _from_pixels(photo.pixels, (photo.width, photo.height), area, photo.exif_focal_px)


def _open(data: bytes) -> Image.Image:
    is_jpeg, stream = data.startswith(b"\xff\xd8\xff"), io.BytesIO(data)
    # Opened directly, a broken JPEG is called damaged and not "no picture".
    image = JpegImagePlugin.JpegImageFile(stream) if is_jpeg else Image.open(stream, formats=_FORMATS)
    if math.prod(image.size) > (MOST_JPEG_PIXELS if is_jpeg else MOST_PIXELS):
        raise Image.DecompressionBombError
    return image


def _exif_focal_px(image: Image.Image, size: tuple[int, int]) -> float | None:
    """The focal length that EXIF implies if the picture was resized but not cropped."""
    tags, name = image.getexif().get_ifd(ExifTags.IFD.Exif), ExifTags.Base
    try:
        if equivalent := tags.get(name.FocalLengthIn35mmFilm):
            focal_px = float(equivalent) * math.hypot(*size) / FILM_DIAGONAL_MM
        else:
            per_mm = tags[name.FocalPlaneXResolution] / _MM_PER_RESOLUTION_UNIT[tags[name.FocalPlaneResolutionUnit]]
            resized = max(size) / max(tags[name.ExifImageWidth], tags[name.ExifImageHeight])
            focal_px = float(tags[name.FocalLength] * per_mm * resized)
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    return believed_exif(focal_px, size)


def _samples(image: Image.Image) -> Array:
    if image.mode.startswith("I"):  # Pillow's own conversion clips deep grey rather than scaling it
        return np.asarray(image).clip(0, 65535).astype(np.uint16)
    mode = "F" if image.mode == "F" else "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _checked(array: Array) -> Array:
    if not (array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4)))):
        raise UnreadablePhotoError(f"The array has shape {array.shape}. Give (rows, columns) and 1, 3 or 4 channels.")
    if array.dtype not in (np.uint8, np.uint16) and array.dtype.kind != "f":
        raise UnreadablePhotoError(f"The array holds {array.dtype}. Give uint8, uint16, or floats from 0 to 1.")
    return array


def _shrunk(pixels: Array, size: list[int]) -> Array:
    """Averaging over areas is slow. For a small factor, a blur of the same variance and interpolation do as well."""
    if (factor := pixels.shape[1] / size[0]) > 2.2:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    side = (factor**2 - 1) / 24
    taps = np.array([side, 1 - 2 * side, side], np.float32)
    return cv2.resize(cv2.sepFilter2D(pixels, -1, taps, taps), size)


def _from_pixels(pixels: Array, size: tuple[int, ...], area: int, exif_focal_px: float | None = None) -> Photo:
    if pixels.dtype.kind == "f":
        if not -0.01 <= pixels.min() <= pixels.max() <= 1.01:
            raise UnreadablePhotoError("The picture holds floats outside 0 to 1. Scale them, or save it in 8 bits.")
        pixels = cv2.convertScaleAbs(pixels.astype(np.float32), alpha=255)
    elif pixels.dtype == np.uint16:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    if (shrink := math.sqrt(area / math.prod(size))) < 1:
        reduced = [max(round(side * shrink), 1) for side in size]
        pixels = _shrunk(pixels, reduced)
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] == 4:  # over white, as a viewer shows it
        pixels = 255 - ((255 - pixels[..., :3]) * (pixels[..., 3:] / 255)).round().astype(np.uint8)
    rgb = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    return Photo(rgb, size[0], size[1], exif_focal_px)
