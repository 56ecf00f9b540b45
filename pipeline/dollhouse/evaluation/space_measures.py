"""Measures that need the true furniture in 3D, as rendered rooms have it. Pieces count as their bounding boxes."""

from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from dollhouse.evaluation.measures import GROUP_OF, Figures, aligning_turns
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import SURFACE_OF
from dollhouse.scene.footprint import box_corners

Fields = dict[str, Any]
"""A scene as `scene.json` gives it."""

OVERLAPS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

_VOXEL, _HEIGHT = 0.1, 2.0
_SOFT = 0.3  # metres at which a near miss stops earning anything
_GRID = (128, 96)


def _projected(scene: Fields, points: Array) -> Array:
    """(N, 3) world points as (u z, v z, z), with u and v from 0 to 1."""
    camera = scene["camera"]
    local = (points - camera["position"]) @ np.transpose(camera["rotation"])
    scaled = local[:, :2] * camera["focal_px"] + local[:, 2:] * camera["principal_point"]
    return np.c_[scaled / (scene["width"], scene["height"]), local[:, 2]]


def _in_frame(projected: Array) -> Array:
    return np.asarray(((projected[:, :2] > 0) & (projected[:, :2] < projected[:, 2:])).all(axis=1))


def _outline(scene: Fields, item: Fields, flat: bool) -> Array:
    """A piece's box, or its footprint, as a mask of the picture."""
    corners = box_corners(item["center"], item["size"], item["yaw"])
    projected, mask = _projected(scene, corners * (1, 1, not flat)), np.zeros(_GRID[::-1], np.uint8)
    if (projected[:, 2] > 0).any():
        pixels = projected[:, :2] / projected[:, 2:].clip(0.05) * _GRID
        cv2.fillConvexPoly(mask, cv2.convexHull(pixels.clip(-1e4, 1e4).astype(np.int32)), 1)
    return mask > 0


def footprints(scene: Fields) -> Array:
    """The floor plan as the camera sees it (S 3.3)."""
    return np.any(
        [np.zeros(_GRID[::-1], bool), *(_outline(scene, item, flat=True) for item in scene["objects"])], axis=0
    )


def uniqueness(plans: Array, references: Array) -> Array:
    """One less the 95th percentile of each of (N, ...) footprints' overlaps with reference ones (S appendix A)."""
    a, b = (masks.reshape(len(masks), -1).astype(np.float32) for masks in (plans, references))
    both = a @ b.T
    return 1 - np.percentile(both / (a.sum(axis=1)[:, None] + b.sum(axis=1) - both).clip(1), 95, axis=1)


def _occupied(scene: Fields, points: Array) -> Array:
    inside = np.zeros(points.shape[:-1], bool)
    for item in scene["objects"]:
        local = (points - item["center"]) @ turn_about_z(item["yaw"])
        inside |= (np.abs(local) < np.divide(item["size"], 2)).all(axis=-1)
    return inside


def space_figures(ours: Fields, true: Fields) -> Figures:
    """Floor plan overlap, free-space precision and recall (S 2.6.2), and detection against overlap (S 4.1)."""
    a, b = footprints(ours), footprints(true)
    figures = {"floor_plan_both": float((a & b).sum()), "floor_plan_either": float((a | b).sum())}

    # The two worlds are laid over each other at the camera's foot.
    axes = [np.arange(_VOXEL / 2, side, _VOXEL) for side in (*true["room"]["max"][:2], _HEIGHT)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    turn = turn_about_z(aligning_turns(*(np.array(s["camera"]["rotation"]) for s in (ours, true))) * np.pi / 2)
    foot, true_foot = (np.multiply(scene["camera"]["position"], (1, 1, 0)) for scene in (ours, true))
    in_view = _in_frame(_projected(true, points.reshape(-1, 3))).reshape(points.shape[:-1])
    found = _occupied(ours, (points - true_foot) @ turn.T + foot) & in_view
    real = _occupied(true, points) & in_view
    for name, (x, y) in {"2d": (found.any(axis=2), real.any(axis=2)), "3d": (found, real)}.items():
        for measure, source, target in (("precision", x, y), ("recall", y, x)):
            if source.any():
                distance = distance_transform_edt(~target, _VOXEL)[source] if target.any() else np.array(np.inf)
                figures[f"space_{name}_{measure}"] = float((distance == 0).mean())
                figures[f"space_{name}_soft_{measure}"] = float((1 - distance / _SOFT).clip(0).mean())

    best = [_best_overlap(ours, true, item) for item in true["objects"] if _counts(true, item)]
    return figures | {
        f"detected_at_{overlap}": float(np.mean(np.greater_equal(best, overlap))) for overlap in OVERLAPS if best
    }


def _group(item: Fields) -> int:
    return int(GROUP_OF[SURFACE_OF[item["category"]]])


def _counts(scene: Fields, item: Fields) -> bool:
    return _group(item) >= 0 and bool(_in_frame(_projected(scene, np.array([item["center"]])))[0])


def _best_overlap(ours: Fields, true: Fields, item: Fields) -> float:
    target = _outline(true, item, flat=False)
    masks = [_outline(ours, other, flat=False) for other in ours["objects"] if _group(other) == _group(item)]
    return max((float((mask & target).sum() / (mask | target).sum().clip(1)) for mask in masks), default=0.0)
