"""Training the cue network's heads and adapters, in a way that can be stopped and resumed."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim import AdamW, Optimizer

from dollhouse.cues import architecture as net
from dollhouse.io.files import replacing
from dollhouse.training.augmenting import Batch, retake
from dollhouse.training.cue_loss import cue_loss
from dollhouse.training.examples import Example
from dollhouse.training.imitation_loss import imitation_loss
from dollhouse.training.learner import Encoded, Learner
from dollhouse.training.muon import Muon
from dollhouse.training.transplanting import transplant

_ASPECTS = (4 / 3, 4 / 3, 4 / 3, 3 / 2, 3 / 2, 3 / 2, 16 / 9, 1, 3 / 4, 2 / 3, 2 / 3)
_PATCH_COUNTS = (192, 252, 300, 300, 300, 300, 432)  # every preset's input size lies in this range
_HEAD_RATE, _ADAPTER_RATE, _WEIGHT_DECAY = 3e-3, 1.5e-4, 0.05
_USUAL_BATCH = 8  # for which those rates hold: they grow with the root of the batch
_OUTPUT_LAYERS = ("head.maps", "head.summary", "detect.dense")
_CAREFUL = 0.25  # factor on the heads' rate while the backbone moves under them
_AFTER_TRANSPLANT = 0.5  # and on that of heads which only have to get used to another backbone
_TYPICAL = 16  # pictures on which the tokens are measured
_TRANSPLANT_BATCHES = 24  # at most: their tokens are twenty times the unknowns of a channel
_WARM_UP = 0.04  # share of the steps
_REUSES = 3  # on a CPU the backbone runs for one step in so many; in the others, the heads learn from its kept tokens
_FIRST_FRESH = 25  # batches
_REMEMBERED_BYTES = 4.5e9
_REMEMBERED_WHILE_ADAPTING = 60  # batches: older tokens are unlike those that the backbone gives by then
_KEPT_ON_GPU = 8000  # examples, of a megabyte each
_CHECKPOINT_STEPS = 100


class ExampleSet(NamedTuple):
    """Files of `Example` fields, and how often one of them is drawn relative to those of other sets."""

    files: Sequence[Path]
    weight: float


@dataclass(frozen=True)
class Schedule:
    """How long to train, and where to keep the progress."""

    steps: int
    batch: int
    checkpoint: Path


class _Step(NamedTuple):
    encoded: Encoded
    truth: Batch
    imitated: net.Outputs | None


def loaded(file: Path, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in np.load(file).items()}


def stacked(examples: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([one[name] for one in examples]) for name in Example._fields}


def fit_cues(
    learner: Learner,
    sets: Sequence[ExampleSet],
    schedule: Schedule,
    log: Callable[[str], None],
    imitated: Learner | None = None,
    donor: Learner | None = None,
) -> None:
    """Go on from the checkpoint, if there is one, or else from the heads of a `donor` with another backbone.

    The `imitated` network's outputs are learned beside the labels. That goes on paying for so long that the backbone
    would forget what the gate and the outdoor classifier read, so it is then held near the pretrained one.
    """
    moving = {name: weight for name, weight in learner.trained.items() if weight.requires_grad}
    optimisers = _optimisers(moving, learner.precision)
    boldness = max(schedule.batch / _USUAL_BATCH, 1) ** 0.5 * (_AFTER_TRANSPLANT if donor else 1)
    reuses = 1 if learner.device.type == "cuda" else _REUSES
    views, losses = _Views(learner, imitated, sets, schedule.batch, reuses), []
    learner.standardise(views.retaken(0, _TYPICAL).pictures)
    if donor and not schedule.checkpoint.is_file():
        seeds = range(min(_TRANSPLANT_BATCHES, schedule.steps))
        transplant(donor, learner, (views.retaken(seed, schedule.batch).pictures for seed in seeds))
    for step in range(_restore(schedule.checkpoint, learner, optimisers), schedule.steps):
        encoded, truth, wanted = views.at(step)
        outputs = learner.predict(encoded)
        loss = cue_loss(outputs, truth) + (imitation_loss(outputs, wanted) if wanted else 0)
        if wanted and encoded.taps[-1].requires_grad:
            loss = loss + learner.drift(truth.pictures, encoded)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(moving.values(), 2.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * boldness * _pace((step + 0.5) / schedule.steps)
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach())
        if (done := step + 1) % _CHECKPOINT_STEPS == 0 or done == schedule.steps:
            with replacing(schedule.checkpoint) as temporary:
                states = [optimiser.state_dict() for optimiser in optimisers]
                torch.save({"step": done, "weights": learner.trained, "optimisers": states}, temporary)
            log(f"step {done} of {schedule.steps}: loss {torch.stack(losses).mean():.3f}")
            losses.clear()


def _optimisers(moving: Mapping[str, Tensor], precision: torch.dtype) -> list[Optimizer]:
    """Muon for the heads' inner layers, and AdamW for the rest. Each group holds its `peak` rate."""
    adapters = [name for name in moving if name.startswith("encoder")]
    heads = [name for name in moving if name not in adapters]
    inner = [name for name in heads if moving[name].ndim > 1 and not name.startswith(_OUTPUT_LAYERS)]
    rest, rate = [name for name in heads if name not in inner], _HEAD_RATE * (_CAREFUL if adapters else 1)

    def group(names: list[str], peak: float) -> dict[str, Any]:
        return {"params": [moving[name] for name in names], "peak": peak}

    adam = AdamW([group(rest, rate), group(adapters, _ADAPTER_RATE)], weight_decay=_WEIGHT_DECAY, fused=True)
    return [Muon(group(inner, rate), _WEIGHT_DECAY, precision), adam]


