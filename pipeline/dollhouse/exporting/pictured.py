"""Matches that show themselves in a notebook."""

from dataclasses import dataclass, field
from typing import Self

from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import encode
from dollhouse.exporting.overlay import overlay
from dollhouse.exporting.units import Units
from dollhouse.photos.decoding import WORKING_AREA, Photo
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Match, Scene


@dataclass(frozen=True)
class PicturedMatch(Match):
    """It keeps a small JPEG of its photo, so that thousands of them still fit in memory."""

    jpeg: bytes | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, match: Match, photo: Photo | None) -> Self:
        return cls(**vars(match), jpeg=encode(photo.pixels, ".jpg") if photo else None)

    def overlay(self) -> Array:
        """The room over the photo, as RGB."""
        return overlay(self.scene, backdrop(self.jpeg, self.scene, WORKING_AREA))

    def floor_plan(self, units: Units = "metric") -> str:
        """As SVG."""
        return floor_plan(self.scene, units)

    def _repr_png_(self) -> bytes:
        return encode(self.overlay(), ".png")


@dataclass(frozen=True)
class RoomMatch:
    """One room, fitted to several photos."""

    scene: Scene
    room_type: str
    confidence: float
    photos: tuple[int, ...]
    """The places, among those given, of the photos that the scene's observations stand for."""
    left_out: dict[int, str]
    """For each of the others, the reason."""
    jpegs: tuple[bytes | None, ...] = field(repr=False, compare=False)

    def overlay(self, view: int = 0) -> Array:
        """The room over the photo of that observation, as RGB."""
        seen = self.scene.from_view(view)
        return overlay(seen, backdrop(self.jpegs[view], seen, WORKING_AREA))

    def floor_plan(self, units: Units = "metric") -> str:
        """As SVG, with every camera."""
        return floor_plan(self.scene, units)

    def _repr_svg_(self) -> str:
        return self.floor_plan()
