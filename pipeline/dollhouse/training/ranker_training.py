"""The support vector ranker (S 2.3 and 3.2)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from dollhouse.cues.cues import Cues
from dollhouse.evaluation.measures import surface_figures
from dollhouse.evaluation.truth import Truth
from dollhouse.matching.buffer_features import Feature
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.finishing import publish
from dollhouse.matching.judging import Judge
from dollhouse.matching.ranker import Ranker
from dollhouse.matching.settings import PRESETS, Effort, MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.pipeline import Models, viewpoints_for
from dollhouse.render.cpu import score_pieces
from dollhouse.render.evidence import resampled, weigh
from dollhouse.render.planes import COARSE_GRID, FINE_GRID
from dollhouse.render.records import pack_views
from dollhouse.scene.arrays import Array

_SEARCHED, _REFINED = 10, 12  # candidates per photo, straight from the search and refined under jumbled weights
_UNJUMBLED, _JUMBLE = 2, 0.9  # of those refined, so many keep the weights; the others' vary by this in the logarithm
_QUICK = Effort(contenders=(1, 1), finalists=1, steps=64)
_QUALITY = {
    "matched_normal": 0.35,
    "normal_score": 0.3,
    "class_accuracy": 0.6,
    "surface_accuracy": 0.5,
    "depth_abs_rel": -1.2,
}
"""The ground-truth score: S's normal scores, with the classes and the depth that our truth also has."""
_NEGLIGIBLE = 0.01  # of the mean weight, as in S
_L1_SOFTNESS, _L2_SOFTNESS = 0.3, 0.03


class Candidates(NamedTuple):
    """One photo's candidates, the empty room last."""

    coarse: Array  # (N, table features)
    fine: Array  # (N, table and buffer features)
    quality: Array  # (N,) agreement with the truth


def gather(cues: Cues, truth: Truth, models: Models, buffer_features: Mapping[str, Feature]) -> Candidates:
    """Features and true quality of rooms that matching finds. Jumbled weights show where each feature misleads."""
    rng, catalog = np.random.default_rng(cues.seed), models.catalog
    viewpoints = viewpoints_for(cues, models, MatchSettings())
    scored = models.search.score_pairs(
        weigh(cues, TABLE_FEATURES, models.ranker.coarse), viewpoints, PRESETS["default"].budget
    )
    rooms = models.search.leaders(scored, viewpoints, _SEARCHED)
    for number in range(_REFINED):
        spread = _JUMBLE if number >= _UNJUMBLED else 0.0
        jumbled = {name: (models.ranker.fine.get(name, 0) + 0.05) * rng.lognormal(0, spread) for name in TABLE_FEATURES}
        evidence = weigh(cues, TABLE_FEATURES, jumbled)
        rooms += models.refiner.refine([rooms[number % 5]], cues, evidence, resampled(evidence, FINE_GRID), _QUICK)
    rooms.append(Candidate.empty(viewpoints[0]))

    units = [weigh(cues, TABLE_FEATURES, {name: 1.0}) for name in TABLE_FEATURES]
    fine_units = [resampled(unit, FINE_GRID) for unit in units]
    judge, rows = Judge(cues, catalog, models.ranker, {}), []
    for room in rooms:
        comparison = judge(room).comparison
        view, fine_view = (pack_views([room.viewpoint], *grid)[0] for grid in (COARSE_GRID, FINE_GRID))
        fine = [score_pieces(catalog.triangles, room.pieces, fine_view, unit) for unit in fine_units]
        figures = surface_figures(publish(comparison.buffers, cues, [None] * len(room.pieces)), truth, stride=2)
        rows.append(
            (
                [score_pieces(catalog.proxies, room.pieces, view, unit) for unit in units],
                fine + [feature(comparison) for feature in buffer_features.values()],
                _quality(figures),
            )
        )
    return Candidates(*map(np.array, zip(*rows, strict=True)))


def _quality(figures: dict[str, float]) -> float:
    return sum(weight * figures.get(name, 0) for name, weight in _QUALITY.items())


def fit_weights(features: Sequence[Array], qualities: Sequence[Array], names: Sequence[str]) -> dict[str, float]:
    """Select features with an L1 penalty, then weigh them with an L2 one (S equations 3.1 and 2.8).

    A pair's hinge max(0, d - w.x) equals d max(0, 1 - w.x / d), so margins become a scaling and a sample weight. Each
    feature is an agreement, so one that comes out negative only mimics another, and is left out: refinement would
    exploit it.
    """
    gaps = np.concatenate([(rows[:, None] - rows).reshape(-1, len(names)) for rows in features])
    margins = np.concatenate([(quality[:, None] - quality).ravel() for quality in qualities])
    gaps, margins = gaps[margins > 0.01], margins[margins > 0.01]
    spread, sides = gaps.std(axis=0).clip(1e-9) / margins.std(), np.resize([1, -1], len(margins))
    scaled = gaps / spread / margins[:, None] * sides[:, None]

    def fitted(kept: Array, **options: object) -> Array:
        model = LinearSVC(fit_intercept=False, max_iter=100_000, tol=1e-3, random_state=0, **options)
        weights = np.zeros(len(names))
        weights[kept] = model.fit(scaled[:, kept], sides, sample_weight=margins).coef_[0]
        return weights

    weights = fitted(np.ones(len(names), bool), penalty="l1", dual=False, C=_L1_SOFTNESS)
    kept = np.abs(weights) > _NEGLIGIBLE * np.abs(weights).mean()
    while (weights := fitted(kept, loss="hinge", C=_L2_SOFTNESS)).min() < 0:
        kept[weights.argmin()] = False
    return {name: weight for name, weight in zip(names, weights / spread, strict=True) if weight}


def fit_ranker(
    photos: Sequence[Candidates], previous: Ranker, buffer_features: Iterable[str]
) -> tuple[Ranker, dict[str, float]]:
    """New weights, scaled to the previous ones' range so that the priors keep their meaning; and how both rank."""
    qualities, tiers, figures = [photo.quality for photo in photos], {}, {}
    for tier, names in (("coarse", list(TABLE_FEATURES)), ("fine", [*TABLE_FEATURES, *buffer_features])):
        features = [getattr(photo, tier) for photo in photos]
        weights = fit_weights(features, qualities, names)
        old, new = (
            [rows @ [w.get(name, 0) for name in names] for rows in features] for w in (getattr(previous, tier), weights)
        )
        factor = sum(np.ptp(scores) for scores in old) / sum(np.ptp(scores) for scores in new)
        tiers[tier] = {name: round(float(weight * factor), 4) for name, weight in weights.items()}
        for label, scores in (("before", old), ("after", new)):
            chosen = [quality[score.argmax()] for quality, score in zip(qualities, scores, strict=True)]
            figures[f"{tier}_quality_{label}"] = round(float(np.mean(chosen)), 4)
    figures["oracle_quality"] = round(float(np.mean([quality.max() for quality in qualities])), 4)
    return previous.model_copy(update=tiers), figures
