"""Comparing one scene with its photo's truth. `docs/accuracy.md` defines the measures."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from dollhouse.learning.true_boxes import true_box, true_faces
from dollhouse.learning.truth import UNLABELLED, Truth
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import SURFACE_OF, Surface
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import CEILING, FACES, FLOOR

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


def face_error(faces: Array, true: Array) -> float:
    """The share of pixels on the wrong face, with walls paired as well as possible. True walls may count from 6 up."""
    counts = np.zeros((len(FACES), max(true.max() + 1, len(FACES))))
    np.add.at(counts, (faces[true >= 0], true[true >= 0]), 1)
    walls = np.delete(counts[:FLOOR], (FLOOR, CEILING), axis=1)
    right = counts[FLOOR, FLOOR] + counts[CEILING, CEILING] + walls[linear_sum_assignment(-walls)].sum()
    return float(1 - right / counts.sum())


def layout_figures(scene: Scene, truth: Truth) -> Figures:
    """Against the drawn layout if there is one, and against the box derived from depth and labels."""
    rows, columns = truth.depth.shape
    faces, figures = draw(replace(scene, objects=()), columns, rows).faces, {}
    if (drawn := truth.image("layout")) is not None:
        drawn = cv2.resize(drawn, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT).astype(int)
        figures["layout_pixel_error"] = face_error(
            faces, np.where((drawn > 0) & np.isfinite(truth.depth), drawn + 3, -1)
        )
    if (box := true_box(truth)) is not None and (derived := true_faces(truth, columns, rows)) is not None:
        figures["derived_layout_error"] = face_error(faces, derived)
        figures["camera_height_error_m"] = abs(scene.camera.position[2] - truth.camera_height)
        ours = np.abs(scene.room.bounds - scene.camera.position.repeat(2))
        walls = [wall for wall in range(FLOOR) if (derived == wall).mean() > 0.05]
        partners = [np.bincount(faces[derived == wall], minlength=FLOOR)[:FLOOR].argmax() for wall in walls]
        if walls:
            figures["wall_error_m"] = float(np.abs(ours[partners] - np.abs(box[walls])).mean())
    return figures


def surface_figures(scene: Scene, truth: Truth, stride: int = 1) -> Figures:
    """Depth, S's three normal scores, and each group's pixel counts: "<group>_both" and "<group>_either"."""
    rows, columns = truth.depth.shape
    buffers, every = draw(scene, columns // stride, rows // stride), np.s_[stride // 2 :: stride, stride // 2 :: stride]
    known = np.isfinite(truth.depth[every])
    by_instance = GROUP_OF[[UNLABELLED] * len(FACES) + [SURFACE_OF[item.category] for item in scene.objects]]
    surfaces, ours = truth.surfaces[every][known], by_instance[buffers.instances[known]]
    theirs, cosines = GROUP_OF[surfaces], np.einsum("ij,ij->i", buffers.normals[known], truth.normals[every][known])
    judged = (theirs >= 0) | (surfaces < Surface.CLUTTER)
    figures = {"depth_abs_rel": np.abs(buffers.depth[known] / truth.depth[every][known] - 1).mean()}
    figures["normal_score"] = cosines.mean()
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


def summarise(photos: list[Figures]) -> Figures:
    """Medians of errors of the camera and the walls, overlaps pooled over all pixels, and means of the rest."""
    columns = {name: [photo[name] for photo in photos if name in photo] for photo in photos for name in photo}
    summary: dict[str, Any] = {}
    for name, values in columns.items():
        if name.endswith("_both"):
            group = name.removesuffix("_both")
            summary[f"iou_{group}"] = sum(values) / max(sum(columns[f"{group}_either"]), 1)
        elif name.endswith(("_deg", "_m", "focal_error")):
            summary[f"median_{name}"] = np.median(values)
        elif not name.endswith("_either"):
            summary[name] = np.mean(values)
    if "worst_axis_deg" in columns:
        summary["axes_within_5_deg"] = np.mean(np.less(columns["worst_axis_deg"], 5))
    if "iou_bed" in summary:
        summary["iou_mean"] = np.mean([summary[f"iou_{group}"] for group in GROUPS])
    return {name: round(float(value), 3) for name, value in summary.items()}
