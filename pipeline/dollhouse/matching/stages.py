"""One photo's way from its cues to its room."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dollhouse.catalog.rooms import VARIANTS
from dollhouse.cues.cues import Cues
from dollhouse.matching.confidence import signs
from dollhouse.matching.finishing import publish
from dollhouse.matching.judging import Judge
from dollhouse.matching.models import Models
from dollhouse.matching.ordering import handedness
from dollhouse.matching.refinement.refiner import Candidate
from dollhouse.matching.search import Scored, search, search_exhaustively
from dollhouse.matching.settings import PRESETS, MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.cpu import empty_rooms
from dollhouse.render.evidence import weigh
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import PIECE, pack_views
from dollhouse.render.stretch import furnish
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Match
from dollhouse.scene.room import Viewpoint
from dollhouse.viewpoint.calibration import propose_cameras
from dollhouse.viewpoint.proposals import propose_viewpoints

_NO_PIECES = np.empty(0, PIECE)
_CONSIDERED = 200  # best pairs among which the shortlist is chosen
_REPEAT = 0.01  # taken off a pair's rank for each shortlisted one with the same viewpoint


def match_cues(cues: Cues, models: Models, settings: MatchSettings) -> Match:
    """Fit a furnished room to one photo."""
    preset = PRESETS[settings.preset]
    viewpoints = viewpoints_for(cues, models, settings)
    judge = Judge(cues, models.catalog, models.ranker.fine, models.features)
    candidates, renders = [Candidate(viewpoints[0], _NO_PIECES)], 0
    if not settings.layout_only:
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        scored = score_pairs(evidence, viewpoints, models, None if settings.exhaustive else preset.budget)
        candidates = shortlist(scored, viewpoints, models, preset.effort.racers[0])
        renders = len(scored.scores)
        if settings.refine:
            candidates = models.refiner.refine(candidates, cues, evidence, judge.evidence, preset.effort)
    best = max(map(judge, candidates), key=lambda verdict: verdict.score + verdict.candidate.prior)
    empty = judge(Candidate(best.candidate.viewpoint, _NO_PIECES))
    best = max(empty, best, key=lambda verdict: verdict.score)
    confidence = models.ranker.confidence_from(signs(best.comparison))
    origin = None if best is empty else models.catalog.rooms.origins[best.candidate.room]
    scene = publish(best.comparison.buffers, cues)
    return Match(scene, cues.room_type, best.score, empty.score, confidence, renders, origin)


def viewpoints_for(cues: Cues, models: Models, settings: MatchSettings) -> list[Viewpoint]:
    """The cameras and room boxes to search in, the most plausible first."""
    cameras = propose_cameras(cues, known_focal=settings.focal_px)
    borrowed = models.solved.boxes_like(cues, cameras[0]) if models.solved else None
    return propose_viewpoints(cues, cameras, models.layout, PRESETS[settings.preset].viewpoints, borrowed)


def score_pairs(evidence: Array, viewpoints: Sequence[Viewpoint], models: Models, budget: int | None) -> Scored:
    """The coarse tier's search: within a budget of pairs, or exhaustive."""
    views = pack_views(viewpoints, *COARSE_GRID)
    baselines = empty_rooms(evidence, views)[1] + [viewpoint.prior for viewpoint in viewpoints]
    gains = partial(models.renderer.gains, evidence, views)
    if budget is None:
        return search_exhaustively(gains, baselines, models.catalog.hypothesis_count)
    return search(gains, baselines, np.array(list(map(handedness, viewpoints))), models.ordering, budget)


def shortlist(scored: Scored, viewpoints: Sequence[Viewpoint], models: Models, count: int) -> list[Candidate]:
    """The best pairs, no two with the same hypothesis, and spread over viewpoints where that costs little."""
    leaders, candidates = scored.best(_CONSIDERED), []
    rank = leaders.scores.astype(float)
    for _ in range(count):
        number, hypothesis, _ = (column[rank.argmax()] for column in leaders)
        rank -= _REPEAT * (leaders.viewpoints == number) + (leaders.hypotheses == hypothesis)
        viewpoint = viewpoints[number]
        pieces = furnish(models.catalog.hypotheses, hypothesis, pack_views([viewpoint], *COARSE_GRID)[0])
        candidates.append(Candidate(viewpoint, pieces, viewpoint.prior, int(hypothesis) // VARIANTS))
    return candidates
