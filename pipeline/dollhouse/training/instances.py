"""Telling the pieces of one class apart in a photo that has only class labels and depth."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dollhouse.evaluation.truth import Truth
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.detection import areas, box_around
from dollhouse.training.boxes import Label

# By class: its NYU-40 ids, and the metres within which two patches belong to one piece. Whatever stands in front of
# a piece cuts it into patches. The gap is small for pieces that stand in rows.
_LABELLED = {
    "bed": ((4,), 0.3),
    "sofa": ((6,), 0.2),
    "chair": ((5,), 0.06),
    "table": ((7,), 0.3),
    "desk": ((14,), 0.3),
    "nightstand": ((32,), 0.25),
    "dresser": ((17,), 0.1),
    "shelf": ((10,), 0.2),
    "cabinet": ((3,), 0.1),
    "refrigerator": ((24,), 0.3),
    "tv": ((25,), 0.15),
    "lamp": ((35,), 0.15),
    "toilet": ((33,), 0.2),
    "sink": ((34,), 0.1),
    "bathtub": ((36,), 0.6),
    "picture": ((11,), 0.0),
    "mirror": ((19,), 0.1),
    "rug": ((20,), 0.3),
    "curtain": ((16, 28), 0.05),
    "door": ((8,), 0.03),
    "window": ((9, 13), 0.15),
}
LABELLED_CLASSES = tuple(_LABELLED)

_LEAST_PATCH = 0.0002  # share of the picture
_LEAST_PIECE = 0.002  # share of the picture that a box must cover to be taught
_DEPTH_STEP = 0.06  # relative jump between neighbouring pixels that parts two chairs
_CLAIMED = 0.12  # share of a teacher's box that the class must fill


def label_ids(truth: Truth) -> Array:
    """NYU-40 ids at the depth map's size."""
    return cv2.resize(truth.labels, size_of(truth.depth), interpolation=cv2.INTER_NEAREST_EXACT)


def derived_labels(truth: Truth, chairs: Array) -> list[Label]:
    """A box for each piece. Chairs touch and hide each other, so a teacher's (N, 4) boxes tell them apart."""
    ids, labels = label_ids(truth), []
    for kind, (own_ids, gap) in _LABELLED.items():
        mask = np.isin(ids, own_ids)
        if kind == "chair":
            claimed, mask = _claimed(mask, chairs)
            labels += [Label(kind, box) for box in claimed]
            mask &= ~_depth_edges(truth.depth)
        for piece in _pieces(mask, truth.points, gap):
            box = box_around(piece)
            labels.append(Label(kind, box, sure=bool(areas(box) > _LEAST_PIECE * (4 if kind == "chair" else 1))))
    return labels


def inside(box: Array, shape: tuple[int, ...], margin: float = 0.0) -> Array:
    """The mask of a box, given as shares of the sides and widened by that share."""
    rows, columns = ((np.arange(count) + 0.5) / count for count in shape)
    across = (columns > box[0] - margin) & (columns < box[2] + margin)
    return ((rows > box[1] - margin) & (rows < box[3] + margin))[:, None] & across


def _claimed(mask: Array, boxes: Array) -> tuple[list[Array], Array]:
    """Those boxes that the mask bears out, drawn tight round it; and the mask outside them."""
    claimed, rest = [], mask.copy()
    for box in boxes:
        within = inside(box, mask.shape)
        if (mask & within).sum() > _CLAIMED * within.sum():
            claimed.append(box_around(mask & within))
            rest &= ~inside(box, mask.shape, margin=0.02)
    return claimed, rest


def _depth_edges(depth: Array) -> Array:
    spread = cv2.morphologyEx(np.nan_to_num(depth), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return spread > _DEPTH_STEP * depth


def _pieces(mask: Array, points: Array, gap: float) -> list[Array]:
    """The masks of the groups of patches that lie within `gap` of each other."""
    count, numbers = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    sizes = np.bincount(numbers.ravel())
    patches = [numbers == number for number in range(1, count) if sizes[number] > _LEAST_PATCH * mask.size]
    measured = np.isfinite(points[..., 2])
    clouds = [points[patch & measured][::5] for patch in patches]
    near = np.eye(len(patches), dtype=bool)
    for i, tree in enumerate(map(KDTree, clouds)):
        for j in range(i):
            near[i, j] = np.isfinite(tree.query(clouds[j], distance_upper_bound=gap)[0]).any()
    groups, group_of = connected_components(near, directed=False) if patches else (0, ())
    return [np.any([patches[i] for i in np.flatnonzero(group_of == group)], axis=0) for group in range(groups)]
