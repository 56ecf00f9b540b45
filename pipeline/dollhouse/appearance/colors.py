"""A colour for each of a room's faces and for each part of each piece, from the cues alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render.cpu import draw
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN
from dollhouse.scene.color import Color
from dollhouse.scene.furnished import Placement, Scene

# Weights of a cell.
_MIXED = 0.3  # that a part shares with another
_DISPUTED = 0.02  # that the cues give to another class
_LIKE_THE_ROOM = 0.1  # of a piece, that has the colour of the wall or floor round it, and so may show that

_ALIKE = 45.0  # sRGB levels between two colours of one material
_GREY = 0.4  # how much a difference in lightness counts in that, since light and shade make most of it
_TRUSTED = 1.5  # the weight at which a part's own colour counts as much as the guess for it
_DETAIL = 0.12  # share of a piece's surface under which a part that does not show keeps the catalog's colour
_BARELY_VISIBLE = 0.12
_LEAST_FACE = 8.0  # weight
_TO_OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([3 / _GREY**2, 2, 6])[:, None]


class _Samples(NamedTuple):
    parts: Array
    colors: Array
    weights: Array

    def typical(self, count: int) -> tuple[Array, Array]:
        """For each of that many parts: the mean of its commonest colours, and the weight of all."""
        weights = self.weights
        for _ in range(3):
            totals = np.bincount(self.parts, weights, count).clip(1e-9)
            means = np.transpose([np.bincount(self.parts, weights * it, count) / totals for it in self.colors.T])
            weights = self.weights / (1 + 4 * _unlikeness(self.colors, means[self.parts])) ** 2
        return means, np.bincount(self.parts, self.weights, count)


def colored(scene: Scene, cues: Sequence[Cues | None]) -> Scene:
    """With the cues of each observation. If none of them has colours, the scene stays as it is."""
    faces, counts = scene.layout.face_count, [len(item.shared_mesh.part_colors) for item in scene.objects]
    firsts = np.cumsum([faces, *counts])
    parts = (first + item.shared_mesh.parts for first, item in zip(firsts, scene.objects, strict=False))
    part_of = np.concatenate([np.arange(faces), *parts])
    views = [_sampled(scene.from_view(n), it, part_of) for n, it in enumerate(cues) if it and it.colors is not None]
    if not views:
        return scene
    samples = _Samples(*map(np.concatenate, zip(*views, strict=True)))
    colors, weights = samples.typical(firsts[-1])
    objects = []
    for number, item in enumerate(scene.objects):
        model = _model_for(number, scene.objects)
        own = slice(firsts[model], firsts[model + 1])
        objects.append(_painted(item, colors[own], weights[own]))
    return replace(scene, objects=tuple(objects), face_colors=_face_colors(scene, colors[:faces], weights[:faces]))


def _unlikeness(one: Array, other: Array) -> Array:
    """About 1 between the most different colours of one material."""
    return np.square((one - other) @ _TO_OPPONENTS.T).sum(axis=-1) / _ALIKE**2


def _sampled(scene: Scene, cues: Cues, part_of: Array) -> _Samples:
    """One sample for each cell of the cues, given to the part that is drawn nearest its middle."""
    assert cues.colors is not None
    buffers = draw(scene.from_camera(cues.cropped(scene.camera)), *FINE_GRID)
    fine, colors = part_of[buffers.faces], cues.colors.astype(np.float32)
    parts, furnished = fine[::2, ::2], buffers.furnished[::2, ::2]
    is_pure = (parts == fine[1::2, ::2]) & (parts == fine[::2, 1::2]) & (parts == fine[1::2, 1::2])
    agreement = np.einsum("rck,krc->rc", ARE_KIN[buffers.surfaces[::2, ::2]], cues.classes)
    bare = (cues.shell**2 * ~furnished + 1e-4).astype(np.float32)[..., None]
    around = cv2.blur(colors * bare, (9, 9)) / cv2.blur(bare, (9, 9))[..., None]
    distinct = np.where(furnished, _LIKE_THE_ROOM + _unlikeness(colors, around).clip(max=1), 1)
    weights = np.where(is_pure, 1, _MIXED) * (agreement**2 + _DISPUTED) * distinct
    return _Samples(parts.ravel(), colors.reshape(-1, 3), weights.ravel())


def _model_for(number: int, objects: Sequence[Placement]) -> int:
    """A piece that hardly shows is taken to match the best seen of its make, as the chairs of a set do."""
    if objects[number].visible > _BARELY_VISIBLE:
        return number
    alike = (other for other, item in enumerate(objects) if item.shared_mesh is objects[number].shared_mesh)
    return max(alike, key=lambda other: objects[other].visible)


def _painted(item: Placement, colors: Array, weights: Array) -> Placement:
    mesh = item.shared_mesh
    shares = mesh.part_areas / mesh.part_areas.sum()
    if not weights.any():
        return replace(item, color=_color(mesh.part_colors[shares.argmax()]), part_colors=())
    main, trust = colors[weights.argmax()], weights / (weights + min(_TRUSTED, weights.max() / 8))
    guesses = np.where(shares[:, None] < _DETAIL, mesh.part_colors, main)
    guesses[weights.argmax()] = main
    parts = guesses + trust[:, None] * (colors - guesses)
    return replace(item, color=_color(main), part_colors=() if item.model else tuple(map(_color, parts)))


def _face_colors(scene: Scene, colors: Array, weights: Array) -> dict[str, Color]:
    """Of those that show. Walls that do not have the paint of the one that shows most."""
    walls, shown = np.arange(scene.layout.floor_face), weights >= _LEAST_FACE
    main, hidden = weights[walls].argmax(), walls[~shown[walls]]
    colors[hidden], shown[hidden] = colors[main], shown[main]
    return {name: _color(colors[face]) for face, name in enumerate(scene.layout.face_names) if shown[face]}


def _color(levels: Array) -> Color:
    return tuple(np.round(levels).astype(int).tolist())
