"""A scene drawn over its photo."""

import cv2
import numpy as np
from PIL import ImageColor

from dollhouse.exporting.palette import COLOR_OF
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.furnished import Scene

_OPACITY = 0.62
_LIGHT = np.array([0.35, -0.75, -0.56])  # camera frame: from above and a little to the right
_ROOM_LINES = (0, 230, 200)


def lighting(normals: Array) -> Array:
    """(N, 1): how squarely faces with those camera-frame normals are lit, from -1 to 1."""
    return (normals @ _LIGHT)[:, None]


def overlay(scene: Scene, pixels: Array) -> Array:
    """Shaded pieces and openings in their categories' colours, and the room's edges, over RGB pixels of any size."""
    columns, rows = size_of(pixels)
    buffers, shell = draw(scene, columns, rows), scene.layout.ceiling_face + 1
    kinds = [*scene.layout.face_kinds[shell:], *(item.category for item in scene.objects)]
    colors = np.array([(0, 0, 0)] * shell + [ImageColor.getrgb(COLOR_OF[kind]) for kind in kinds])
    light = lighting(buffers.face_normals())
    shades = (colors[buffers.face_instances()] * (0.7 + 0.4 * light) + 60 * light.clip(0)).clip(0, 255).astype(np.uint8)
    instances = buffers.instances.astype(np.uint8)
    tinted = cv2.addWeighted(shades.take(buffers.faces, 0), _OPACITY, pixels, 1 - _OPACITY, 0)
    picture = cv2.copyTo(tinted, (instances >= shell).view(np.uint8), pixels.copy())
    pen = np.ones((max(round(columns / 500), 2),) * 2, np.uint8)
    front = cv2.dilate(instances, pen)
    edges = np.nonzero(front != cv2.erode(instances, pen))
    picture[edges] = np.where(front[edges][:, None] < shell, _ROOM_LINES, 255)
    return picture
