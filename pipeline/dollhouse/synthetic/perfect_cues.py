"""The cues that a faultless network would give."""

import numpy as np
from scipy.ndimage import gaussian_filter

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.render.cpu import draw
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.synthetic.true_detections import true_detections

_SURE = 10.0  # the logit of the true class, where the others have 0


def perfect_cues(scene: Scene, lines: Array, blur: float = 0.0) -> Cues:
    """For the scene's camera, with maps blurred by that many cells."""
    camera, buffers = scene.camera, draw(scene, COLUMNS, ROWS)
    span = np.sqrt(camera.width * camera.height)
    maps = {
        "class_logits": _SURE * (buffers.surfaces == np.arange(len(Surface))[:, None, None]),
        "normals": buffers.normals.transpose(2, 0, 1),
        "log_depth": np.log(buffers.depth * span / camera.focal_px),
        "elevation": camera.position[2] + camera.rays(COLUMNS, ROWS)[2] * buffers.depth,
    }
    blurred = {name: gaussian_filter(values.astype(float), blur, axes=(-2, -1)) for name, values in maps.items()}
    detections = true_detections(draw(scene, *FINE_GRID))
    return Cues.of_known_view(camera, lines, **blurred).with_detections(detections)