def _pace(progress: float) -> float:
    """The factor on the learning rates: up quickly, and then straight down to nothing."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))


def _restore(checkpoint: Path, learner: Learner, optimisers: Sequence[Optimizer]) -> int:
    """The number of steps that were done."""
    if not checkpoint.is_file():
        return 0
    saved = torch.load(checkpoint, map_location="cpu")
    with torch.no_grad():
        for name, weight in learner.trained.items():
            weight.copy_(saved["weights"][name])
    for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
        optimiser.load_state_dict(state)
    return int(saved["step"])


class _Views:
    """Batches of retaken examples after the backbone. A fresh one depends on the step's number alone."""

    def __init__(
        self, learner: Learner, imitated: Learner | None, sets: Sequence[ExampleSet], batch: int, reuses: int
    ) -> None:
        self._learner, self._imitated, self._batch, self._reuses = learner, imitated, batch, reuses
        device = learner.device
        self._load = lru_cache(_KEPT_ON_GPU if device.type == "cuda" else 0)(partial(loaded, device=device))
        self._files = [file for files, _ in sets for file in files]
        self._odds = np.array([weight for files, weight in sets for _ in files])
        intrinsics = np.array([np.load(file)["intrinsics"] for file in self._files])
        self._aspects = intrinsics[:, 1, 1] / intrinsics[:, 0, 0]
        batch_bytes = 2 * batch * np.mean(_PATCH_COUNTS) * learner.spec.width * len(learner.spec.tapped_blocks)
        kept = min(_REMEMBERED_BYTES / batch_bytes, _REMEMBERED_WHILE_ADAPTING if learner.rank else np.inf)
        self._replay: deque[_Step] = deque(maxlen=int(kept))

    def retaken(self, seed: int, count: int) -> Batch:
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        aspect, patch = rng.choice(_ASPECTS), self._learner.spec.patch
        odds = self._odds * np.minimum(self._aspects / aspect, aspect / self._aspects) ** 2  # so that little is cut off
        chosen = rng.choice(len(odds), count, p=odds / odds.sum())
        columns, rows = net.patch_grid(aspect, 1, int(rng.choice(_PATCH_COUNTS)))
        return retake(stacked([self._load(self._files[i]) for i in chosen]), (columns * patch, rows * patch))

    def at(self, step: int) -> _Step:
        if step % self._reuses and len(self._replay) >= _FIRST_FRESH:
            return self._replay[np.random.default_rng(step).integers(len(self._replay))]
        truth = self.retaken(step, self._batch)
        with torch.no_grad():
            wanted = self._imitated.predict(self._imitated.encode(truth.pictures)) if self._imitated else None
        encoded = self._learner.encode(truth.pictures)
        if self._reuses > 1:
            kept = encoded._replace(taps=[tap.detach() for tap in encoded.taps])
            self._replay.append(_Step(kept, truth._replace(pictures=truth.up), wanted))
        return _Step(encoded, truth, wanted)
