"""A match that shows itself in a notebook."""

from dataclasses import dataclass, field
from typing import Self

from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import encode
from dollhouse.exporting.overlay import overlay
from dollhouse.photos.decoding import WORKING_AREA, Photo, decode
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Match


@dataclass(frozen=True)
class PicturedMatch(Match):
    """It keeps a small JPEG of its photo, so that thousands of them still fit in memory."""

    jpeg: bytes | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, match: Match, photo: Photo | None) -> Self:
        return cls(**vars(match), jpeg=encode(photo.pixels, ".jpg") if photo else None)

    def overlay(self) -> Array:
        """The room over the photo, as RGB."""
        return overlay(self.scene, decode(self.jpeg).pixels if self.jpeg else backdrop(None, self.scene, WORKING_AREA))

    def floor_plan(self) -> str:
        """As SVG."""
        return floor_plan(self.scene)

    def _repr_png_(self) -> bytes:
        return encode(self.overlay(), ".png")
