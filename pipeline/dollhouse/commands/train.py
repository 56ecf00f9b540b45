"""Training the models. Each function writes one file into `out`, for `DOLLHOUSE_MODELS` to name.

The later models learn from the scenes that `train_cues` held out: on the others its cues are too good.
"""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from dollhouse.commands.arguments import listed
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.weights import BACKBONE_KEY, CUES_FILE, trained_backbone
from dollhouse.errors import UsageError, missing_extra
from dollhouse.evaluation.streets import read_streets
from dollhouse.evaluation.truth import Truth, read_truth
from dollhouse.io.files import replacing
from dollhouse.matching.buffer_features import BUFFER_FEATURES
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import PRESETS
from dollhouse.outdoor.classifier import OUTDOOR_FILE
from dollhouse.photos.sources import Sources
from dollhouse.pipeline import Models
from dollhouse.scene.arrays import Array
from dollhouse.training import gate_training, layout_training, outdoor_training, ranker_training
from dollhouse.viewpoint.gate import GATE_FILE

Figures = dict[str, float]


def train_cues(
    truth: str | Path,
    out: str | Path,
    *,
    steps: int = 4500,
    batch: int = 8,
    renders: int = 900,
    rank: int = 0,
    log: Callable[[str], None] = lambda line: None,
) -> Figures:
    """Train the cue network's head, and adapters of that rank; return its errors on the held-out scenes."""
    try:
        from dollhouse.training.cue_training import fit_cues
    except ModuleNotFoundError as error:
        raise missing_extra("Training the cue network", "torch") from error
    spec, truths = trained_backbone(), read_truth(Path(truth))
    weights, errors = fit_cues(spec, truths, steps=steps, batch=batch, renders=renders, rank=rank, log=log)
    _write(Path(out) / CUES_FILE, save(weights, {BACKBONE_KEY: spec.name}))
    return errors


def train_layout(
    truth: str | Path,
    out: str | Path,
    *,
    losses: tuple[float, float, float] = (0, 1, 1),
    loss_limit: float = np.inf,
    clutter: bool = True,
) -> Figures:
    """Train the ranking of room boxes, with those weights on K's presence, centroid and overlap losses."""
    read = _cue_reader()
    photos = [boxes for item in _held_out(truth) if (boxes := layout_training.candidates(read(item.photo), item))]
    if not photos:
        raise UsageError(f"No held-out photo in {truth} shows any floor, so no box can be derived. Add some that do.")
    summed = [photo.losses.sum(axis=-1) @ losses for photo in photos]
    weights, cost = layout_training.fit_layout(photos, summed, loss_limit, clutter)
    _write(Path(out) / LAYOUT_FILE, json.dumps(weights, indent=1).encode() + b"\n")
    return cost | {"photos": len(photos), "training_pixel_error": layout_training.pixel_error(photos, weights)}


def train_ranker(truth: str | Path, out: str | Path, *, line_features: bool = False) -> Figures:
    """Train both tiers' feature weights and the confidence, on rooms that the present weights find.

    `line_features` adds the chamfer distances and the orientation map, which cost time and have not paid.
    """
    extra = BUFFER_FEATURES if line_features else {}
    read, models = _cue_reader(), Models.load()
    photos = [ranker_training.gather(read(item.photo), item, models, extra) for item in _held_out(truth)]
    ranker, figures = ranker_training.fit_ranker(photos, models.ranker, extra)
    _write(Path(out) / RANKER_FILE, ranker.model_dump_json(indent=1).encode() + b"\n")
    return figures


def train_gate(truth: str | Path, outdoors: Iterable[str | Path], out: str | Path, *, count: int = 120) -> Figures:
    """Train the rejection of what is not a room, on pictures made from the labelled rooms and from outdoor photos."""
    rooms = [item.photo for item in read_truth(Path(truth))]
    streets = [Path(entry.path) for entry in Sources(outdoors).entries()]
    examples, kinds = gate_training.make_examples(rooms, streets, count, _cue_reader())
    gate, figures = gate_training.fit_gate(examples, kinds, trained_backbone().width)
    _write(Path(out) / GATE_FILE, save(vars(gate)))
    return figures


def train_outdoor(truth: str | Path | Iterable[str | Path], out: str | Path) -> Figures:
    """Train the outdoor probe and trees on folders of labelled street photos."""
    streets = [street for folder in listed(truth) for street in read_streets(Path(folder))]
    examples = list(outdoor_training.varied_examples(streets, CueExtractor("auto")))
    classifier = outdoor_training.fit_classifier(examples)
    _write(Path(out) / OUTDOOR_FILE, classifier.file_content())
    return {"photos": len(streets), "examples": len(examples)}


def _held_out(folder: str | Path) -> list[Truth]:
    if truths := [item for item in read_truth(Path(folder)) if item.held_out]:
        return truths
    raise UsageError(f"{folder} has too few scenes: none of them is held out. Add more.")


def _cue_reader() -> Callable[[Path | Array], Cues]:
    return partial(CueExtractor("auto").extract, patches=PRESETS["default"].patches)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
