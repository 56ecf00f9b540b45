"""What the cue network is trained to make small."""

import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net
from dollhouse.evaluation.truth import UNLABELLED
from dollhouse.scene.categories import Surface
from dollhouse.training.augmenting import Batch
from dollhouse.training.detection_loss import detection_loss


def _known_mean(errors: Tensor, truth: Tensor) -> Tensor:
    known = truth.isfinite()
    return (errors * known).sum() / known.sum().clamp(min=1)


def cue_loss(outputs: net.Outputs, truth: Batch) -> Tensor:
    maps, summary = outputs.maps, outputs.summary[..., 0, 0]
    logits = functional.interpolate(maps[:, net.CLASS_LOGITS], scale_factor=2, mode="bilinear")
    emphasis = torch.where(torch.arange(len(Surface), device=maps.device) < Surface.BED, 0.7, 1.0)
    classes = functional.cross_entropy(logits, truth.surfaces, emphasis, ignore_index=UNLABELLED, label_smoothing=0.02)

    # A Laplace likelihood, so that the network also learns how far off its normals are.
    miss = (functional.normalize(maps[:, net.NORMAL], dim=1) - truth.normals.nan_to_num()).norm(dim=1)
    log_error = maps[:, net.NORMAL_LOG_ERROR].clamp(-3, 1)
    normals = _known_mean(miss + 0.15 * (miss * (-log_error).exp() + log_error), truth.normals[:, 0])

    # Errors of shape count apart from errors of scale, which later stages can mend.
    known = truth.log_depth.isfinite()
    off = (maps[:, net.LOG_DEPTH] - truth.log_depth.nan_to_num()) * known
    scale = off.sum((1, 2), keepdim=True) / known.sum((1, 2), keepdim=True).clamp(min=1)
    depth = _known_mean(off.abs() + 2 * (off - scale).abs(), truth.log_depth)
    elevation = _known_mean((maps[:, net.ELEVATION] - truth.elevation.nan_to_num()).abs(), truth.elevation)

    camera = (
        3 * (functional.normalize(summary[:, net.UP], dim=1) - truth.up).norm(dim=1).mean()
        + (summary[:, net.LOG_FOCAL] - truth.log_focal).abs().mean()
        + (summary[:, net.OFF_CENTRE] - truth.off_centre).abs().mean()
    )
    room_type = functional.cross_entropy(summary[:, net.ROOM_LOGITS], truth.room_type, label_smoothing=0.1)
    maps_and_camera = 1.5 * classes + normals + 1.5 * depth + elevation + camera + 0.1 * room_type
    if not truth.judged.any():
        return maps_and_camera
    return maps_and_camera + detection_loss(outputs.detections, truth.labels, truth.judged)
