"""How the colours of one part differ: from cushion to cushion, and between the top and the sides of each."""

from collections.abc import Sequence

import cv2
import numpy as np

from dollhouse.appearance.masks import Masks
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Placement, Scene

_SIDES = np.r_[np.eye(3), -np.eye(3)]
_PLAIN = {"plant", *FLAT}  # the room shows between leaves, and flat pieces get textures
_TRUSTED = 5.0  # coarse cells at which a solid's or a side's own colour counts as much as that of the whole


def side_shares(normals: Array) -> Array:
    """(N, 6): how much each of some unit normals looks to each side. They sum to 1."""
    return (normals @ _SIDES.T).clip(0) ** 2


def shades_of(scene: Scene, views: Sequence[Masks]) -> dict[str, Array]:
    """By the name of each coloured piece: (solids, sides, 3) sRGB. A side that is hidden has its solid's colour."""
    shaded = ((n, item) for n, item in enumerate(scene.objects) if item.part_colors and item.category not in _PLAIN)
    sums = {number: np.zeros((item.shared_mesh.solids.max() + 1, len(_SIDES), 4)) for number, item in shaded}
    for view in views:
        buffers = draw(view.scene, *view.guide.size)
        colors = np.insert(cv2.resize(view.guide.pixels, buffers.size, interpolation=cv2.INTER_AREA), 3, 1, axis=2)
        drawn, firsts = (
            buffers.pieces,
            np.cumsum([scene.layout.face_count, *(len(it.mesh.faces) for it in view.scene.objects)]),
        )
        agreed = drawn == cv2.resize(view.pieces, buffers.size, interpolation=cv2.INTER_NEAREST_EXACT)
        for number, own in sums.items():
            mesh, shown = scene.objects[number].shared_mesh, agreed & (drawn == number)
            faces = buffers.faces[shown] - firsts[number]
            np.add.at(own, mesh.solids[faces], side_shares(mesh.normals[faces])[..., None] * colors[shown][:, None])
    return {scene.objects[n].name: _shades(scene.objects[n], own) for n, own in sums.items() if own.any()}


def _shades(item: Placement, sums: Array) -> Array:
    mesh, shades = item.shared_mesh, np.empty((len(sums), 1, 3))
    shades[mesh.solids, 0] = np.array(item.part_colors)[mesh.parts]
    for own in (sums.sum(axis=1, keepdims=True), sums):
        shades = (own[..., :3] + _TRUSTED * shades) / (own[..., 3:] + _TRUSTED)
    return shades
