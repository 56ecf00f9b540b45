"""Room boxes derived from measured depth and labels, for photos that have no drawn layout."""

from functools import lru_cache

import numpy as np

from dollhouse.learning.truth import Truth
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.room import FLOOR, INWARD_NORMALS
from dollhouse.viewpoint.boxes import best_box, faces_hit

_STRIDE = 6  # of the depth map's pixels
_ON_FACE = 0.08  # share of its depth within which a point lies on a face


@lru_cache(maxsize=4096)
def true_box(truth: Truth) -> Array | None:
    """Signed distances from the true camera to the faces; None where no floor is seen, which leaves it open."""
    if np.isnan(truth.camera_height):
        return None
    known = np.isfinite(truth.depth[::_STRIDE, ::_STRIDE])
    points, normals, surfaces = (a[::_STRIDE, ::_STRIDE][known] for a in (truth.points, truth.normals, truth.surfaces))
    shell = surfaces < Surface.CLUTTER
    fitting = shell[:, None] & (normals @ truth.rotation @ INWARD_NORMALS.T > 0.7)

    def score(boxes: Array) -> Array:
        """Shell points on a face that they are parallel to, less half the points that are outside."""
        faces, reach = faces_hit((points @ truth.rotation).T, boxes)
        on_face = (1 - np.abs(np.log(reach)) / (2 * _ON_FACE)).clip(0) * fitting[np.arange(len(points)), faces]
        return on_face.sum(axis=1) - 0.5 * (reach < 1 - _ON_FACE).sum(axis=1)

    box = best_box(score, truth.camera_height)
    box[FLOOR] = -truth.camera_height
    return box


def true_faces(truth: Truth, columns: int, rows: int) -> Array | None:
    """(rows, columns) faces of the derived box, on a grid that spans the photo."""
    if (box := true_box(truth)) is None:
        return None
    return faces_hit(truth.camera.rays(columns, rows).reshape(3, -1), box[None])[0].reshape(rows, columns)
