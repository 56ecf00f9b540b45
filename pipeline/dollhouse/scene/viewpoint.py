"""A camera and the walls around it, before any furniture."""

from dataclasses import dataclass

from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One reading of a photo's geometry, with the camera heading within 45 degrees of +Y."""

    camera: Camera
    room: RoomBox
    depth_scale: float = 1.0
    """Metres per unit of the depth cue, under this camera."""
    prior: float = 0.0
    """Added to every score at this viewpoint: 0 for the most plausible one, negative for the others."""
    held: tuple[str, ...] = ()
    """The room's faces whose distance from the camera follows from what the user has stated."""
