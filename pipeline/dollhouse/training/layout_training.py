"""The structured SVM that ranks room boxes (K 5.3)."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from dollhouse.cues.cues import Cues
from dollhouse.evaluation.measures import aligning_turns
from dollhouse.evaluation.true_layouts import derived_scene
from dollhouse.evaluation.truth import Truth
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FACES, FLOOR
from dollhouse.viewpoint.box_features import FEATURES, PLAIN_FEATURES, BoxScorer
from dollhouse.viewpoint.boxes import faces_hit
from dollhouse.viewpoint.calibration import propose_cameras
from dollhouse.viewpoint.proposals import rank_boxes

_GRID = (48, 36)
_CANDIDATES = 300  # per photo, as in K
_REGULARISATION = 1e-4
_NEGLIGIBLE = 0.005  # of the largest weight: a feature without one is not computed
_SOFTNESS = 0.05  # of the maximum over rivals, in units of the loss: makes the objective smooth
_TURNED = np.array([2, 3, 1, 0, FLOOR, CEILING])  # the face that each becomes when the room turns a quarter

START_WEIGHTS = {"floor": 10.0, "wall": 10.0, "ceiling": 10.0, "shell_normals": 10.0, "before_furniture": 20.0}
"""Good enough to propose boxes before anything has been learned."""


class Boxes(NamedTuple):
    """One photo's candidates."""

    features: Array  # (N, FEATURES)
    losses: Array  # (N, 3, faces): K's presence, centroid and overlap losses
    errors: Array  # (N,) shares of pixels on the wrong face


def candidates(cues: Cues, truth: Truth) -> Boxes | None:
    """Boxes as matching proposes them, and others scattered around those; None if the true box is unknown."""
    if (true_scene := derived_scene(truth)) is None:
        return None
    true = draw(true_scene, *_GRID).faces
    rng, calibration = np.random.default_rng(cues.seed), propose_cameras(cues)[0]
    ranked = rank_boxes(cues, calibration, BoxScorer(cues, START_WEIGHTS))
    spread = rng.choice((0, 0.03, 0.1, 0.4), (_CANDIDATES, len(FACES))) * (1, 1, 0, 1, 0.15, 0.6)
    boxes = ranked.boxes[rng.geometric(0.1, _CANDIDATES) % len(ranked.boxes)] * np.exp(rng.normal(0, spread))
    columns = []
    for name in FEATURES:
        scorer = BoxScorer(cues, {name: 1.0})
        scorer.aim(ranked.camera, ranked.scale.depth_scale)
        columns.append(scorer(boxes))
    faces = faces_hit(calibration.photo_camera(cues, np.zeros(3)).rays(*_GRID).reshape(3, -1), boxes)[0]
    for _ in range(-aligning_turns(calibration.rotation, truth.rotation) % 4):
        faces = _TURNED[faces]
    return Boxes(np.transpose(columns), face_losses(faces, true.ravel()), (faces != true.ravel()).mean(axis=1))


def face_losses(faces: Array, true: Array) -> Array:
    """(N, 3, faces) for (N, pixels) face maps: whether only one has the face, its centroid's shift, 1 - overlap."""
    ours = faces[:, None] == np.arange(len(FACES))[:, None]
    theirs = true == np.arange(len(FACES))[:, None]
    places = np.indices(_GRID[::-1]).reshape(2, -1).T / _GRID[::-1]
    areas, true_areas = ours.sum(axis=-1), theirs.sum(axis=-1)
    shift = ours @ places / areas.clip(1)[..., None] - theirs @ places / true_areas.clip(1)[..., None]
    both, either = (ours & theirs).sum(axis=-1), (ours | theirs).sum(axis=-1)
    presence, centroid = (areas > 0) != (true_areas > 0), np.square(shift).sum(axis=-1) * (areas * true_areas > 0)
    return np.stack([presence, centroid, (either - both) / either.clip(1)], axis=1)


def fit_layout(
    photos: Sequence[Boxes], losses: Sequence[Array], loss_limit: float = np.inf, clutter: bool = True
) -> tuple[dict[str, float], dict[str, float]]:
    """Weights by which each photo's least-loss box beats every other by their difference in loss, and the fit's cost.

    Rivals whose loss is over `loss_limit` are left out: K's decomposed learning. Each feature is an agreement, so its
    weight is kept from going negative.
    """
    started = time.process_time()
    gaps, margins = [], []
    for photo, loss in zip(photos, losses, strict=True):
        best = loss.argmin()
        rivals = (loss < loss_limit) | (np.arange(len(loss)) == best)
        gaps.append(photo.features[rivals] - photo.features[best])
        margins.append(loss[rivals] - loss[best])
    counts = np.array([len(margin) for margin in margins])
    gap, margin, starts = np.concatenate(gaps), np.concatenate(margins), np.cumsum(counts) - counts

    def objective(weights: Array) -> tuple[float, Array]:
        violations = (margin + gap @ weights) / _SOFTNESS
        slacks = np.logaddexp.reduceat(violations, starts)
        pull = np.exp(violations - slacks.repeat(counts)) @ gap / len(photos)
        value = _SOFTNESS * slacks.mean() + _REGULARISATION * weights @ weights / 2
        return float(value), pull + _REGULARISATION * weights

    bounds = [(0, None if clutter or name in (*PLAIN_FEATURES, "lines") else 0) for name in FEATURES]
    weights = minimize(objective, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights[weights < _NEGLIGIBLE * weights.max()] = 0
    cost = {"constraints": len(margin) - len(photos), "seconds": round(time.process_time() - started, 3)}
    return dict(zip(FEATURES, weights.round(4).tolist(), strict=True)), cost


def pixel_error(photos: Sequence[Boxes], weights: Mapping[str, float]) -> float:
    """The mean share of pixels on the wrong face, for the box that the weights rank first."""
    vector = np.array([weights.get(name, 0.0) for name in FEATURES])
    return round(float(np.mean([photo.errors[(photo.features @ vector).argmax()] for photo in photos])), 4)
