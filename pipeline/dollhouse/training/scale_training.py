"""Calibrating the scale's interval, on photos that the cue network has not seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from sklearn.feature_extraction import DictVectorizer

from dollhouse.cues.cues import Cues
from dollhouse.evaluation.size_measures import true_scale
from dollhouse.evaluation.truth import Truth
from dollhouse.matching.scale_doubt import ESTIMATED, STATED, scale_doubts
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import Models, match_cues
from dollhouse.scene.stated import is_possible

_COVERAGE = 0.9
_FEWEST = 19  # photos from which a quantile that high can be read
_PRIOR_PHOTOS = 15  # the guess that all doubts matter alike counts like so many


class Miss(NamedTuple):
    """How far off one room's scale is, in its logarithm."""

    doubts: dict[str, float]
    size: float


def misses(cues: Cues, truth: Truth, models: Models) -> Iterator[Miss]:
    """With nothing stated and, where the floor shows, with the camera's true height."""
    for height in [None, truth.camera_height] if is_possible("camera_height", truth.camera_height) else [None]:
        match = match_cues(cues, models, MatchSettings(camera_height=height))
        yield Miss(scale_doubts(match, cues), abs(np.log(true_scale(match.scene, truth))))


def fit_intervals(found: Sequence[Miss], previous: dict[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """Weights by which nine in ten intervals hold, by conformal prediction. Too few photos leave those that were."""
    weights, figures = dict(previous), {}
    for kind in (ESTIMATED, STATED):
        if len(alike := [miss for miss in found if kind in miss.doubts]) < _FEWEST:
            continue
        vectorizer, sizes = DictVectorizer(sparse=False), np.array([miss.size for miss in alike])
        table = vectorizer.fit_transform([miss.doubts for miss in alike])
        typical, stiffness = table.mean(axis=0).clip(1e-3), np.sqrt(_PRIOR_PHOTOS)
        even = np.full(len(typical), sizes.mean() / len(typical))
        expected = (
            nnls(np.r_[table / typical, stiffness * np.eye(len(even))], np.r_[sizes, stiffness * even])[0] / typical
        )
        level = min(_COVERAGE * (1 + 1 / len(alike)), 1)
        fitted = expected * np.quantile(sizes / (table @ expected).clip(1e-6), level)
        weights |= dict(zip(vectorizer.get_feature_names_out().tolist(), fitted.round(4).tolist(), strict=True))
        figures[f"{kind}_half_width"] = round(float((table @ fitted).mean()), 3)
    return weights, figures
