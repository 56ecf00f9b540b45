"""What a user can choose about matching."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, Field

from dollhouse.scene.stated import NOTHING_STATED, StatedSizes

METHOD_VERSION = 7
"""Part of a run's identity. It must be raised with any change to the code that gives a photo another room."""

PresetName = Literal["fast", "default", "best"]


@dataclass(frozen=True)
class Effort:
    """How long to refine."""

    contenders: tuple[int, ...]
    """How many candidates take part in each sweep on proxies."""
    finalists: int
    """How many are then swept on real meshes."""
    steps: int
    """Changes tried per piece and sweep."""


@dataclass(frozen=True)
class Preset:
    """How much work each stage does."""

    patches: int
    """Of 14 x 14 pixels, in the network's input."""
    viewpoints: int
    budget: int
    """Hypothesis-viewpoint pairs that the search may score."""
    effort: Effort


PRESETS: dict[PresetName, Preset] = {
    "fast": Preset(192, 5, 150, Effort(contenders=(2, 1), finalists=1, steps=32)),
    "default": Preset(300, 20, 1000, Effort(contenders=(4, 2, 1, 1), finalists=1, steps=48)),
    "best": Preset(432, 20, 4000, Effort(contenders=(10, 8, 5, 3, 2, 2), finalists=2, steps=160)),
}


class MatchSettings(BaseModel, frozen=True, extra="forbid"):
    """Everything that a run's results depend on, apart from the photos, the catalog and the models."""

    preset: PresetName = "default"
    focal_px: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    camera_height: float | None = None
    ceiling_height: float | None = None
    room_width: float | None = None
    exhaustive: bool = False
    refine: bool = True
    layout_only: bool = False
    reject: bool = True

    @property
    def work(self) -> Preset:
        return PRESETS[self.preset]

    @property
    def stated(self) -> StatedSizes:
        return StatedSizes(self.camera_height, self.ceiling_height, self.room_width)

    def for_photo(self, focal_px: float | None, stated: StatedSizes = NOTHING_STATED) -> Self:
        """What is known of the photo itself wins."""
        return self.model_copy(update={"focal_px": focal_px or self.focal_px} | stated.given)
