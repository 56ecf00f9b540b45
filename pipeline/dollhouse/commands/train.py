"""Training the models. Each function writes one file into `out`, for `DOLLHOUSE_MODELS` to name.

The later models learn from the scenes that `train cues` held out: on the others its cues are too good.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from dollhouse.commands.arguments import Folders, listed
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.weights import trained_backbone
from dollhouse.errors import UsageError
from dollhouse.evaluation.streets import read_streets
from dollhouse.evaluation.truth import Truth, read_truth
from dollhouse.io.files import write_file
from dollhouse.matching.buffer_features import BUFFER_FEATURES
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import PRESETS, MatchSettings
from dollhouse.merging.merger import MERGER_FILE
from dollhouse.merging.views import View
from dollhouse.outdoor.classifier import OUTDOOR_FILE
from dollhouse.photos.decoding import open_photo
from dollhouse.photos.sources import Sources
from dollhouse.pipeline import Models, match_photo
from dollhouse.scene.arrays import Array
from dollhouse.training import (
    gate_training,
    layout_training,
    merger_training,
    outdoor_training,
    ranker_training,
    scale_training,
    score_training,
)
from dollhouse.training.instances import LABELLED_CLASSES, derived_labels
from dollhouse.training.photo_sets import read_boxed, read_unlabelled
from dollhouse.viewpoint.gate import GATE_FILE
from dollhouse.viewpoint.seen_through import walled_up

Figures = dict[str, float]

_WELL_PARTED = set(LABELLED_CLASSES) - {"chair", "cabinet"}
"""The classes whose pieces are told apart by labels and depth alone."""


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
    photos = [
        boxes for item in _held_out(truth) if (boxes := layout_training.candidates(walled_up(read(item.photo)), item))
    ]
    if not photos:
        raise UsageError(f"No held-out photo in {truth} shows any floor, so no box can be derived. Add some that do.")
    summed = [photo.losses.sum(axis=-1) @ losses for photo in photos]
    weights, cost = layout_training.fit_layout(photos, summed, loss_limit, clutter)
    write_file(Path(out) / LAYOUT_FILE, json.dumps(weights, indent=1).encode() + b"\n")
    return cost | {"photos": len(photos), "training_pixel_error": layout_training.pixel_error(photos, weights)}


def train_ranker(truth: str | Path, out: str | Path, *, boxes: Folders = (), line_features: bool = False) -> Figures:
    """Train both tiers' feature weights on rooms that the present ones find, then the scores and the scale's interval.

    `line_features` adds the chamfer distances and the orientation map, which cost time and have not paid.
    """
    extra = BUFFER_FEATURES if line_features else {}
    read, models = _cue_reader(), Models.load()
    boxed = [photo for folder in listed(boxes) for photo in read_boxed(Path(folder)) if photo.held_out]
    measured = [(walled_up(read(item.photo)), item) for item in _held_out(truth)]
    photos = [ranker_training.gather(cues, item, models, extra) for cues, item in measured]
    ranker, figures = ranker_training.fit_ranker(photos, models.ranker, extra)

    models, found = replace(models, ranker=ranker), []
    for cues, item in measured:
        labels = derived_labels(item, np.empty((0, 4)))
        found += score_training.verdicts(cues, labels, _WELL_PARTED, models, item.surfaces)
    for photo in boxed:
        cues = walled_up(read(photo.path))
        found += score_training.verdicts(cues, photo.labels(*cues.photo_size), set(photo.known) - {"wardrobe"}, models)
    weights, fit = score_training.fit_scores(found, ranker.pieces)
    ranker = ranker.model_copy(update={"pieces": weights})
    models = replace(models, ranker=ranker)
    misses = [miss for cues, item in measured for miss in scale_training.misses(cues, item, models)]
    scale, widths = scale_training.fit_intervals(misses, ranker.scale)
    ranker = ranker.model_copy(update={"scale": scale})
    write_file(Path(out) / RANKER_FILE, ranker.model_dump_json(indent=1).encode() + b"\n")
    return figures | fit | widths


def train_merger(truth: Folders, out: str | Path) -> Figures:
    """Train the chance that two photos are of one room, on labelled folders in which several photos share a scene."""
    models, found = Models.load(), list[merger_training.Example]()
    for folder in listed(truth):
        truths, views = read_truth(Path(folder)), []
        for photo in (open_photo(item.photo) for item in truths):
            cues = models.extractor.extract(photo, PRESETS["default"].patches)
            views.append(View.of(match_photo(cues, models, MatchSettings(reject=False)).scene, cues, photo.pixels))
        found += merger_training.examples(views, truths)
    if len({example.right for example in found}) < 2:
        raise UsageError(
            "Too few photos share a `scene` in index.json. Add some: `dollhouse synthesize --homes` renders them."
        )
    merger, figures = merger_training.fit_merger(found)
    write_file(Path(out) / MERGER_FILE, merger.file_content())
    return figures


def train_gate(
    truth: str | Path, outdoors: Iterable[str | Path], out: str | Path, *, rooms: Folders = (), count: int = 120
) -> Figures:
    """Train the rejection of what is not a room, on pictures made from photos of rooms and from outdoor photos."""
    measured = [item.photo for item in read_truth(Path(truth))]
    plain = [photo.path for folder in listed(rooms) for photo in read_unlabelled(Path(folder))]
    streets = [Path(entry.path) for entry in Sources(outdoors).entries()]
    examples, kinds = gate_training.make_examples(measured + plain, streets, count, _cue_reader())
    gate, figures = gate_training.fit_gate(examples, kinds, trained_backbone().width)
    write_file(Path(out) / GATE_FILE, save(vars(gate)))
    return figures


def train_outdoor(truth: str | Path | Iterable[str | Path], out: str | Path) -> Figures:
    """Train the outdoor probe and trees on folders of labelled street photos."""
    streets = [street for folder in listed(truth) for street in read_streets(Path(folder))]
    examples = list(outdoor_training.varied_examples(streets, CueExtractor("auto")))
    classifier = outdoor_training.fit_classifier(examples)
    write_file(Path(out) / OUTDOOR_FILE, classifier.file_content())
    return {"photos": len(streets), "examples": len(examples)}


def _held_out(folder: str | Path) -> list[Truth]:
    if truths := [item for item in read_truth(Path(folder)) if item.held_out]:
        return truths
    raise UsageError(f"{folder} has too few scenes: none of them is held out. Add more.")


def _cue_reader() -> Callable[[Path | Array], Cues]:
    return partial(CueExtractor("auto").extract, patches=PRESETS["default"].patches)
