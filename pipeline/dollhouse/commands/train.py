"""Training the models. Each function writes one file into `out`, for `DOLLHOUSE_MODELS` to name.

The later models learn from the scenes that `train_cues` held out: on the others its cues are too good.
"""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from dollhouse.batch.engines import client_engine
from dollhouse.batch.job import Job
from dollhouse.commands.arguments import listed
from dollhouse.cues.cues import Cues
from dollhouse.cues.devices import open_network
from dollhouse.cues.extraction import cues_of
from dollhouse.cues.weights import CUES_FILE
from dollhouse.errors import UsageError, missing_extra
from dollhouse.files import replacing
from dollhouse.learning import gate_training, layout_training, outdoor_training, ranker_training
from dollhouse.learning.streets import read_streets
from dollhouse.learning.truth import Truth, read_truth
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import PRESETS
from dollhouse.outdoor.classifier import OUTDOOR_FILE
from dollhouse.photos.sources import Sources
from dollhouse.scene.arrays import Array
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
        from dollhouse.learning.cue_training import fit_cues
    except ModuleNotFoundError as error:
        raise missing_extra("Training the cue network", "torch") from error
    weights, errors = fit_cues(read_truth(Path(truth)), steps=steps, batch=batch, renders=renders, rank=rank, log=log)
    _write(Path(out) / CUES_FILE, save(weights))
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


def train_ranker(truth: str | Path, out: str | Path) -> Figures:
    """Train both tiers' feature weights and the confidence, on rooms that the present weights find."""
    read, models = _cue_reader(), client_engine(Job("", renderer="cpu")).models
    photos = [ranker_training.gather(read(item.photo), item, models) for item in _held_out(truth)]
    ranker, figures = ranker_training.fit_ranker(photos, models.ranker)
    _write(Path(out) / RANKER_FILE, ranker.model_dump_json(indent=1).encode() + b"\n")
    return figures


def train_gate(truth: str | Path, outdoors: Iterable[str | Path], out: str | Path, *, count: int = 120) -> Figures:
    """Train the rejection of what is not a room, on pictures made from the labelled rooms and from outdoor photos."""
    rooms = [item.photo for item in read_truth(Path(truth))]
    streets = [Path(entry.path) for entry in Sources(outdoors).entries()]
    gate, figures = gate_training.fit_gate(*gate_training.make_examples(rooms, streets, count, _cue_reader()))
    _write(Path(out) / GATE_FILE, save(vars(gate)))
    return figures


def train_outdoor(truth: str | Path | Iterable[str | Path], out: str | Path) -> Figures:
    """Train the outdoor probe and trees on folders of labelled street photos."""
    streets = [street for folder in listed(truth) for street in read_streets(Path(folder))]
    examples = list(outdoor_training.varied_examples(streets, open_network("auto")))
    classifier = outdoor_training.fit_classifier(examples)
    _write(Path(out) / OUTDOOR_FILE, save({"probe": classifier.probe.astype(np.float16), **vars(classifier.trees)}))
    return {"photos": len(streets), "examples": len(examples), "trees": len(classifier.trees.roots)}


def _held_out(folder: str | Path) -> list[Truth]:
    if truths := [item for item in read_truth(Path(folder)) if item.held_out]:
        return truths
    raise UsageError(f"{folder} has too few scenes: none of them is held out. Add more.")


def _cue_reader() -> Callable[[Path | Array], Cues]:
    return partial(cues_of, network=open_network("auto"), patches=PRESETS["default"].patches)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
