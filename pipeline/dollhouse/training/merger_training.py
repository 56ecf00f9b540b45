"""Fitting the chance that a proposed pose of two photos is right."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from dollhouse.evaluation.pairs import Motion, true_motion
from dollhouse.evaluation.truth import Truth
from dollhouse.merging.linking import Proposal, looks_alike, proposals
from dollhouse.merging.merger import Merger
from dollhouse.merging.proposing import by_features
from dollhouse.merging.views import View
from dollhouse.scene.arrays import Array
from dollhouse.scene.odds import expit

_STRANGERS = 4  # photos of other rooms that each photo is paired with: those that look most like it
_HOME = 8  # among so many before and after it in the index, which stand in for the rest of its home
_DEGREES, _METRES, _PER_METRE = 15, 0.45, 0.15  # within which a pose is right; the last grows with the baseline
_CAST = (10, 5, 9)  # standard deviations in CIELAB
_DARKEST = (0, -np.inf, -np.inf)
_NETWORKS, _HIDDEN, _DECAY, _STEPS = 6, 16, 12.0, 80  # chosen by cross-validation


class Example(NamedTuple):
    """One proposal's features, and whether it is right."""

    features: dict[str, float]
    right: bool


def examples(views: Sequence[View], truths: Sequence[Truth]) -> Iterator[Example]:
    """From photos of one room whose true motion is known, and from photos of different rooms.

    A pose that is nearly right teaches nothing, and is left out.
    """
    scenes, numbers = np.array([truth.scene for truth in truths]), np.arange(len(views))
    rng = np.random.default_rng(0)
    same = scenes[:, None] == scenes
    likeness = np.where(same | (np.abs(numbers[:, None] - numbers) > _HOME), -np.inf, looks_alike(views))
    nearest = np.argsort(-likeness, axis=1)[:, :_STRANGERS]
    for a, b in sorted({(min(a, b), max(a, b)) for a, others in enumerate(nearest) for b in others if not same[a, b]}):
        for found in proposals(views[a], views[b]) + _in_other_light(views[a], views[b], rng):
            yield Example(found.features, False)
    for a, b in itertools.combinations(range(len(views)), 2):
        if same[a, b] and (true := true_motion(truths[a], truths[b])):
            metres = _METRES + _PER_METRE * float(np.linalg.norm(true.translation))
            for found in proposals(views[a], views[b]) + _in_other_light(views[a], views[b], rng):
                ours = Motion.between(views[a].scene.camera, found.pose.camera(views[b].scene.camera))
                if (right := ours.is_near(true, _DEGREES, metres)) or not ours.is_near(true, 2 * _DEGREES, 2 * metres):
                    yield Example(found.features, right)


def _in_other_light(first: View, second: View, rng: np.random.Generator) -> list[Proposal]:
    """With another white balance and exposure, for photos whose features must then outweigh their colours."""
    if second.colors is None or not by_features(first, second, first.keypoints.matches(second.keypoints)):
        return []
    cast = rng.normal(0, _CAST).astype(np.float32)
    return proposals(first, replace(second, colors=np.maximum(second.colors + cast, _DARKEST)))[:1]


def fit_merger(found: Sequence[Example]) -> tuple[Merger, dict[str, float]]:
    """And how well it fits."""
    vectorizer, right = DictVectorizer(sparse=False), np.array([example.right for example in found])
    table = vectorizer.fit_transform([example.features for example in found])
    scaler = StandardScaler().fit(table)
    networks = [_network(scaler.transform(table), right, seed) for seed in range(_NETWORKS)]
    # The mean of several networks' logits is one network with all their hidden units.
    first = np.hstack([it.coefs_[0] for it in networks]) / scaler.scale_[:, None]
    last = np.r_[*(it.coefs_[1].ravel() for it in networks), sum(it.intercepts_[1] for it in networks)]
    merger = Merger(
        dict(zip(vectorizer.get_feature_names_out().tolist(), first, strict=True)),
        np.hstack([it.intercepts_[0] for it in networks]) - scaler.mean_ @ first,
        last / _NETWORKS,
    )
    misses = expit(np.array([merger.logit(example.features) for example in found])) - right
    figures = {"proposals": len(found), "proposals_right": right.mean(), "brier_score": np.mean(misses**2)}
    return merger, {name: round(float(value), 3) for name, value in figures.items()}


def _network(table: Array, right: Array, seed: int) -> MLPClassifier:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is stopped early on purpose
        return MLPClassifier((_HIDDEN,), alpha=_DECAY, solver="lbfgs", max_iter=_STEPS, random_state=seed).fit(
            table, right
        )
