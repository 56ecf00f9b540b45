"""The room box that fits measured depth best."""

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FLOOR, INWARD_NORMALS, RoomBox
from dollhouse.scene.layout import Layout
from dollhouse.viewpoint.boxes import best_box, faces_hit

_ON_FACE = 0.08  # share of its depth within which a point lies on a face
_PARALLEL = 0.7  # cosine between a point's normal and a face's
_OUTSIDE_COST = 0.5  # of a point beyond the box, against what one on a face earns


def layout_through(points: Array, normals: Array, on_shell: Array, camera_height: float) -> Layout:
    """From (N, 3) points, measured from the camera along the room's axes. The camera is above the layout's origin."""
    fitting = on_shell[:, None] & (normals @ INWARD_NORMALS.T > _PARALLEL)

    def score(boxes: Array) -> Array:
        faces, reach = faces_hit(points.T, boxes)
        on_face = (1 - np.abs(np.log(reach)) / (2 * _ON_FACE)).clip(0) * fitting[np.arange(len(points)), faces]
        return on_face.sum(axis=1) - _OUTSIDE_COST * (reach < 1 - _ON_FACE).sum(axis=1)

    box = best_box(score, camera_height)
    box[FLOOR], box[CEILING] = 0, box[CEILING] + camera_height
    return RoomBox.of_bounds(box).layout
