"""Fitting the chance that a proposed pose of two photos is right."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from dollhouse.evaluation.pairs import Motion, true_motion
from dollhouse.evaluation.truth import Truth
from dollhouse.merging.linking import looks_alike, proposals
from dollhouse.merging.views import View

_STRANGERS = 3  # photos of other rooms that each photo is paired with: those that look most like it
_HOME = 8  # among so many before and after it in the index, which stand in for the rest of its home
_DEGREES, _METRES, _PER_METRE = 15, 0.45, 0.15  # within which a pose is right; the last grows with the baseline


class Example(NamedTuple):
    """One proposal's features, and whether it is right."""

    features: dict[str, float]
    right: bool


def examples(views: Sequence[View], truths: Sequence[Truth]) -> Iterator[Example]:
    """From photos of one room whose true motion is known, and from photos of different rooms."""
    scenes, numbers = np.array([truth.scene for truth in truths]), np.arange(len(views))
    same = scenes[:, None] == scenes
    likeness = np.where(same | (np.abs(numbers[:, None] - numbers) > _HOME), -np.inf, looks_alike(views))
    nearest = np.argsort(-likeness, axis=1)[:, :_STRANGERS]
    for a, b in sorted({(min(a, b), max(a, b)) for a, others in enumerate(nearest) for b in others if not same[a, b]}):
        yield from (Example(found.features, False) for found in proposals(views[a], views[b]))
    for a, b in itertools.combinations(range(len(views)), 2):
        if same[a, b] and (true := true_motion(truths[a], truths[b])):
            metres = _METRES + _PER_METRE * float(np.linalg.norm(true.translation))
            for found in proposals(views[a], views[b]):
                ours = Motion.between(views[a].scene.camera, found.pose.camera(views[b].scene.camera))
                yield Example(found.features, ours.is_near(true, _DEGREES, metres))


def fit_merger(found: Sequence[Example]) -> tuple[dict[str, float], dict[str, float]]:
    """The weights, and how well they fit."""
    vectorizer, right = DictVectorizer(sparse=False), np.array([example.right for example in found])
    table = vectorizer.fit_transform([example.features for example in found])
    names = vectorizer.get_feature_names_out().tolist()
    spreads = np.where(table.std(axis=0) > 0, table.std(axis=0), 0.1)
    model = LogisticRegression(fit_intercept=False, alpha=1.0, max_iter=2000).fit(table / spreads, right)
    misses = model.predict_proba(table / spreads)[:, 1] - right
    figures = {"proposals": len(found), "proposals_right": right.mean(), "brier_score": np.mean(misses**2)}
    weights = dict(zip(names, (model.coef_[0] / spreads).round(4).tolist(), strict=True))
    return weights, {name: round(float(value), 3) for name, value in figures.items()}
