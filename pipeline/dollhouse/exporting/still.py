"""A room with its textures and colours, from its photo's camera."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from dollhouse.appearance.textures import Texture
from dollhouse.exporting.overlay import lighting
from dollhouse.exporting.palette import SHELL_COLORS
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.furnished import Scene

_RELIEF = 0.15  # share by which a piece's lit sides are brighter


def still(scene: Scene, textures: Mapping[str, Texture], columns: int, rows: int) -> Array:
    """RGB. An opening without a texture is drawn as wall."""
    layout = scene.layout
    openings = {name: item for name, item in layout.named_openings.items() if name in textures}
    bare = slice(layout.ceiling_face + 1)
    faces = zip(layout.face_names[bare], layout.face_kinds[bare], strict=True)
    of_faces = [scene.face_colors.get(name, SHELL_COLORS[kind]) for name, kind in faces] + [(0, 0, 0)] * len(openings)
    of_pieces = (np.array(it.part_colors)[it.mesh.parts] if it.part_colors else it.mesh.colors for it in scene.objects)
    buffers = draw(replace(scene, layout=replace(layout, openings=tuple(openings.values()))), columns, rows)
    light = 1 + _RELIEF * lighting(buffers.face_normals())
    light[: len(of_faces)] = 1
    picture = (np.concatenate([of_faces, *of_pieces]) * light).clip(0, 255).astype(np.uint8).take(buffers.faces, 0)
    instances = buffers.instances
    for number, name in enumerate([*layout.face_names[bare], *openings, *(item.name for item in scene.objects)]):
        if name in textures and (shown := instances == number).any():
            sheet, pixels = textures[name]
            matrix = sheet.homography(scene.camera, (columns, rows), size_of(pixels))
            warped = cv2.warpPerspective(pixels, matrix, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
            cv2.copyTo(warped, shown.view(np.uint8), picture)
    return cv2.GaussianBlur(picture, (3, 3), 0.5)
