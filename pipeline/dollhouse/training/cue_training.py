"""Training the cue network's head and adapters."""

import multiprocessing
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net
from dollhouse.cues.backbones import Backbone
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.cues.torch_operations import TorchOperations, normalised
from dollhouse.cues.weights import backbone_file, read_weights
from dollhouse.evaluation.truth import UNLABELLED, Truth
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.training.augmenting import Batch, retake
from dollhouse.training.examples import Example, photographed, rendered

_ASPECTS = (4 / 3, 4 / 3, 4 / 3, 3 / 2, 3 / 2, 16 / 9, 1, 3 / 4)
_PATCH_COUNTS = (192, 300, 300, 300, 432)  # every preset's input size lies in this range
_RENDERED_SHARE = 0.3
_HEAD_RATE, _ADAPTER_RATE = 1.5e-3, 5e-4
_ANCHORING = 1.0  # weight of keeping adapted features near the pretrained ones, which have seen far more of the world
_REUSES, _REMEMBERED = 7, 5000  # without adapters or a GPU, encoded views are kept (1 MB each) and learned from again

Examples = dict[str, Tensor]


class Encoded(NamedTuple):
    """A batch after the backbone."""

    taps: list[Tensor]
    patches: Tensor  # only its shape is used
    guide: Tensor
    drift: Tensor  # the last block's mean squared distance from the pretrained one's, relative


class Learner:
    """The network in torch, with its trainable weights apart from the pretrained ones."""

    def __init__(self, spec: Backbone, rank: int, device: torch.device) -> None:
        self.spec, arrays = spec, read_weights(backbone_file(spec))
        table = net.position_table(arrays)
        self._positions = cache(lambda *grid: torch.from_numpy(net.positions_for(table, *grid)).to(device))
        self._pretrained = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        self._frozen = TorchOperations(net.combine(spec, self._pretrained, {}))
        self.trained: dict[str, Tensor] = {}
        for name, shape in net.head_shapes(spec).items():
            self.trained[f"{name}.weight"] = torch.randn(shape) / (6 * np.prod(shape[1:])) ** 0.5
            self.trained[f"{name}.bias"] = torch.zeros(shape[0])
        for name, array in arrays.items() if rank else ():
            if name.startswith("encoder") and array.ndim == 2:
                layer, (outputs, inputs) = name.removesuffix(".weight"), array.shape
                self.trained[f"{layer}.down"] = torch.randn(rank, inputs) / (3 * inputs) ** 0.5
                self.trained[f"{layer}.up"] = torch.zeros(outputs, rank)
        self.trained = {name: tensor.to(device).requires_grad_() for name, tensor in self.trained.items()}

    def encode(self, pictures: Tensor) -> Encoded:
        """Run the backbone."""
        pixels = normalised(pictures)
        guide = functional.interpolate(pixels, (2 * ROWS, 2 * COLUMNS), mode="area")
        positions = self._positions(pixels.shape[3] // self.spec.patch, pixels.shape[2] // self.spec.patch)
        with _mixed_precision(pixels):
            taps, patches = net.backbone(
                TorchOperations(net.combine(self.spec, self._pretrained, self.trained)), self.spec, pixels, positions
            )
            some = len(pixels) // 4 + 1
            adapted = taps[-1].requires_grad
            original = (
                net.backbone(self._frozen, self.spec, pixels[:some], positions)[0][-1] if adapted else taps[-1][:some]
            )
        drift = (taps[-1][:some] - original).square().mean() / original.square().mean()
        return Encoded([tap.half() for tap in taps], patches[:, :0].clone(), guide, drift)

    def predict(self, encoded: Encoded) -> net.Outputs:
        """Run the head."""
        with _mixed_precision(encoded.guide):
            taps = [tap.float() for tap in encoded.taps]
            outputs = net.head(TorchOperations(self.trained), taps, encoded.patches, encoded.guide)
        return net.Outputs(*(output.float() for output in outputs))


def _mixed_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, torch.bfloat16, enabled=like.is_cuda)


