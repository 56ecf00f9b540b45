"""Comparing one scene with its photo's truth. `docs/accuracy.md` defines the measures."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from dollhouse.evaluation.true_layouts import (
    CEILING_LABEL,
    FIRST_WALL_LABEL,
    FLOOR_LABEL,
    NOT_LABELLED,
    derived_scene,
    layout_image,
)
from dollhouse.evaluation.truth import CURTAIN_ID, OPENING_IDS, UNLABELLED, Truth
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import GIVING_WAY, SURFACE_OF, Surface
from dollhouse.scene.furnished import Scene

GROUPS = {
    "bed": [Surface.BED],
    "sofa": [Surface.SOFA],
    "chair": [Surface.CHAIR],
    "table": [Surface.TABLE, Surface.DESK],
    "storage": [Surface(number) for number in range(Surface.NIGHTSTAND, Surface.REFRIGERATOR + 1)],
}
GROUP_OF = np.array([next((i for i, group in enumerate(GROUPS.values()) if s in group), -1) for s in range(256)])
"""By surface class: its place in `GROUPS`, or -1."""

Figures = dict[str, float]

_WELL_IN_VIEW = 0.05  # share of the picture


def aligning_turns(rotation: Array, true_rotation: Array) -> int:
    """The quarter turns about Z that bring a world-to-camera rotation's world closest to the true one."""
    return int(np.argmax([np.trace(true_rotation.T @ rotation @ turn_about_z(k * np.pi / 2)) for k in range(4)]))


def camera_figures(rotation: Array, focal_px: float, truth: Truth) -> Figures:
    """The focal length's error and, where axes are labelled, the rotation's: S equation C.5, and the worst axis."""
    figures = {"focal_error": abs(focal_px / truth.intrinsics[0, 0] - 1)}
    if truth.axes is not None:
        between = truth.rotation.T @ rotation @ turn_about_z(aligning_turns(rotation, truth.rotation) * np.pi / 2)
        figures["rotation_deg"] = np.degrees(np.arccos(np.clip((np.trace(between) - 1) / 2, -1, 1)))
        figures["worst_axis_deg"] = np.degrees(np.arccos(np.abs(truth.axes @ rotation).max(axis=1).clip(max=1).min()))
    return figures


def face_error(ours: Array, true: Array) -> float:
    """The share of labelled pixels on the wrong face in two `layout_image`s, with walls paired as well as possible."""
    labelled = true != NOT_LABELLED
    counts = np.zeros([max(int(image.max()), FIRST_WALL_LABEL) + 1 for image in (ours, true)])
    np.add.at(counts, (ours[labelled], true[labelled]), 1)
    walls = counts[FIRST_WALL_LABEL:, FIRST_WALL_LABEL:]
    right = counts[FLOOR_LABEL, FLOOR_LABEL] + counts[CEILING_LABEL, CEILING_LABEL]
    return float(1 - (right + walls[linear_sum_assignment(-walls)].sum()) / counts.sum())


def layout_figures(scene: Scene, truth: Truth) -> Figures:
    """Against the drawn layout if there is one, and against the one derived from depth and labels."""
    size = size_of(truth.depth)
    ours, figures = layout_image(scene, *size), {}
    if (drawn := truth.image("layout")) is not None:
        drawn = cv2.resize(drawn, size, interpolation=cv2.INTER_NEAREST_EXACT)
        figures["layout_pixel_error"] = face_error(ours, np.where(np.isfinite(truth.depth), drawn, NOT_LABELLED))
    if true_scene := derived_scene(truth):
        derived = layout_image(true_scene, *size)
        figures["derived_layout_error"] = face_error(ours, derived)
        figures["camera_height_error_m"] = abs(scene.camera.position[2] - truth.camera_height)
        if misses := list(_wall_misses(scene, ours, true_scene, derived)):
            figures["wall_error_m"] = float(np.mean(misses))
    return figures


def _wall_misses(scene: Scene, image: Array, true_scene: Scene, true_image: Array) -> Iterator[float]:
    """For each true wall that is well in view: the error of the distance to our wall that covers most of it."""
    for label, true_wall in enumerate(true_scene.layout.walls, FIRST_WALL_LABEL):
        if (shown := true_image == label).mean() > _WELL_IN_VIEW:
            covers = [np.count_nonzero(image[shown] == FIRST_WALL_LABEL + n) for n in range(len(scene.layout.walls))]
            wall = scene.layout.walls[int(np.argmax(covers))]
            yield abs(float(wall.local(scene.camera.position)[1] - true_wall.local(true_scene.camera.position)[1]))


