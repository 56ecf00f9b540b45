"""Depth, normal and label images of a scene."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.analysis.agreement import agreement
from dollhouse.cues.cues import Cues
from dollhouse.render import cpu
from dollhouse.render.interface import Draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import OPENING_KINDS

LABELS = ("wall", "floor", "ceiling", *CATEGORIES, *OPENING_KINDS)
"""What each value of a label image stands for."""

_AGREEMENT_GRID = (256, 192)
_BAND = 2_000_000  # pixels drawn at once, which bounds the memory that a huge photo takes


class Maps(NamedTuple):
    """Images that span the photo."""

    depth: Array  # uint16 millimetres along z
    normals: Array  # uint8 RGB: (n + 1) / 2 * 255, in the camera frame
    labels: Array  # uint8 indices into LABELS


def draw_maps(scene: Scene, columns: int, rows: int, draw: Draw = cpu.draw) -> Maps:
    """Draw a scene's real meshes."""
    maps = Maps(np.empty((rows, columns), "u2"), np.empty((rows, columns, 3), "u1"), np.empty((rows, columns), "u1"))
    shell = map(LABELS.index, scene.layout.face_kinds)
    labels = np.array([*shell, *(LABELS.index(item.category) for item in scene.objects)], np.uint8)
    camera, step = scene.camera, max(_BAND // columns, 1)
    (x, y), per_row = camera.principal_point, camera.height / rows
    for top in range(0, rows, step):
        count = min(step, rows - top)
        band = replace(camera, height=count * per_row, principal_point=(x, y - top * per_row))
        buffers, where = draw(scene.from_camera(band), columns, count), slice(top, top + count)
        maps.depth[where] = (buffers.depth * 1000 + 0.5).clip(0, 65535)
        maps.normals[where] = (buffers.face_normals() * 127.5 + 128).clip(0, 255).astype("u1").take(buffers.faces, 0)
        maps.labels[where] = labels[buffers.face_instances()].take(buffers.faces)
    return maps


def agreement_mask(scene: Scene, cues: Cues) -> Array:
    """Of the photo's size: 255 where the scene and the cues agree."""
    mask = agreement(cpu.draw(scene, *_AGREEMENT_GRID), cues).view(np.uint8) * 255
    return cv2.resize(mask, cues.photo_size, interpolation=cv2.INTER_NEAREST_EXACT)


def enlarged(labels: Array, size: tuple[int, int]) -> Array:
    """A uint8 map of labels at that size."""
    return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def encode(image: Array, suffix: str, quality: int = 88) -> bytes:
    """A grey or RGB image as the bytes of a ".png" or ".jpg" file."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, pixels, [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else [])[1].tobytes()


def false_color(depth: Array) -> Array:
    """Depth as RGB, red near and blue far."""
    nearness = cv2.normalize(-np.log(depth.clip(1).astype(np.float32)), None, 20, 235, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO)[..., ::-1]