def fit_cues(
    spec: Backbone, truths: list[Truth], *, steps: int, batch: int, renders: int, rank: int, log: Callable[[str], None]
) -> tuple[dict[str, Array], dict[str, float]]:
    """Train on all but the held-out photos; return the float16 weights, and their errors on those held out."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    training, held_out = ([truth for truth in truths if truth.held_out == side] for side in (False, True))
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), cv2.setNumThreads, (0,)) as pool:
        examples = [*pool.map(photographed, training + held_out), *pool.map(rendered, range(renders), chunksize=16)]
    data = {
        name: torch.from_numpy(np.stack(field)).to(device)
        for name, *field in zip(Example._fields, *examples, strict=True)
    }
    odds = np.r_[np.full(len(training), (1 - _RENDERED_SHARE) / len(training)), np.zeros(len(held_out))]
    odds = np.r_[odds, np.full(renders, _RENDERED_SHARE / max(renders, 1))]

    learner = Learner(spec, rank, device)
    groups = [[w for name, w in learner.trained.items() if name.startswith(part)] for part in ("head", "encoder")]
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [_HEAD_RATE, _ADAPTER_RATE], steps + 1, pct_start=0.07)
    replay: deque[tuple[Encoded, Batch]] = deque(maxlen=1 if rank else _REMEMBERED // batch)
    for step in range(steps):
        if rank or device.type == "cuda" or step % _REUSES == 0 or step < _REUSES**2:
            chosen = torch.from_numpy(rng.choice(len(odds), batch, p=odds / odds.sum())).to(device)
            columns, rows = net.patch_grid(rng.choice(_ASPECTS), 1, rng.choice(_PATCH_COUNTS))
            views = retake(
                {name: field[chosen] for name, field in data.items()}, (columns * spec.patch, rows * spec.patch)
            )
            encoded = learner.encode(views.pictures)
            replay.append((encoded, views._replace(pictures=views.up)))
        else:
            encoded, views = replay[rng.integers(len(replay))]
        loss = _loss(learner.predict(encoded), views) + _ANCHORING * encoded.drift
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(learner.trained.values(), 2.0)
        optimiser.step()
        schedule.step()
        if step % max(steps // 10, 1) == 0:
            log(f"step {step} of {steps}: loss {loss.item():.3f}")
    checks = {name: field[len(training) : len(truths)] for name, field in data.items()}
    weights = {name: tensor.detach().half().cpu().numpy() for name, tensor in learner.trained.items()}
    return weights, _errors(learner, checks) if held_out else {}


def _known_mean(errors: Tensor, truth: Tensor) -> Tensor:
    known = truth.isfinite()
    return (errors * known).sum() / known.sum().clamp(min=1)


def _loss(outputs: net.Outputs, truth: Batch) -> Tensor:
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
    return 1.5 * classes + normals + 1.5 * depth + elevation + camera + 0.1 * room_type


@torch.no_grad()
def _errors(learner: Learner, examples: Examples) -> dict[str, float]:
    columns, rows = net.patch_grid(4, 3, 300)
    truth = retake(examples, (columns * learner.spec.patch, rows * learner.spec.patch), augment=False)
    parts = [learner.predict(learner.encode(pictures)) for pictures in torch.split(truth.pictures, 16)]
    maps = torch.cat([part.maps for part in parts])
    summary = torch.cat([part.summary for part in parts])[..., 0, 0]
    surfaces = truth.surfaces[:, ::2, ::2]

    def degrees(a: Tensor, b: Tensor) -> Tensor:
        return functional.cosine_similarity(a, b).clamp(-1, 1).acos().rad2deg().nanmedian()

    errors = {
        "class_accuracy": (maps[:, net.CLASS_LOGITS].argmax(1) == surfaces)[surfaces != UNLABELLED].float().mean(),
        "depth_abs_rel": (maps[:, net.LOG_DEPTH] - truth.log_depth).expm1().abs().nanmean(),
        "normal_median_deg": degrees(maps[:, net.NORMAL], truth.normals),
        "elevation_error_m": (maps[:, net.ELEVATION] - truth.elevation).abs().nanmean(),
        "up_median_deg": degrees(summary[:, net.UP], truth.up),
        "focal_median_error": (summary[:, net.LOG_FOCAL] - truth.log_focal).abs().median(),
        "room_type_accuracy": (summary[:, net.ROOM_LOGITS].argmax(1) == truth.room_type).float().mean(),
    }
    return {name: round(error.item(), 3) for name, error in errors.items()}
