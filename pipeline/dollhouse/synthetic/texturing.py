"""Drawing imported pieces in full detail and with their own textures."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from dollhouse.meshes.detail import full_mesh, parts_of
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model

_TEXELS = 96  # along a side: about as fine as a piece is seen
_KEPT = 600  # models in memory: renders go through a whole catalog again and again


class _Textured(NamedTuple):
    mesh: Mesh
    uv: Array  # (vertices, 2)
    texture_of: Array  # (faces,) place in `textures`, or -1
    textures: Array  # (N, rows, columns, 3) sRGB, the bottom row first


def draw_textured(scene: Scene, columns: int, rows: int) -> tuple[Buffers, Array]:
    """The buffers, and (rows, columns, 3) sRGB colours of the textures that they show; NaN where there is none."""
    models = {i: _textured(item.model, item.mesh) for i, item in enumerate(scene.objects) if item.model}
    objects = tuple(replace(item, mesh=models[i].mesh) if i in models else item for i, item in enumerate(scene.objects))
    buffers = draw(replace(scene, objects=objects), columns, rows)
    firsts = scene.layout.face_count + np.cumsum([0, *(len(item.mesh.faces) for item in objects)])
    colors, pieces, points = np.full((rows, columns, 3), np.nan, np.float32), buffers.pieces, buffers.points()
    for number, model in models.items():
        shown = np.array(np.nonzero(pieces == number))
        faces = buffers.faces[tuple(shown)] - firsts[number]
        has_texture = model.texture_of[faces] >= 0
        where, faces = tuple(shown[:, has_texture]), faces[has_texture]
        colors[where] = _texels(model, faces, objects[number].to_local(points[where]))
    return buffers, colors


def _texels(model: _Textured, faces: Array, points: Array) -> Array:
    corners = model.mesh.faces[faces]
    offsets = model.mesh.vertices[corners] - points[:, None]
    weights = np.linalg.norm(np.cross(np.roll(offsets, 1, axis=1), np.roll(offsets, 2, axis=1)), axis=2) + 1e-12
    uv = np.einsum("nc,ncd->nd", weights / weights.sum(axis=1, keepdims=True), model.uv[corners])
    column, row = (np.floor(uv * _TEXELS) % _TEXELS).astype(int).T
    return model.textures[model.texture_of[faces], row, column]


@lru_cache(maxsize=_KEPT)
def _textured(model: Model, mesh: Mesh) -> _Textured:
    uv, texture_of, textures = [], [], list[Array]()
    for part in parts_of(model, mesh):
        picture = part.material and part.material.baseColorTexture
        mapped = picture and part.uv is not None
        uv.append(np.zeros((len(part.vertices), 2)) if part.uv is None else np.nan_to_num(part.uv[:, :2]))
        texture_of.append(np.full(len(part.faces), len(textures) if mapped else -1))
        if mapped:
            textures.append(np.asarray(picture.convert("RGB").resize((_TEXELS, _TEXELS), Image.Resampling.BOX))[::-1])
    stacked = np.array(textures).reshape(-1, _TEXELS, _TEXELS, 3)
    return _Textured(full_mesh(model, mesh), np.concatenate(uv), np.concatenate(texture_of * 2), stacked)
