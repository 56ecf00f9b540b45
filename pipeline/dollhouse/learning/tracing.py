"""Path-traced pictures of a staged scene."""

import cv2
import numpy as np

from dollhouse.drawing import tracing
from dollhouse.learning.painting import room_textures
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene

_SAMPLES = 36
_TEXELS = 1024


def path_trace(scene: Scene, rng: np.random.Generator) -> Array:
    """An (rows, columns, 3) uint8 sRGB picture, lit by a ceiling lamp and a second one nearer the camera."""
    size, camera = np.array(scene.room.max), scene.camera
    parts = [part for item in scene.objects for part in tracing.shapes_of(item)]
    for face, texture in enumerate(room_textures(size, rng, _TEXELS)):
        corners = scene.room.corners(face)
        parts.append(
            tracing.shape(corners, tracing.QUAD, tracing.bitmap(texture), np.delete(corners / size, face // 2, 1))
        )
    middle = size * (0.5, 0.5, 0.68)
    for place, power in ((middle, 1.0), ((middle + camera.position) / 2, 0.7)):
        parts.append({"type": "point", "position": place, "intensity": tracing.rgb(power)})
    light = tracing.trace(tracing.world(parts), camera, (int(camera.width), int(camera.height)), _SAMPLES)
    exposed = 1 - np.exp(-light / np.median(light) * 0.62)
    return cv2.fastNlMeansDenoisingColored((255 * exposed ** (1 / tracing.GAMMA)).astype(np.uint8), None, 4, 6, 5, 15)
