"""Empty rooms as truth: derived from measured depth and labels, and as the images of a labelled folder."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dollhouse.evaluation.truth import Truth
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.viewpoint.measured import layout_through

NOT_LABELLED, FLOOR_LABEL, CEILING_LABEL, FIRST_WALL_LABEL = range(4)

_STRIDE = 6  # of the depth map's pixels


@lru_cache(maxsize=4096)
def derived_scene(truth: Truth) -> Scene | None:
    """The true camera in the room that fits the truth best; None where no floor is seen, which leaves it open."""
    if np.isnan(truth.camera_height):
        return None
    some = np.s_[::_STRIDE, ::_STRIDE]
    known = np.isfinite(truth.depth[some])
    points, normals = (vectors[some][known] @ truth.rotation for vectors in (truth.points, truth.normals))
    layout = layout_through(points, normals, truth.surfaces[some][known] < Surface.CLUTTER, truth.camera_height)
    return Scene.seen_by(replace(truth.camera, position=np.array([0, 0, truth.camera_height])), layout)


def layout_image(scene: Scene, columns: int, rows: int) -> Array:
    """The room without its furniture, in the labels above. An opening has its wall's."""
    layout = scene.layout
    walls = FIRST_WALL_LABEL + np.arange(len(layout.walls))
    openings = [walls[layout.walls.index(layout.wall_of(opening))] for opening in layout.openings]
    labels = np.array([*walls, FLOOR_LABEL, CEILING_LABEL, *openings], np.uint8)
    return labels[draw(scene.emptied(), columns, rows).faces]
