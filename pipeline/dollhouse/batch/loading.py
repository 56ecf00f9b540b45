"""Loading a catalog and the models once in each process."""

import uuid
from dataclasses import dataclass, field
from functools import lru_cache

from dollhouse.cues.devices import DeviceName
from dollhouse.pipeline import Models
from dollhouse.render.choice import RendererName
from dollhouse.viewpoint.transfer import SolvedLayouts


@dataclass(frozen=True)
class ModelSource:
    """Where models come from, small enough to send with every task. Locations are absolute."""

    catalog: str | None = None
    renderer: RendererName = "auto"
    device: DeviceName = "auto"
    layouts_from: str | None = None
    layouts_copied_to: str | None = None
    """A run that may hold a copy of those layouts."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Tells commands apart, so that a long-lived worker never reuses models that have since been edited."""


@lru_cache(maxsize=1)
def models_from(source: ModelSource) -> Models:
    solved = SolvedLayouts.load(source.layouts_from, source.layouts_copied_to) if source.layouts_from else None
    return Models.load(source.catalog, source.renderer, source.device, solved)
