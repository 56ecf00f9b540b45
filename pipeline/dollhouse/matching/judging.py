"""The fine tier: scoring candidates on real meshes, and choosing one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.cues.cues import Cues
from dollhouse.matching.buffer_features import Comparison, Feature
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.finishing import publish, scene_of
from dollhouse.matching.openings import find_openings
from dollhouse.matching.piece_scores import Witnessed, room_confidence, unlikely, witnessed
from dollhouse.matching.ranker import Ranker
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.cpu import draw, score_pieces
from dollhouse.render.evidence import resampled, weigh
from dollhouse.render.planes import FINE_GRID
from dollhouse.render.records import pack_views
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Match


class Verdict(NamedTuple):
    """A candidate, drawn and scored."""

    candidate: Candidate
    comparison: Comparison
    score: float


class Judge:
    """For one photo. Of `features`, only those are computed to which the ranker gives a weight."""

    def __init__(self, cues: Cues, catalog: Catalog, ranker: Ranker, features: Mapping[str, Feature]) -> None:
        self._cues, self._catalog, self._ranker = cues, catalog, ranker
        self._features = [(ranker.fine[name], feature) for name, feature in features.items() if ranker.fine.get(name)]
        self.evidence = resampled(weigh(cues, TABLE_FEATURES, ranker.fine), FINE_GRID)

    def __call__(self, candidate: Candidate) -> Verdict:
        buffers = draw(scene_of(candidate.viewpoint, candidate.pieces, self._catalog.assets), *FINE_GRID)
        comparison = Comparison(self._cues, buffers)
        added = sum(weight * feature(comparison) for weight, feature in self._features)
        return Verdict(candidate, comparison, self._table_score(candidate) + added)

    def _table_score(self, candidate: Candidate) -> float:
        (view,), blocks = pack_views([candidate.viewpoint], *FINE_GRID), candidate.viewpoint.room.block_bounds
        return score_pieces(self._catalog.triangles, candidate.pieces, view, self.evidence, blocks)

    def choose(self, candidates: Sequence[Candidate], renders: int = 0, weed: bool = False) -> Match:
        """The best of the candidates, unless its room is better off empty. `weed` drops its least likely pieces."""
        furnished = max(map(self, candidates), key=lambda verdict: verdict.score + verdict.candidate.prior)
        empty = Candidate.empty(furnished.candidate.viewpoint)
        empty_score = self(empty).score if self._features else self._table_score(empty)
        gain = furnished.score - empty_score + max(furnished.candidate.prior - empty.viewpoint.prior, 0)
        best = furnished if gain > 0 else self(empty)
        seen, scores = self._scored(best)
        if weed and (weeds := unlikely(best.comparison.buffers.scene.objects, seen, scores)).any():
            best = self(best.candidate._replace(pieces=best.candidate.pieces[~weeds]))
            seen, scores = self._scored(best)
        buffers = best.comparison.buffers
        openings = find_openings(buffers.scene, self._cues, self._ranker.piece_score)
        return Match(
            publish(buffers, self._cues, scores.tolist(), openings),
            self._cues.room_type,
            best.score,
            empty_score,
            room_confidence(seen, scores),
            renders,
            None if gain <= 0 else self._catalog.rooms.origins[best.candidate.room],
        )

    def _scored(self, verdict: Verdict) -> tuple[Witnessed, Array]:
        seen = witnessed(verdict.comparison.buffers, self._cues)
        return seen, np.array([round(self._ranker.piece_score(features), 3) for features in seen.features])
