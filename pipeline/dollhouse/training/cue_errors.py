"""Measuring the cue network on the scenes that its training left out."""

import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net
from dollhouse.evaluation.truth import UNLABELLED
from dollhouse.training.augmenting import retake
from dollhouse.training.learner import Learner


@torch.no_grad()
def held_out_errors(learner: Learner, examples: dict[str, Tensor]) -> dict[str, float]:
    columns, rows = net.patch_grid(4, 3, 300)
    truth = retake(examples, (columns * learner.spec.patch, rows * learner.spec.patch), augment=False)
    parts = [learner.predict(learner.encode(pictures)) for pictures in torch.split(truth.pictures, 16)]
    maps = torch.cat([part.maps for part in parts])
    summary = torch.cat([part.summary for part in parts])[..., 0, 0]
    surfaces = truth.surfaces[:, ::2, ::2]

    def degrees(a: Tensor, b: Tensor) -> Tensor:
        return functional.cosine_similarity(a, b).clamp(-1, 1).acos().rad2deg().nanmedian()

    found, known = maps[:, net.CLASS_LOGITS].argmax(1), surfaces != UNLABELLED
    pairs = [(found[known] == surface, surfaces[known] == surface) for surface in set(surfaces[known].tolist())]
    errors = {
        "class_mean_iou": torch.stack([(a & b).sum() / (a | b).sum() for a, b in pairs]).mean(),
        "class_accuracy": (found == surfaces)[known].float().mean(),
        "depth_abs_rel": (maps[:, net.LOG_DEPTH] - truth.log_depth).expm1().abs().nanmean(),
        "normal_median_deg": degrees(maps[:, net.NORMAL], truth.normals),
        "elevation_error_m": (maps[:, net.ELEVATION] - truth.elevation).abs().nanmean(),
        "up_median_deg": degrees(summary[:, net.UP], truth.up),
        "focal_median_error": (summary[:, net.LOG_FOCAL] - truth.log_focal).abs().median(),
        "room_type_accuracy": (summary[:, net.ROOM_LOGITS].argmax(1) == truth.room_type).float().mean(),
    }
    return {name: round(error.item(), 3) for name, error in errors.items()}
