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
from dollhouse.scene.categories import Surface
from dollhouse.scene.stated import is_possible

_LEVEL = 0.03  # metres
_COVERAGE = 0.9
_FEWEST = 19  # photos from which a quantile that high can be read
_COMMON = 0.6  # the share of the error that is first guessed to be the same for all photos
_PRIOR_PHOTOS = 40  # that guess counts like so many


class Miss(NamedTuple):
    """How far off one room's scale is, in its logarithm."""

    doubts: dict[str, float]
    size: float
    scene: str


def misses(cues: Cues, truth: Truth, models: Models) -> Iterator[Miss]:
    """With nothing stated, by the depths; and, where the floor shows, with the camera's true height.

    That height leaves the lens's error, which stretches only one of three directions. It then counts by a third.
    """
    match = match_cues(cues, models, MatchSettings())
    yield Miss(scale_doubts(match, cues), abs(np.log(true_scale(match.scene, truth))), truth.scene)
    if is_possible("camera_height", truth.camera_height) and _has_a_level_floor(truth):
        match = match_cues(cues, models, MatchSettings(camera_height=truth.camera_height))
        lens = np.log(match.scene.camera.focal_px / truth.intrinsics[0, 0])
        if STATED in (doubts := scale_doubts(match, cues)):
            yield Miss(doubts, abs(np.log(true_scale(match.scene, truth)) + lens * 2 / 3), truth.scene)


def _has_a_level_floor(truth: Truth) -> bool:
    """If not, its measured camera height is no better than ours."""
    floor = truth.points[(truth.surfaces == Surface.FLOOR) & np.isfinite(truth.depth)]
    return bool(np.std(floor @ truth.rotation[:, 2]) < _LEVEL)


def fit_intervals(found: Sequence[Miss], previous: dict[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """Weights by which nine in ten intervals hold, by conformal prediction. Too few photos leave those that were."""
    weights, figures = dict(previous), {}
    for kind in (ESTIMATED, STATED):
        if len(alike := [miss for miss in found if kind in miss.doubts]) < _FEWEST:
            continue
        vectorizer, sizes = DictVectorizer(sparse=False), np.array([miss.size for miss in alike])
        table = vectorizer.fit_transform([miss.doubts for miss in alike])
        typical, stiffness = table.mean(axis=0).clip(1e-3), np.sqrt(_PRIOR_PHOTOS)
        names = vectorizer.get_feature_names_out().tolist()
        even = sizes.mean() * np.where(np.equal(names, kind), _COMMON, (1 - _COMMON) / (len(names) - 1))
        expected = (
            nnls(np.r_[table / typical, stiffness * np.eye(len(even))], np.r_[sizes, stiffness * even])[0] / typical
        )
        level = min(_COVERAGE * (1 + 1 / len({miss.scene for miss in alike})), 1)  # photos of one room err together
        fitted = expected * np.quantile(sizes / (table @ expected).clip(1e-6), level)
        weights |= dict(zip(names, fitted.round(4).tolist(), strict=True))
        figures[f"{kind}_half_width"] = round(float((table @ fitted).mean()), 3)
    return weights, figures
