"""Completing a photo's boxes with the teachers' guesses. What they add is model-labelled."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from dollhouse.evaluation.truth import Truth
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import FITTED_ROOMS
from dollhouse.scene.detection import CLASSES, areas, overlaps, shared_areas, unsuppressed
from dollhouse.training.box_teachers import DETR_CLASSES
from dollhouse.training.boxes import Label, boxes_of
from dollhouse.training.guesses import Guesses, Teachers
from dollhouse.training.instances import LABELLED_CLASSES, derived_labels, inside, label_ids

_SAME_PIECE = 0.55  # overlap of two boxes
_PART = 0.85  # share of a box that lies inside a better one of its class

_ONLY_IN: dict[str, tuple[str, ...]] = dict.fromkeys(("toilet", "bathtub", "vanity", "shower"), ("bathroom",))
_ONLY_IN |= dict.fromkeys(("stove", "dishwasher", "microwave"), ("kitchen", "dining_room", "other"))
_ONLY_IN |= dict.fromkeys(("bed", "nightstand", "crib"), ("bedroom", "living_room", "other"))
_FREE_STANDING = ("cabinet", "dresser", "wardrobe", "tv_stand")

# Sets that have one word for several of our classes.
_FINER = {
    "table": ("desk", "nightstand"),
    "cabinet": ("wardrobe", "tv_stand", "vanity"),
    "wardrobe": ("cabinet", "shelf", "dresser", "tv_stand"),
}
_OVERRULING = {"table": 1.4, "cabinet": 1.4, "wardrobe": 0.7}  # what a finer class's score must be, over the word's
_AT_HOME = 3.0  # factor on that score in the class's own type of room
_SHELL_IDS = (1, 2, 22)  # NYU's wall, floor and ceiling
_VAGUE = {15: ("shelf",), 39: ("cabinet", "dresser", "wardrobe", "tv_stand", "bench", "ottoman", "stove")}
"""NYU-40 ids that may be any of those classes."""


def for_measured(truth: Truth, teachers: Teachers) -> list[Label]:
    """For a photo with class labels and depth."""
    broad, expert, ids = teachers.broad(truth.photo), teachers.expert(truth.photo), label_ids(truth)
    chairs = boxes_of(label for label in _picked(expert, ["chair"], nested=True) if label.sure)
    given = [
        label._replace(kind=_finer(label, broad, truth.room_type)) if label.kind == "cabinet" else label
        for label in derived_labels(truth, chairs)
    ]
    added = [
        label
        for label in _guessed(broad, expert, set(CLASSES) - set(LABELLED_CLASSES), truth.room_type)
        if label.kind == "passage" or _share_of(ids, _SHELL_IDS, label.box) < 0.7
    ]
    vague = [
        label._replace(sure=False)
        for number, kinds in _VAGUE.items()
        for label in _picked(broad, kinds)
        if _share_of(ids, (number,), label.box) > 0.2
    ]
    return _outside_fitted_rooms(given + _new(added, given), truth.room_type) + vague


def for_boxed(
    photo: Path, given: list[Label], known: Collection[str], room_type: str, teachers: Teachers
) -> list[Label]:
    """For a photo whose set labels the `known` classes."""
    broad, covered = teachers.broad(photo), set(known)
    umbrellas = [word for word in known if covered.isdisjoint(_FINER.get(word, known))]
    given = [
        label._replace(kind=_finer(label, broad, room_type)) if label.kind in umbrellas else label for label in given
    ]
    covered |= set(_FINER["table"] if "table" in umbrellas else ())
    added = _guessed(broad, None, set(CLASSES) - covered, room_type)
    overlooked = [label._replace(sure=False) for label in _picked(broad, covered) if label.sure]
    return _outside_fitted_rooms(given + _new(added + overlooked, given), room_type)


def for_unlabelled(photo: Path, room_type: str, teachers: Teachers) -> list[Label]:
    labels = _guessed(teachers.broad(photo), teachers.expert(photo), CLASSES, room_type)
    return _outside_fitted_rooms(labels, room_type)


def _guessed(broad: Guesses, expert: Guesses | None, kinds: Collection[str], room_type: str) -> list[Label]:
    """The expert's for the classes that it knows, with the broad ones as doubtful; and the broad ones for the rest."""
    kinds = [kind for kind in CLASSES if kind in kinds and room_type in _ONLY_IN.get(kind, (room_type,))]
    labels = _picked(broad, kinds)
    if expert is None:
        return labels
    better = _picked(expert, [kind for kind in kinds if kind in DETR_CLASSES])
    rest = [label._replace(sure=label.sure and label.kind not in DETR_CLASSES) for label in labels]
    return better + _new(rest, better)


def _picked(guesses: Guesses, kinds: Collection[str], nested: bool = False) -> list[Label]:
    """A teacher's best box for each piece of those classes. Unless `nested`, a box inside another is a part of it."""
    best, scores = guesses.scores.argmax(axis=1), guesses.scores.max(axis=1)
    wanted = (
        np.isin(best, [CLASSES.index(kind) for kind in kinds])
        & (scores > guesses.limits[0])
        & (areas(guesses.boxes) > 0)
    )
    order = np.flatnonzero(wanted)[np.argsort(-scores[wanted])]
    boxes, alike = guesses.boxes[order], best[order, None] == best[order]
    smaller = np.minimum(areas(boxes)[:, None], areas(boxes))
    parts = alike & (shared_areas(boxes, boxes) > _PART * smaller) & (not nested)
    kept = order[unsuppressed((overlaps(boxes, boxes) > _SAME_PIECE) | parts)]
    return [Label(CLASSES[best[i]], guesses.boxes[i], sure=bool(scores[i] > guesses.limits[1])) for i in kept]


def _new(labels: list[Label], given: list[Label]) -> list[Label]:
    """Those that are not another name for a sure one of the given."""
    same = overlaps(boxes_of(labels), boxes_of(label for label in given if label.sure)) > _SAME_PIECE
    return [label for label, repeats in zip(labels, same, strict=True) if not repeats.any()]


def _finer(label: Label, broad: Guesses, room_type: str) -> str:
    scores = broad.scores[overlaps(label.box[None], broad.boxes)[0] > _SAME_PIECE].max(axis=0, initial=0)
    options = {label.kind: _OVERRULING[label.kind] * max(scores[CLASSES.index(label.kind)], broad.limits[0])}
    for kind in _FINER[label.kind]:
        at_home = room_type == _ONLY_IN.get(kind, ("",))[0]
        if at_home or kind not in _ONLY_IN:
            options[kind] = scores[CLASSES.index(kind)] * (_AT_HOME if at_home else 1)
    return max(options, key=options.__getitem__)


def _share_of(ids: Array, wanted: Collection[int], box: Array) -> float:
    within = inside(box, ids.shape)
    return np.isin(ids[within], list(wanted)).sum() / max(within.sum(), 1)


def _outside_fitted_rooms(labels: list[Label], room_type: str) -> list[Label]:
    """A kitchen's or a bathroom's cupboards are fitted ones, which are not detected."""
    return [label for label in labels if not (room_type in FITTED_ROOMS and label.kind in _FREE_STANDING)]
