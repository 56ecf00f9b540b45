"""Fitting the pieces' scores to how often such pieces are right."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from dollhouse.cues.cues import Cues
from dollhouse.matching.judging import Judge
from dollhouse.matching.piece_scores import witnessed
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import Models, finalists_for
from dollhouse.scene.detection import CLASS_OF, areas, overlaps
from dollhouse.training.boxes import Label, boxes_of

_RIGHT = 0.5  # overlap of a piece's box with a true one of its class
_SMALLEST = 0.003  # share of the picture: sets leave many smaller pieces out
_CLASS_SCALE = 0.3  # a class's own term is shrunk as if it were this small, since each has few examples
_ONE_WORD = {"desk": "table", "nightstand": "table"}


class Verdict(NamedTuple):
    """Whether one piece of a matched room is right."""

    features: dict[str, float]
    right: bool


def verdicts(cues: Cues, labels: Sequence[Label], known: Collection[str], models: Models) -> list[Verdict]:
    """For the pieces that show, of the `known` classes. Tables, desks and nightstands count as one."""
    judge = Judge(cues, models.catalog, models.ranker, {})
    buffers = judge(finalists_for(cues, models, MatchSettings(), judge)[0][0]).comparison.buffers
    seen, found = witnessed(buffers, cues), []
    origin, size = np.tile(cues.content_origin, 2), np.tile(cues.content_size, 2)
    overlap = overlaps((seen.boxes * size + origin) / (cues.photo_size * 2), boxes_of(labels))
    words = np.array([_ONE_WORD.get(label.kind, label.kind) for label in labels], str)
    for number in np.argsort([-models.ranker.piece_score(features) for features in seen.features]):
        kind = CLASS_OF.get(buffers.scene.objects[number].category, "")
        if (word := _ONE_WORD.get(kind, kind)) in known and areas(seen.boxes[number]) > _SMALLEST:
            own = overlap[number] * (words == word)
            if right := bool(own.max(initial=0) >= _RIGHT):
                overlap[:, own.argmax()] = 0
            found.append(Verdict(seen.features[number], right))
    return found


def fit_scores(found: Sequence[Verdict], previous: dict[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """New weights, and how well they fit. Hidden pieces cannot be judged, and keep their weight."""
    right = np.array([verdict.right for verdict in found])
    if right.all() or not right.any():
        return previous, {}
    vectorizer = DictVectorizer(sparse=False)
    table = vectorizer.fit_transform([verdict.features for verdict in found])
    names = vectorizer.get_feature_names_out().tolist()
    scales = np.array([_CLASS_SCALE if name.startswith("is_") else 1 for name in names])
    model = LogisticRegression(fit_intercept=False, C=3, max_iter=1000).fit(table * scales, right)
    chances = model.predict_proba(table * scales)[:, 1]
    weights = dict(zip(names, (model.coef_[0] * scales).round(4).tolist(), strict=True))
    figures = {"pieces": len(found), "pieces_right": right.mean(), "brier_score": np.mean((chances - right) ** 2)}
    return {"hidden": previous.get("hidden", 0.0)} | weights, {name: round(float(x), 3) for name, x in figures.items()}
