"""One view of a room."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dollhouse.scene.camera import Camera

if TYPE_CHECKING:
    from dollhouse.cues.cues import Cues


@dataclass(frozen=True)
class Observation:
    """A camera in a layout's frame, and what its photo shows."""

    camera: Camera
    seen: tuple[str, ...] = ()
    """The names of the layout's faces that the photo shows. The others stand at assumed distances."""
    cues: Cues | None = field(default=None, repr=False)
    """None where they have not been read."""
