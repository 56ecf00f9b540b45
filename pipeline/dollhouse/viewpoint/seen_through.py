"""Walling up openings and mirrors, so that what shows in them is not taken for a part of the room."""

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.detection import CLASSES, SURFACES, cells_in
from dollhouse.scene.layout import OPENING_KINDS

_IS_SEE_THROUGH = np.isin(CLASSES, (*OPENING_KINDS, "mirror"))
_SURE = 0.3  # the score from which one is walled up
_RIM = 0.04  # share of the picture's sides round it, in which its wall is looked for
_LEAST_WALL = 6.0  # cells
_PARALLEL = 0.85  # cosine between the normals of one wall
_BEYOND = 1.12  # times the wall's depth
_MOSTLY = 0.6  # share of a detected piece's cells
_EYE_LEVEL = 1.3  # metres
_WALL = (np.arange(len(Surface)) == Surface.WALL)[:, None]


def walled_up(cues: Cues) -> Cues:
    """The cues with plain wall in place of all that lies beyond an opening or in a mirror."""
    found = cues.detections
    holes = found["box"][_IS_SEE_THROUGH[found["kind"]] & (found["score"] > _SURE)]
    rays, inside = _rays(cues), np.zeros((len(holes), ROWS, COLUMNS), bool)
    for mask, box in zip(inside, holes, strict=True):
        mask[cells_in(box, mask.shape)] = True
    depth, normals, plain_wall = (
        cues.depth.copy(),
        cues.normals.copy(),
        cues.classes[Surface.WALL] * ~inside.any(axis=0),
    )
    for mask, box in zip(inside, holes, strict=True):
        rim = cells_in((box + _RIM * np.array([-1, -1, 1, 1])).clip(0, 1), mask.shape)
        if plane := _plane(rays[:, *rim] * cues.depth[rim], cues.normals[:, *rim], plain_wall[rim]):
            normal, distance = plane
            nearness = np.tensordot(normal, rays, 1) / distance
            beyond = mask & (depth * nearness > _BEYOND)
            depth[beyond], normals[:, beyond] = 1 / nearness[beyond], normal[:, None]
    if not (walled := depth != cues.depth).any():
        return cues
    classes = cues.classes.copy()
    classes[:, walled] = _WALL
    elevation = _EYE_LEVEL + (cues.elevation - _EYE_LEVEL) * depth / cues.depth
    closed = cues.with_maps(classes=classes, normals=normals, log_depth=np.log(depth), elevation=elevation)
    return closed.with_detections(found[[not _is_beyond(cues, walled, item) for item in found]])


def _rays(cues: Cues) -> Array:
    """(3, ROWS, COLUMNS) in the camera frame, through the lens that the network guessed."""
    shares = (np.indices((ROWS, COLUMNS))[::-1] + 0.5) / np.reshape((COLUMNS, ROWS), (2, 1, 1)) - 0.5
    plane = shares * (cues.content_size / cues.span)[:, None, None] / np.exp(cues.log_focal)
    return np.insert(plane, 2, 1, axis=0)


def _plane(points: Array, normals: Array, weights: Array) -> tuple[Array, float] | None:
    """The normal and the offset of the wall that most of (3, ...) points lie on; None if there is too little."""
    on_wall = weights > 0.5
    points, normals = points[:, on_wall].T, normals[:, on_wall].T
    alike = normals @ normals.T > _PARALLEL
    if alike.sum(axis=1).max(initial=0) < _LEAST_WALL:
        return None
    members = alike[alike.sum(axis=1).argmax()]
    normal = normals[members].mean(axis=0)
    normal /= np.linalg.norm(normal)
    return normal, float(np.median(points[members] @ normal))


def _is_beyond(cues: Cues, walled: Array, found: Array) -> bool:
    cells = cells_in(found["box"], walled.shape)
    own = cues.classes[SURFACES[found["kind"]]][cells] + 0.05
    return not _IS_SEE_THROUGH[found["kind"]] and (own * walled[cells]).sum() > _MOSTLY * own.sum()