def surface_figures(scene: Scene, truth: Truth, stride: int = 1) -> Figures:
    """Depth, S's three normal scores, and each group's pixel counts: "<group>_both" and "<group>_either"."""
    rows, columns = truth.depth.shape
    buffers, every = draw(scene, columns // stride, rows // stride), np.s_[stride // 2 :: stride, stride // 2 :: stride]
    known = np.isfinite(truth.depth[every])
    by_instance = GROUP_OF[
        [UNLABELLED] * scene.layout.face_count + [SURFACE_OF[item.category] for item in scene.objects]
    ]
    surfaces, ours = truth.surfaces[every][known], by_instance[buffers.instances[known]]
    theirs, cosines = GROUP_OF[surfaces], np.einsum("ij,ij->i", buffers.normals[known], truth.normals[every][known])
    judged = (theirs >= 0) | (surfaces < Surface.CLUTTER)
    figures: dict[str, Any] = {"normal_score": cosines.mean()}
    figures["depth_abs_rel"] = np.abs(buffers.depth[known] / truth.depth[every][known] - 1).mean()
    figures["class_accuracy"] = (ours == theirs)[judged].mean() if judged.any() else 1.0
    figures["surface_accuracy"] = (buffers.surfaces[known] == surfaces).sum() / max((surfaces != UNLABELLED).sum(), 1)
    if (theirs >= 0).any():
        figures["object_normal_score"] = cosines[theirs >= 0].mean()
        figures["matched_normal"] = (cosines * (ours >= 0))[theirs >= 0].mean()
    masks = {name: (ours == i, theirs == i) for i, name in enumerate(GROUPS)} | {"furniture": (ours >= 0, theirs >= 0)}
    for name, (a, b) in masks.items():
        figures[f"{name}_both"], figures[f"{name}_either"] = (a & b).sum(), ((a | b) & judged).sum()
    figures["furniture_share"] = (theirs >= 0).mean()
    figures["furniture_overlap"] = (figures["furniture_both"] + 1) / (figures["furniture_either"] + 1)
    return {name: float(value) for name, value in figures.items()}


def opening_figures(scene: Scene, truth: Truth) -> Figures:
    """Pixel counts of doors and windows, like those of the groups. What a curtain may hide is not judged."""
    ids = cv2.resize(truth.labels, size_of(truth.depth), interpolation=cv2.INTER_NEAREST_EXACT)
    buffers = draw(scene.without(GIVING_WAY), *size_of(truth.depth))
    kinds = np.array([*scene.layout.face_kinds, ""])[buffers.faces.clip(max=scene.layout.face_count)]
    judged = (GROUP_OF[truth.surfaces] >= 0) | (truth.surfaces < Surface.CLUTTER)
    judged &= np.isfinite(truth.depth) & (ids != CURTAIN_ID)
    figures: Figures = {}
    for kind, own_ids in OPENING_IDS.items():
        ours, theirs = (kinds == kind) & judged, np.isin(ids, own_ids) & judged
        figures |= {f"{kind}_both": float((ours & theirs).sum()), f"{kind}_either": float((ours | theirs).sum())}
    return figures


def summarise(photos: list[Figures]) -> Figures:
    """Medians of errors of the camera and the walls, overlaps pooled over all pixels, and means of the rest."""
    columns = {name: [photo[name] for photo in photos if name in photo] for photo in photos for name in photo}
    summary: dict[str, Any] = {}
    for name, values in columns.items():
        if name.endswith("_both"):
            group = name.removesuffix("_both")
            summary[f"iou_{group}"] = sum(values) / max(sum(columns[f"{group}_either"]), 1)
        elif name.endswith(("_deg", "_m", "focal_error", "scale_error")):
            summary[f"median_{name}"] = np.median(values)
        elif not name.endswith("_either"):
            summary[name] = np.mean(values)
    if "worst_axis_deg" in columns:
        summary["axes_within_5_deg"] = np.mean(np.less(columns["worst_axis_deg"], 5))
    if "iou_bed" in summary:
        summary["iou_mean"] = np.mean([summary[f"iou_{group}"] for group in GROUPS])
    return {name: round(float(value), 3) for name, value in summary.items()}
