"""Which focal lengths can be believed."""

import math
from typing import Any

from dollhouse.errors import UsageError
from dollhouse.io.tables.reading import number_in

FILM_DIAGONAL_MM = math.hypot(36, 24)

# As on 35 mm film. No lens that keeps lines straight is wider than 9 mm.
_STATED_MM = (7.0, 1000.0)
_EXIF_MM = (7.0, 300.0)  # a longer lens cannot show a room, so such a tag is a fault of its unit
_LEAST_FOCAL_PX = 64  # what is less is millimetres, whatever the photo's size

_HOW_TO_CONVERT = "Pixels are millimetres times the picture's width in pixels, over the sensor's width in millimetres."


class WrongLensError(UsageError):
    """A focal length cannot be that of its photo."""


def _equivalent_mm(focal_px: float, size: tuple[int, ...]) -> float:
    return focal_px * FILM_DIAGONAL_MM / math.hypot(*size)


def believed_exif(focal_px: float | None, size: tuple[int, ...]) -> float | None:
    """EXIF's focal length, unless no photo of a room can have it."""
    if focal_px and _EXIF_MM[0] <= _equivalent_mm(focal_px, size) <= _EXIF_MM[1]:
        return focal_px
    return None


def check_focal(focal_px: float | None, size: tuple[int, ...] | None = None) -> None:
    """Refuse a user's focal length that no photo of that size can have, or no photo at all."""
    if focal_px is None:
        return
    too_short = focal_px < _LEAST_FOCAL_PX or (size and _equivalent_mm(focal_px, size) < _STATED_MM[0])
    if too_short:
        raise WrongLensError(
            f"A focal length of {focal_px:g} pixels is too short: is it millimetres? {_HOW_TO_CONVERT}"
        )
    if size and _equivalent_mm(focal_px, size) > _STATED_MM[1]:
        raise WrongLensError(
            f"A focal length of {focal_px:g} pixels is too long for this picture's size. {_HOW_TO_CONVERT}"
        )


def stated_focal_px(cell: Any, where: str) -> float | None:
    """A table's cell. Whether it suits its photo shows only when that is read."""
    if (focal_px := number_in(cell)) is not None and not 0 < focal_px < math.inf:
        text = str(cell).strip()
        raise UsageError(f"{where}: focal_px is {text!r}. Write the focal length in pixels, like 1200 or 520.5.")
    return focal_px
