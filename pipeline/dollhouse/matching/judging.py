"""Scoring candidates on real meshes, with all features."""

from collections.abc import Mapping
from typing import NamedTuple

from dollhouse.catalog.catalog import Catalog
from dollhouse.cues.cues import Cues
from dollhouse.matching.buffer_features import Comparison, Feature
from dollhouse.matching.finishing import scene_of
from dollhouse.matching.refinement.refiner import Candidate
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.cpu import draw, score_pieces
from dollhouse.render.evidence import resampled, weigh
from dollhouse.render.planes import FINE_GRID
from dollhouse.render.records import pack_views


class Verdict(NamedTuple):
    """A candidate, drawn and scored."""

    candidate: Candidate
    comparison: Comparison
    score: float


class Judge:
    """The fine tier for one photo."""

    def __init__(
        self, cues: Cues, catalog: Catalog, weights: Mapping[str, float], features: Mapping[str, Feature]
    ) -> None:
        self._cues, self._catalog = cues, catalog
        self._features = [(weights[name], feature) for name, feature in features.items() if weights.get(name)]
        self.evidence = resampled(weigh(cues, TABLE_FEATURES, weights), FINE_GRID)

    def __call__(self, candidate: Candidate) -> Verdict:
        viewpoint, pieces = candidate.viewpoint, candidate.pieces
        comparison = Comparison(self._cues, draw(scene_of(viewpoint, pieces, self._catalog.assets), *FINE_GRID))
        score = score_pieces(self._catalog.triangles, pieces, pack_views([viewpoint], *FINE_GRID)[0], self.evidence)
        return Verdict(candidate, comparison, score + sum(w * feature(comparison) for w, feature in self._features))
