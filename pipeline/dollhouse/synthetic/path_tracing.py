"""Path-traced pictures of a staged scene."""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.shell import face_coordinates, face_patches
from dollhouse.staging import path_tracer
from dollhouse.synthetic.painting import room_textures

_SAMPLES = 36
_TEXELS = 1024


def path_trace(scene: Scene, rng: np.random.Generator) -> Array:
    """An (rows, columns, 3) uint8 sRGB picture, lit by a ceiling lamp and a second one nearer the camera."""
    size, camera = np.array(scene.layout.max), scene.camera
    parts = [part for item in scene.objects for part in path_tracer.shapes_of(item)]
    textures = room_textures(scene.layout, rng, _TEXELS)
    for face, (patch, texture) in enumerate(zip(face_patches(scene.layout), textures, strict=True)):
        uv = face_coordinates(scene.layout, face, patch.vertices)
        parts.append(path_tracer.shape(patch.vertices, patch.triangles, path_tracer.bitmap(texture), uv))
    middle = size * (0.5, 0.5, 0.68)
    for place, power in ((middle, 1.0), ((middle + camera.position) / 2, 0.7)):
        parts.append({"type": "point", "position": place, "intensity": path_tracer.rgb(power)})
    light = path_tracer.trace(
        path_tracer.world(parts, bounces=4), camera, (int(camera.width), int(camera.height)), _SAMPLES
    )
    exposed = 1 - np.exp(-light / np.median(light) * 0.62)
    return cv2.fastNlMeansDenoisingColored(
        (255 * exposed ** (1 / path_tracer.GAMMA)).astype(np.uint8), None, 4, 6, 5, 15
    )
