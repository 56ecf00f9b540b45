"""Scenes for Mitsuba, the path tracer."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from dollhouse.errors import missing_extra
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.furnished import Placement

GAMMA = 2.2


@cache
def mitsuba() -> Any:
    try:
        import mitsuba
    except ImportError as error:
        raise missing_extra("Path tracing", "insert") from error
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    return mitsuba


def rgb(linear: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": np.broadcast_to(linear, 3).tolist()}


def bitmap(srgb: Array) -> dict[str, Any]:
    """Its first row is at v = 0."""
    return {"type": "bitmap", "bitmap": mitsuba().Bitmap(np.ascontiguousarray(srgb))}


def shape(
    vertices: Array, faces: Array, reflectance: dict[str, Any], uv: Array | None = None, normals: Array | None = None
) -> Any:
    """A matt mesh that shows both its sides."""
    mi = mitsuba()
    given = {"positions": vertices, "texcoords": uv, "normals": normals}
    fields = {name: mi.TensorXf(values.astype("f4")) for name, values in given.items() if values is not None}
    mesh = mi.Mesh("part", mi.TensorXu(faces.astype("u4")), face_normals=normals is None, **fields)
    mesh.set_bsdf(mi.load_dict({"type": "twosided", "side": {"type": "diffuse", "reflectance": reflectance}}))
    return mesh


def shapes_of(item: Placement) -> Iterator[Any]:
    """A piece in its own colours or, if it was imported, with its textures."""
    if item.model is None:
        for color in np.unique(item.mesh.colors, axis=0):
            faces = item.mesh.faces[(item.mesh.colors == color).all(axis=1)]
            yield shape(item.world_vertices(), faces, rgb((color / 255) ** GAMMA))
        return
    from dollhouse.meshes.detail import parts_of
    from dollhouse.meshes.materials import face_colors

    for part in parts_of(item.model, item.mesh):
        part = part.moved(turn_about_z(item.yaw), item.center)
        reflectance, picture = rgb(((face_colors(part) / 255) ** GAMMA).mean(axis=0)), part.material.baseColorTexture
        if picture and part.uv is not None:
            tint = (
                1 if part.material.baseColorFactor is None else (part.material.baseColorFactor[:3] / 255) ** (1 / GAMMA)
            )
            reflectance = bitmap((np.asarray(picture)[::-1, :, :3] * tint).astype(np.uint8))
        normals = None if part.normals is None else part.normals / np.linalg.norm(part.normals, axis=1, keepdims=True)
        yield shape(part.vertices, part.faces, reflectance, part.uv, normals)


def world(parts: list[Any], bounces: int = 2) -> Any:
    integrator = {"type": "path", "max_depth": bounces + 1}
    return mitsuba().load_dict(
        {"type": "scene", "integrator": integrator} | {f"part_{i}": p for i, p in enumerate(parts)}
    )


def trace(scene: Any, camera: Camera, grid: tuple[int, ...], samples: int) -> Array:
    """(rows, columns, 3) linear radiance, on a grid of columns by rows that spans the camera's picture.

    The random numbers are the same at every call, so two renders differ only where their scenes do.
    """
    (x, y), turn = camera.principal_point, camera.rotation
    sensor = {
        "type": "perspective",
        "to_world": mitsuba().ScalarTransform4f().look_at(camera.position, camera.position + turn[2], -turn[1]),
        "fov": np.degrees(2 * np.arctan(camera.width / 2 / camera.focal_px)),
        "principal_point_offset_x": 0.5 - x / camera.width,
        "principal_point_offset_y": 0.5 - y / camera.height,
        "sampler": {"type": "multijitter", "sample_count": samples},
        "film": {"type": "hdrfilm", "width": grid[0], "height": grid[1], "rfilter": {"type": "box"}},
    }
    return np.nan_to_num(np.array(mitsuba().render(scene, sensor=mitsuba().load_dict(sensor))))
