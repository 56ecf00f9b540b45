"""Sizes that a user knows of a photo's room."""

from typing import NamedTuple

RANGES = {"camera_height": (0.1, 5.0), "ceiling_height": (1.7, 7.5), "room_width": (0.7, 25.0)}
"""Metres. A value outside its range is in another unit: a ceiling of 8 is one of 8 feet."""

ENDS = {"camera_height": {"floor"}, "ceiling_height": {"floor", "ceiling"}, "room_width": {"x_min", "x_max"}}
"""The faces that a photo must show for a size to fix its scale."""


class StatedSizes(NamedTuple):
    """In metres; None where nothing is stated."""

    camera_height: float | None = None
    ceiling_height: float | None = None
    room_width: float | None = None
    """From wall to wall along x, which runs from left to right in the photo."""

    @property
    def given(self) -> dict[str, float]:
        return {name: metres for name, metres in self._asdict().items() if metres}

    @property
    def camera_is_too_high(self) -> bool:
        """Whether it would be in the ceiling, or above it."""
        return bool(self.camera_height and self.ceiling_height and self.camera_height >= self.ceiling_height)


NOTHING_STATED = StatedSizes()


def is_possible(name: str, metres: float) -> bool:
    low, high = RANGES[name]
    return low <= metres <= high
