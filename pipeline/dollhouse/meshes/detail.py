"""Imported pieces in full detail, in place of the simplified meshes that they were matched with."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dollhouse.meshes.materials import face_colors
from dollhouse.meshes.parts import FROM_Y_UP, Part, resized
from dollhouse.meshes.readers.gltf import read_gltf
from dollhouse.meshes.references import References
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.furnished import Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model

_KEPT = 32  # models in memory


@lru_cache(maxsize=_KEPT)
def parts_of(model: Model, mesh: Mesh) -> list[Part]:
    """A model with its materials, in the frame and the box of its simplified mesh."""
    turn = turn_about_z(model.turns * np.pi / 2).round() @ FROM_Y_UP
    parts = read_gltf(model.read(), References(lambda name: None)).parts
    return resized([part.moved(turn) for part in parts], mesh.size)


@lru_cache(maxsize=_KEPT)
def full_mesh(model: Model, mesh: Mesh) -> Mesh:
    """With both sides of every face, since files wind them any way."""
    parts = parts_of(model, mesh)
    firsts = np.cumsum([0] + [len(part.vertices) for part in parts])
    faces = np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=False)]).astype(np.int32)
    colors = np.concatenate([face_colors(part) for part in parts] * 2)
    vertices = np.concatenate([part.vertices for part in parts]).astype(np.float32)
    return Mesh(vertices, np.r_[faces, faces[:, ::-1]], colors, np.full(len(colors), mesh.surfaces[0]))


def detailed(scene: Scene) -> Scene:
    """The scene as pictures should show it."""
    objects = (replace(item, mesh=full_mesh(item.model, item.mesh)) if item.model else item for item in scene.objects)
    return replace(scene, objects=tuple(objects))
