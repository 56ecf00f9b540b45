"""A painted picture of a scene with its true maps, in which passages lead into further rooms."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout, Opening
from dollhouse.synthetic.painting import paint

_NEXT_ROOM = (1.0, 4.0)  # metres that it is deep
_BESIDE = (0.1, 2.0)  # metres by which it reaches past each side of the passage


class Shot(NamedTuple):
    """Maps as `Buffers` has them, and the picture."""

    picture: Array
    depth: Array
    normals: Array
    surfaces: Array

    @classmethod
    def of(cls, buffers: Buffers, picture: Array) -> Self:
        return cls(picture, buffers.depth.copy(), buffers.normals, buffers.surfaces)


def photograph(buffers: Buffers, rng: np.random.Generator, texels: Array | None = None) -> Shot:
    """`texels` are as `paint` takes them."""
    shot, layout = Shot.of(buffers, paint(buffers, rng, texels)), buffers.scene.layout
    for face, opening in enumerate(layout.openings, layout.ceiling_face + 1):
        if opening.kind == "passage" and (shown := buffers.faces == face).any():
            beyond = draw(_next_room(buffers.scene, opening, rng), *buffers.size)
            for own, other in zip(shot, Shot.of(beyond, paint(beyond, rng)), strict=True):
                own[shown] = other[shown]
    return shot


def _next_room(scene: Scene, passage: Opening, rng: np.random.Generator) -> Scene:
    """A passage of its own makes it no box, so that it is drawn as seen from outside."""
    wall = scene.layout.wall_of(passage)
    ends = wall.point_at(wall.span(passage) + rng.uniform(*_BESIDE, 2) * (-1, 1), 0)
    corners = np.r_[ends[::-1], ends - rng.uniform(*_NEXT_ROOM) * wall.normal]
    layout = Layout(tuple((x, y) for x, y, _ in corners.tolist()), scene.layout.height, (passage,))
    return replace(scene, layout=layout, objects=())
