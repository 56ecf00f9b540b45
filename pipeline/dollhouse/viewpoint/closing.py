"""Between viewpoints and layouts: where the walls stand that the photo does not show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dollhouse.scene.arrays import vector
from dollhouse.scene.box import FACES, FLOOR, RoomBox
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.boxes import BEYOND_VIEW, closed

_BACKED = 0.9  # cosine between a piece's back and a wall's outward normal


def closed_layout(viewpoint: Viewpoint, objects: Sequence[Placement]) -> Layout:
    """The viewpoint's room, with the faces that are out of view drawn in around the furniture."""
    eye = viewpoint.camera.position.repeat(2)
    blocks = viewpoint.room.block_bounds
    (box,), (in_view,) = closed(viewpoint.camera, (viewpoint.room.bounds - eye)[None], blocks - eye[:FLOOR])
    held = np.isin(FACES, viewpoint.held)
    box[held] = (viewpoint.room.bounds - eye)[held]
    for face in np.flatnonzero(~in_view & ~held).tolist():
        axis, is_high = divmod(face, 2)
        outward = 1 if is_high else -1
        extents = [outward * item.center[axis] + item.reach[axis] - outward * eye[face] for item in objects]
        distance, furthest = abs(box[face]), max(extents, default=0.0)
        if face < FLOOR and furthest > 0:
            back = turn_about_z(objects[extents.index(furthest)].yaw)[:, 1]
            if back[axis] * outward > _BACKED:  # the wall is most likely right behind that piece
                distance -= BEYOND_VIEW
        box[face] = outward * max(furthest, distance)
    box[FLOOR] = -eye[FLOOR]
    return RoomBox.of_bounds(box + eye, blocks).layout


def true_viewpoint(scene: Scene, depth_scale: float) -> Viewpoint:
    """A known scene in the frame that matching uses, with the walls out of view where it would assume them."""
    quarter = np.pi / 2
    turn = turn_about_z(np.round(scene.camera.heading / quarter) * quarter).round()
    camera = replace(scene.camera, rotation=scene.camera.rotation @ turn.T)
    ends = np.sort((np.array([scene.layout.min, scene.layout.max]) - camera.position) @ turn.T, axis=0)
    low, high = closed(camera, ends.T.reshape(1, -1))[0].reshape(3, 2).T
    return Viewpoint(replace(camera, position=-low), RoomBox((0, 0, 0), vector(high - low)), depth_scale)
