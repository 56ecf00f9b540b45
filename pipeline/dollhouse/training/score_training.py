"""Fitting the pieces' scores to how often such pieces are right."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from dollhouse.cues.cues import Cues
from dollhouse.evaluation.truth import UNLABELLED
from dollhouse.matching.judging import Judge
from dollhouse.matching.openings import sightings
from dollhouse.matching.piece_scores import Witnessed, witnessed
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import Models, finalists_for, viewpoints_for
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, GIVING_WAY, Surface
from dollhouse.scene.detection import CLASS_OF, areas, boxes_around, overlaps
from dollhouse.scene.furnished import Scene
from dollhouse.training.boxes import Label, boxes_of

_RIGHT = 0.5  # overlap of a piece's box with a true one of its class, or share of its pixels
_SMALLEST = 0.003  # share of the picture: sets leave many smaller pieces out
_CLASS_SCALE = 0.3  # a class's own term is shrunk as if it were this small, since each has few examples
_ONE_WORD = {"desk": "table", "nightstand": "table"}


class Verdict(NamedTuple):
    """Whether one piece of a matched room is right."""

    features: dict[str, float]
    right: bool


def verdicts(
    cues: Cues, labels: Sequence[Label], known: Collection[str], models: Models, surfaces: Array | None = None
) -> list[Verdict]:
    """For the pieces and openings that show, of the `known` classes. Tables, desks and nightstands count as one.

    With the photo's true `surfaces`, fitted pieces are judged too: they have no ends, so by their pixels.
    """
    judge = Judge(cues, models.catalog, models.ranker, {})
    finalists, _ = finalists_for(cues, viewpoints_for(cues, models, MatchSettings()), models, MatchSettings(), judge)
    buffers = judge(finalists[0]).comparison.buffers
    seen = witnessed(buffers, cues)
    found = [] if surfaces is None else _fitted_verdicts(buffers, seen, surfaces)
    overlap = overlaps(_in_photo(seen.boxes, cues), boxes_of(labels))
    words = np.array([_ONE_WORD.get(label.kind, label.kind) for label in labels], str)
    for number in np.argsort([-models.ranker.piece_score(features) for features in seen.features]):
        kind = CLASS_OF.get(buffers.scene.objects[number].category, "")
        if (word := _ONE_WORD.get(kind, kind)) in known and areas(seen.boxes[number]) > _SMALLEST:
            own = overlap[number] * (words == word)
            if right := bool(own.max(initial=0) >= _RIGHT):
                overlap[:, own.argmax()] = 0
            found.append(Verdict(seen.features[number], right))
    return found + _opening_verdicts(cues, buffers.scene, labels, known)


def _opening_verdicts(cues: Cues, scene: Scene, labels: Sequence[Label], known: Collection[str]) -> list[Verdict]:
    seen = sightings(scene, cues)
    layout = replace(scene.layout, openings=tuple(item.opening(1) for item in seen))
    faces = draw(replace(scene, layout=layout).without(GIVING_WAY), *FINE_GRID).instances
    boxes = boxes_around(faces - layout.ceiling_face - 1, len(seen))
    overlap, kinds = overlaps(_in_photo(boxes, cues), boxes_of(labels)), np.array([it.kind for it in labels], str)
    return [
        Verdict(item.features, bool((own * (kinds == item.kind)).max(initial=0) >= _RIGHT))
        for item, box, own in zip(seen, boxes, overlap, strict=True)
        if item.kind in known and areas(box) > _SMALLEST
    ]


def _in_photo(boxes: Array, cues: Cues) -> Array:
    """From shares of the content's sides to shares of the whole photo's."""
    return (boxes * np.tile(cues.content_size, 2) + np.tile(cues.content_origin, 2)) / (cues.photo_size * 2)


def _fitted_verdicts(buffers: Buffers, seen: Witnessed, surfaces: Array) -> list[Verdict]:
    true = cv2.resize(surfaces, buffers.size, interpolation=cv2.INTER_NEAREST_EXACT)
    known, found = true != UNLABELLED, []
    for number, features in enumerate(seen.features):
        if "fitted" in features and len(shown := true[known & (buffers.pieces == number)]):
            found.append(Verdict(features, bool(ARE_KIN[Surface.CABINET, shown].mean() >= _RIGHT)))
    return found


def fit_scores(found: Sequence[Verdict], previous: dict[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """New weights, and how well they fit. What was not judged, such as being hidden, keeps its weight."""
    right = np.array([verdict.right for verdict in found])
    if right.all() or not right.any():
        return previous, {}
    vectorizer = DictVectorizer(sparse=False)
    table = vectorizer.fit_transform([verdict.features for verdict in found])
    names = vectorizer.get_feature_names_out().tolist()
    scales = np.array([_CLASS_SCALE if name.startswith("is_") else 1 for name in names])
    model = LogisticRegression(fit_intercept=False, alpha=1 / 3, max_iter=1000).fit(table * scales, right)
    chances = model.predict_proba(table * scales)[:, 1]
    weights = dict(zip(names, (model.coef_[0] * scales).round(4).tolist(), strict=True))
    figures = {"pieces": len(found), "pieces_right": right.mean(), "brier_score": np.mean((chances - right) ** 2)}
    return previous | weights, {name: round(float(x), 3) for name, x in figures.items()}
