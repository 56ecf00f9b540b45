"""Everything that matching needs besides a photo's cues."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from dollhouse.catalog.catalog import Catalog
from dollhouse.cues.weights import trained_file
from dollhouse.files import Folder
from dollhouse.matching.buffer_features import BUFFER_FEATURES, Feature
from dollhouse.matching.ordering import Ordering
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE, Ranker
from dollhouse.matching.refinement.refiner import Refiner
from dollhouse.render.choice import RendererName, open_renderer
from dollhouse.render.interface import Renderer
from dollhouse.viewpoint.gate import GATE_FILE, Gate
from dollhouse.viewpoint.transfer import SolvedLayouts


@dataclass(frozen=True, eq=False)
class Models:
    """A catalog and the trained weights. What only some settings need is built when first used."""

    catalog_folder: Folder
    catalog: Catalog
    gate: Gate
    layout: Mapping[str, float]
    ranker: Ranker
    renderer_choice: RendererName | Renderer = "cpu"
    solved: SolvedLayouts | None = None
    features: Mapping[str, Feature] = field(default_factory=BUFFER_FEATURES.copy)

    @classmethod
    def load(cls, catalog: Folder, renderer: RendererName = "cpu", solved: SolvedLayouts | None = None) -> Self:
        gate, ranker = Gate.load(trained_file(GATE_FILE)), Ranker.load(trained_file(RANKER_FILE))
        layout = json.loads(trained_file(LAYOUT_FILE).read_bytes())
        return cls(catalog, Catalog.load(catalog), gate, layout, ranker, renderer, solved)

    def with_features(self, added: Mapping[str, tuple[Feature, float]]) -> Self:
        """These models with further features in the fine tier, each given with its weight."""
        fine = self.ranker.fine | {f"own {name}": weight for name, (_, weight) in added.items()}
        features = {**self.features, **{f"own {name}": feature for name, (feature, _) in added.items()}}
        return replace(self, ranker=self.ranker.model_copy(update={"fine": fine}), features=features)

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering.load(self.catalog_folder, self.catalog)

    @cached_property
    def renderer(self) -> Renderer:
        if not isinstance(self.renderer_choice, str):
            return self.renderer_choice
        return open_renderer(self.renderer_choice, self.catalog.proxies, self.catalog.hypotheses)

    @cached_property
    def refiner(self) -> Refiner:
        return Refiner(self.catalog)
