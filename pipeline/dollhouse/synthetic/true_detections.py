"""What a faultless detector would find in a drawn scene."""

import numpy as np

from dollhouse.cues.detections import DETECTION
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.detection import CLASS_OF, CLASSES, WITH_A_FRONT, areas, boxes_around


def true_detections(buffers: Buffers) -> Array:
    """DETECTION records with a score of 1, for the pieces and openings that show."""
    scene, found = buffers.scene, []
    for item, box in zip(scene.objects, boxes_around(buffers.pieces, len(scene.objects)), strict=True):
        if (kind := CLASS_OF.get(item.category)) and areas(box):
            away = np.subtract(item.center, scene.camera.position)
            turn = item.yaw + np.arctan2(away[0], away[1])  # 0 for a piece that faces the camera
            facing = np.array([np.sin(turn), np.cos(turn)]) * (kind in WITH_A_FRONT)
            found.append((CLASSES.index(kind), 1, 0, box, facing))
    boxes = boxes_around(buffers.instances - scene.layout.ceiling_face - 1, len(scene.layout.openings))
    for opening, box in zip(scene.layout.openings, boxes, strict=True):
        if areas(box):
            found.append((CLASSES.index(opening.kind), 1, 0, box, np.zeros(2)))
    return np.array(found, DETECTION)
