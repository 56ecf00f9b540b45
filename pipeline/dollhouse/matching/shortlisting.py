"""The coarse tier: from viewpoints to the few catalog rooms that are worth refining."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.rooms import VARIANTS
from dollhouse.cues.cues import Cues
from dollhouse.io.files import Folder
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.ordering import Ordering, handedness
from dollhouse.matching.search import Scored, search, search_exhaustively
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.choice import RendererName, open_renderer
from dollhouse.render.cpu import empty_rooms
from dollhouse.render.evidence import weigh
from dollhouse.render.interface import Renderer
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import pack_views
from dollhouse.render.stretch import furnish
from dollhouse.scene.arrays import Array
from dollhouse.scene.viewpoint import Viewpoint

_UNREFINED = 4  # times the budget, where the search's find is the answer and no first guess
_CONSIDERED = 200  # best pairs among which the shortlist is chosen
_SAME_VIEWPOINT_COST = 0.01  # taken off a pair's rank for each shortlisted one with the same viewpoint


class Shortlist(NamedTuple):
    """The search's best finds, and the evidence on which they were scored."""

    candidates: list[Candidate]
    evidence: Array
    pairs_scored: int


@dataclass(frozen=True, eq=False)
class CatalogSearch:
    """A catalog with its ordering and a renderer, which are loaded when first used."""

    catalog: Catalog
    folder: Folder
    renderer_choice: RendererName | Renderer

    @classmethod
    def load(cls, folder: Folder, renderer: RendererName) -> Self:
        return cls(Catalog.load(folder), folder, renderer)

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering.load(self.folder, self.catalog)

    @cached_property
    def renderer(self) -> Renderer:
        if not isinstance(self.renderer_choice, str):
            return self.renderer_choice
        return open_renderer(self.renderer_choice, self.catalog.proxies, self.catalog.hypotheses)

    def shortlist(
        self, cues: Cues, viewpoints: Sequence[Viewpoint], weights: Mapping[str, float], settings: MatchSettings
    ) -> Shortlist:
        evidence = weigh(cues, TABLE_FEATURES, weights)
        budget = settings.work.budget * (1 if settings.refine else _UNREFINED)
        scored = self.score_pairs(evidence, viewpoints, None if settings.exhaustive else budget)
        return Shortlist(
            self.leaders(scored, viewpoints, settings.work.effort.contenders[0]), evidence, len(scored.scores)
        )

    def score_pairs(self, evidence: Array, viewpoints: Sequence[Viewpoint], budget: int | None) -> Scored:
        """Within a budget of pairs of hypothesis and viewpoint, or all of them."""
        views = pack_views(viewpoints, *COARSE_GRID)
        baselines = empty_rooms(evidence, views)[1] + [viewpoint.prior for viewpoint in viewpoints]
        gains = partial(self.renderer.gains, evidence, views)
        if budget is None:
            return search_exhaustively(gains, baselines, self.catalog.hypothesis_count)
        return search(gains, baselines, np.array(list(map(handedness, viewpoints))), self.ordering, budget)

    def leaders(self, scored: Scored, viewpoints: Sequence[Viewpoint], count: int) -> list[Candidate]:
        """The best pairs, no two with the same hypothesis, and spread over viewpoints where that costs little."""
        best, candidates = scored.best(_CONSIDERED), []
        rank = best.scores.astype(float)
        for _ in range(count):
            number, hypothesis = best.viewpoints[rank.argmax()], best.hypotheses[rank.argmax()]
            rank -= _SAME_VIEWPOINT_COST * (best.viewpoints == number) + (best.hypotheses == hypothesis)
            viewpoint = viewpoints[number]
            pieces = furnish(self.catalog.hypotheses, hypothesis, pack_views([viewpoint], *COARSE_GRID)[0])
            candidates.append(Candidate(viewpoint, pieces, viewpoint.prior, int(hypothesis) // VARIANTS))
        return candidates
