"""Path-traced pictures of a scene, with Mitsuba."""

from typing import Any

import cv2
import numpy as np

from dollhouse.errors import missing_extra
from dollhouse.learning.painting import room_textures
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene

_SAMPLES = 36
_TEXELS = 1024


def path_trace(scene: Scene, rng: np.random.Generator) -> Array:
    """An (rows, columns, 3) uint8 sRGB picture, lit by a ceiling lamp and a second one nearer the camera."""
    try:
        import mitsuba
    except ImportError as error:
        raise missing_extra("Path tracing", "insert") from error
    mitsuba.set_variant("scalar_rgb")
    size, camera = np.array(scene.room.max), scene.camera
    parts: list[Any] = []
    for face, texture in enumerate(room_textures(size, rng, _TEXELS)):
        corners = scene.room.corners(face)
        bitmap = {"type": "bitmap", "bitmap": mitsuba.Bitmap(texture)}
        parts.append(_mesh(mitsuba, corners, [[0, 1, 2], [0, 2, 3]], bitmap, np.delete(corners / size, face // 2, 1)))
    for item in scene.objects:
        for color in np.unique(item.mesh.colors, axis=0):
            faces = item.mesh.faces[(item.mesh.colors == color).all(axis=1)]
            parts.append(_mesh(mitsuba, item.world_vertices(), faces, {"type": "rgb", "value": (color / 255) ** 2.2}))
    middle = size * (0.5, 0.5, 0.68)
    for place, power in ((middle, 1.0), ((middle + camera.position) / 2, 0.7)):
        parts.append({"type": "point", "position": place, "intensity": {"type": "rgb", "value": power}})
    pose = mitsuba.ScalarTransform4f().look_at(
        camera.position, camera.position + camera.rotation[2], -camera.rotation[1]
    )
    parts.append(
        {
            "type": "perspective",
            "to_world": pose,
            "fov": np.degrees(2 * np.arctan(camera.width / 2 / camera.focal_px)),
            "principal_point_offset_y": 0.5 - camera.principal_point[1] / camera.height,
            "sampler": {"type": "multijitter", "sample_count": _SAMPLES},
            "film": {"type": "hdrfilm", "width": int(camera.width), "height": int(camera.height)},
        }
    )
    world = {"type": "scene", "integrator": {"type": "path", "max_depth": 5}}
    light = np.array(mitsuba.render(mitsuba.load_dict(world | {f"part_{i}": part for i, part in enumerate(parts)})))
    exposed = 1 - np.exp(-light / np.median(light) * 0.62)
    return cv2.fastNlMeansDenoisingColored((255 * exposed ** (1 / 2.2)).astype(np.uint8), None, 4, 6, 5, 15)


def _mesh(mitsuba: Any, vertices: Array, faces: Any, reflectance: dict[str, Any], uv: Array | None = None) -> Any:
    properties = mitsuba.Properties()
    properties["bsdf"] = mitsuba.load_dict({"type": "diffuse", "reflectance": reflectance})
    mesh = mitsuba.Mesh("part", len(vertices), len(faces), props=properties, has_vertex_texcoords=uv is not None)
    buffers = mitsuba.traverse(mesh)
    buffers["vertex_positions"], buffers["faces"] = np.ravel(vertices).astype("f4"), np.ravel(faces).astype("u4")
    if uv is not None:
        buffers["vertex_texcoords"] = uv.ravel().astype("f4")
    buffers.update()
    return mesh
