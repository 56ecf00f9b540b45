"""Whether a room's intervals hold, and whether its outline has the true corners."""

import numpy as np

from dollhouse.analysis.extents import Extents
from dollhouse.analysis.measurements import Measurements
from dollhouse.evaluation.measures import Figures, aligning_turns
from dollhouse.evaluation.truth import Truth
from dollhouse.render.cpu import draw
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array, sampled, size_of
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row, empty_scene_from

_SAME_PLACE, _SAME_DISTANCE = 0.06, 0.3  # of two corners: share of the picture's width; logarithm, in camera heights
_IN_FRAME = 0.47  # share of the width from the picture's middle
_SHOWS_WITHIN = 0.15  # metres behind the wall that is drawn beside a corner


def true_scale(scene: Scene, truth: Truth) -> float:
    """The factor from a scene's metres to true ones: the median ratio of the depths."""
    return float(np.nanmedian(truth.depth / draw(scene, *size_of(truth.depth)).depth))


def scale_figures(scene: Scene, truth: Truth) -> Figures:
    figures = {"scale_error": abs(np.log(factor := true_scale(scene, truth)))}
    if interval := scene.scale_interval:
        figures["scale_holds"] = interval[0] <= factor <= interval[1]
        figures["scale_half_width"] = np.log(interval[1] / interval[0]) / 2
    return figures


def room_figures(scene: Scene, true_fields: Row) -> Figures:
    """Against a rendered room. An interval that is open holds if its low end does."""
    true = empty_scene_from(true_fields)
    width, length, height = np.subtract(true.layout.max, true.layout.min)
    if aligning_turns(scene.camera.rotation, true.camera.rotation) % 2:
        width, length = length, width
    sizes = width, length, height, true.layout.area, true.layout.area - Extents.of_rows([true_fields]).covered_area[0]
    measures = zip(Measurements._fields, Measurements.of_scene(scene), sizes, strict=True)
    figures = {f"{name}_holds": float(low[0] <= size and not size > high[0]) for name, (_, low, high), size in measures}
    if len(true.layout.outline) == 4:
        return figures | {"false_corner": len(scene.layout.outline) > 4}
    if len(theirs := _jutting_corners(true)):
        misses = np.abs(theirs[:, None] - _jutting_corners(scene))
        figures["corner_found"] = float((misses < (_SAME_PLACE, _SAME_DISTANCE)).all(axis=2).any())
    return figures


def _jutting_corners(scene: Scene) -> Array:
    """(N, 2) for those in view, which a box lacks: the place across the picture, and the logarithm of the depth."""
    corners, height = np.array(scene.layout.outline), scene.camera.position[2]
    arriving, leaving = corners - np.roll(corners, 1, axis=0), np.roll(corners, -1, axis=0) - corners
    jutting = corners[arriving[:, 0] * leaving[:, 1] < arriving[:, 1] * leaving[:, 0]]
    buffers = draw(scene.emptied(), *FINE_GRID)
    u, v, depth, _ = buffers.sight(np.insert(jutting, 2, height, axis=1))
    beside = np.max([sampled(buffers.depth, u + shift, v) for shift in (-0.01, 0, 0.01)], axis=0)
    shown = (depth > 0) & (np.abs(u - 0.5) < _IN_FRAME) & (depth < beside + _SHOWS_WITHIN)
    return np.c_[u[shown], np.log(depth[shown] / height)]
