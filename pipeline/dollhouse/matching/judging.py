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
        viewpoint, pieces = candidate.viewpoint, candidate.pieces
        comparison = Comparison(self._cues, draw(scene_of(viewpoint, pieces, self._catalog.assets), *FINE_GRID))
        (view,) = pack_views([viewpoint], *FINE_GRID)
        score = score_pieces(self._catalog.triangles, pieces, view, self.evidence, viewpoint.room.block_bounds)
        added = sum(weight * feature(comparison) for weight, feature in self._features)
        return Verdict(candidate, comparison, score + added)

    def choose(self, candidates: Sequence[Candidate], renders: int = 0, weed: bool = False) -> Match:
        """The best of the candidates, unless its room is better off empty. `weed` drops its least likely pieces."""
        furnished = max(map(self, candidates), key=lambda verdict: verdict.score + verdict.candidate.prior)
        empty = self(Candidate.empty(furnished.candidate.viewpoint))
        gain = furnished.score - empty.score + max(furnished.candidate.prior - empty.candidate.viewpoint.prior, 0)
        best = furnished if gain > 0 else empty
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
            empty.score,
            room_confidence(seen, scores),
            renders,
            None if best is empty else self._catalog.rooms.origins[best.candidate.room],
        )

    def _scored(self, verdict: Verdict) -> tuple[Witnessed, Array]:
        seen = witnessed(verdict.comparison.buffers, self._cues)
        return seen, np.array([round(self._ranker.piece_score(features), 3) for features in seen.features])
