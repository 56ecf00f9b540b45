"""Things whose size is much the same in every home, measured under one camera.

A height tells the scale. A length along the line of sight grows with the focal length, and so tells that too.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.detection import CLASSES, SURFACES, cells_in


class Usual(NamedTuple):
    """Metres, and the standard deviation of their logarithm as it is measured here."""

    metres: float
    spread: float


USUAL = {
    "door height": Usual(2.0, 0.13),
    "door width": Usual(0.85, 0.3),
    "counter height": Usual(0.88, 0.14),
    "bed height": Usual(0.65, 0.2),
    "bed length": Usual(1.9, 0.18),
    "chair height": Usual(0.87, 0.25),
}

_SURE = 0.45  # a detection's score
_LEAST_CELLS = 10
_LEVEL = 0.9  # cosine between a top's normal and the vertical
_IN_FRAME = 0.02  # share of a side between a box and the picture's edge
_EXTENT = (0.02, 0.98)  # quantiles: the outermost cells have blurred depths
_SINGLE_DOOR = 0.65  # the most width for its height


def measured_sizes(cues: Cues, camera: Camera, depth_scale: float, camera_height: float) -> dict[str, float]:
    """Those of `USUAL` that the photo shows, in metres at that scale. The camera is on the origin."""
    points = camera.rays(COLUMNS, ROWS) * cues.depth * depth_scale
    is_level, sizes = np.tensordot(camera.rotation[:, 2], cues.normals, 1) > _LEVEL, {}
    for name, surface in (("counter height", Surface.COUNTER), ("bed height", Surface.BED)):
        if (top := is_level & (cues.classes[surface] > 0.6)).sum() >= _LEAST_CELLS:
            sizes[name] = camera_height + float(np.median(points[2][top]))
    for kind, box, own in _whole_things(cues, points):
        height = camera_height + _top(camera, box, float(np.median(np.hypot(own[0], own[1]))))
        length = float(np.ptp(np.quantile(own[:2], _EXTENT, axis=1), axis=0).max())
        if kind == "bed":
            sizes.setdefault("bed length", length)
        else:
            sizes.setdefault(f"{kind} height", height)
        if kind == "door" and length < _SINGLE_DOOR * height:
            sizes.setdefault("door width", length)
    return {name: metres for name, metres in sizes.items() if metres > 0}


def _whole_things(cues: Cues, points: Array) -> Iterator[tuple[str, Array, Array]]:
    """Each sure door, bed and chair whose top and sides are in the picture: its class, box and (3, N) points."""
    for found in cues.detections[cues.detections["score"] > _SURE]:
        (left, top, right, _), kind = found["box"], CLASSES[found["kind"]]
        if kind in ("door", "bed", "chair") and min(left, top, 1 - right) > _IN_FRAME:
            cells = cells_in(found["box"], (ROWS, COLUMNS))
            if (own := cues.classes[SURFACES[found["kind"]]][cells] > 0.5).sum() >= _LEAST_CELLS:
                yield kind, found["box"], points[:, *cells][:, own]


def _top(camera: Camera, box: Array, distance: float) -> float:
    """The metres above the camera of a box's upper edge, for a thing that far off along the floor."""
    ray = np.linalg.solve(camera.projection(1, 1), ((box[0] + box[2]) / 2, box[1], 1))
    return float(distance * ray[2] / np.hypot(ray[0], ray[1]))
