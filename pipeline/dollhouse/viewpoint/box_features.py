"""What tells a right room box from a wrong one (K 5.1).

A box is six signed distances from the camera, in the order of `FACES`.
"""

from collections.abc import Mapping

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.jit import kernel
from dollhouse.render.evidence import TableFeature, Terms, weigh
from dollhouse.render.pixels import draw_room
from dollhouse.render.planes import COARSE_GRID, new_layer
from dollhouse.render.records import pack_views
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.viewpoint import Viewpoint

_ON_EDGE = 0.01  # radians within which a line segment lies on an edge of the box


def _face(rendered: Surface, seen: Array) -> Terms:
    classes = np.zeros((len(Surface), ROWS, COLUMNS), np.float32)
    classes[rendered] = seen
    return Terms(classes)


PLAIN_FEATURES: dict[str, TableFeature] = {
    "floor": lambda cues: _face(Surface.FLOOR, cues.classes[Surface.FLOOR]),
    "wall": lambda cues: _face(Surface.WALL, cues.classes[Surface.WALL]),
    "ceiling": lambda cues: _face(Surface.CEILING, cues.classes[Surface.CEILING]),
    "normals": lambda cues: Terms(shell_normals=cues.normals),
    "depth": lambda cues: Terms(too_near=np.ones_like(cues.shell), too_far=np.ones_like(cues.shell)),
}
CLUTTER_FEATURES: dict[str, TableFeature] = {
    "shell_normals": lambda cues: Terms(shell_normals=cues.normals * cues.shell),
    "before_shell": lambda cues: Terms(too_near=cues.shell),
    "behind_shell": lambda cues: Terms(too_far=cues.shell),
    "before_furniture": lambda cues: Terms(too_near=cues.furniture),
    "floor_behind_furniture": lambda cues: _face(Surface.FLOOR, cues.furniture),
}
"""Features that know which pixels are furniture and clutter: K's rescoring."""

TABLE_FEATURES = PLAIN_FEATURES | CLUTTER_FEATURES
FEATURES = (*TABLE_FEATURES, "lines")


class BoxScorer:
    """Scores boxes around one camera by a weighted sum of `FEATURES`."""

    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        self._evidence, self._layer = weigh(cues, TABLE_FEATURES, weights), new_layer(*COARSE_GRID)
        self._cues, self._line_weight = cues, weights.get("lines", 0.0)

    def aim(self, camera: Camera, depth_scale: float) -> None:
        """Choose the camera, which stands at the origin."""
        self._views = pack_views([Viewpoint(camera, RoomBox((0, 0, 0), (0, 0, 0)), depth_scale)], *COARSE_GRID)

    def __call__(self, boxes: Array) -> Array:
        """(N,) scores of (N, 6) boxes."""
        scores = _scores(boxes, self._views, self._evidence, self._layer)
        if self._line_weight:
            scores += self._line_weight * self._line_scores(boxes)
        return scores

    def _line_scores(self, boxes: Array) -> Array:
        lines = self._cues.lines
        rays = np.insert(lines * COARSE_GRID, 2, 1, axis=-1) @ self._views["rays"][0].T
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        lengths = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
        weights = lengths * sampled(self._cues.shell, *lines.mean(axis=1).T)
        return np.array([_line_support(box, rays, weights) for box in boxes])


@kernel
def _scores(boxes: Array, views: Array, evidence: Array, layer: Array) -> Array:
    scores, view = np.empty(len(boxes)), views[0]
    for i in range(len(boxes)):
        for face in range(6):
            view.bounds[face] = boxes[i, face]
        scores[i] = draw_room(view, evidence, layer)
    return scores


@kernel
def _line_support(box: Array, rays: Array, weights: Array) -> float:
    """The summed weight of segments, given by the unit rays of their ends, that lie along an edge of the box."""
    support = 0.0
    for i in range(len(rays)):
        x, y, z = rays[i, 0, 0] + rays[i, 1, 0], rays[i, 0, 1] + rays[i, 1, 1], rays[i, 0, 2] + rays[i, 1, 2]
        inverse = 1 / box[int(x > 0)], 1 / box[2 + int(y > 0)], 1 / box[4 + int(z > 0)]
        wx, wy, wz = x * inverse[0], y * inverse[1], z * inverse[2]
        a, b = (1, 2) if wx < min(wy, wz) else (0, 2) if wy < wz else (0, 1)  # the two faces that the ray meets first
        first = rays[i, 0, a] * inverse[a] - rays[i, 0, b] * inverse[b]
        second = rays[i, 1, a] * inverse[a] - rays[i, 1, b] * inverse[b]
        miss = (first**2 + second**2) / (2 * (inverse[a] ** 2 + inverse[b] ** 2) * _ON_EDGE**2)
        support += weights[i] * max(1 - miss, 0)
    return support
