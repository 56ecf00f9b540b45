"""A description of how to match, small enough to send with every task."""

import uuid
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self

from dollhouse.catalog.catalog import BUILT_IN_FOLDER
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.weights import CUES_FILE, PUBLISHED_DIGEST, backbone_digest, file_digest, trained_file
from dollhouse.files import Folder, short_hash
from dollhouse.matching.engine import Engine
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import METHOD_VERSION, PRESETS, MatchSettings
from dollhouse.photos.limits import USUAL_LIMITS, WebLimits
from dollhouse.render.choice import RendererName
from dollhouse.store.run import Run
from dollhouse.viewpoint.gate import GATE_FILE


@dataclass(frozen=True)
class Job:
    """Locations are absolute. Two processes that agree on `identity` give the same results."""

    run: str
    settings: MatchSettings = MatchSettings()
    catalog: str | None = None
    cues_from: str | None = None
    layouts_from: str | None = None
    renderer: RendererName = "auto"
    device: DeviceName = "auto"
    photo_timeout: float = 180.0
    connections: int = field(default=USUAL_LIMITS.connections, compare=False)
    """Of each process to one web host."""
    version: str = version("dollhouse")
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Tells commands apart, so that a long-lived worker never reuses models that have since been edited."""

    @classmethod
    def revisiting(cls, run: Run, catalog: str | None, renderer: RendererName) -> Self:
        """For scoring a run's stored cues in full, against its own catalog or another."""
        settings = {name: run.header.identity[name] for name in ("preset", "focal_px")}
        catalog = catalog or run.header.catalog
        return cls(run.folder.location, MatchSettings(**settings, exhaustive=True), catalog, renderer=renderer)

    @property
    def catalog_folder(self) -> Folder:
        return Folder(self.catalog) if self.catalog else BUILT_IN_FOLDER

    @property
    def web_limits(self) -> WebLimits:
        return WebLimits(self.connections, self.photo_timeout)

    def identity(self, engine: Engine) -> dict[str, Any]:
        """All that results depend on, by the name under which a difference is reported."""
        files = {"cue network": CUES_FILE, "gate": GATE_FILE, "layout model": LAYOUT_FILE, "ranker": RANKER_FILE}
        identity = self.settings.model_dump() | {name: file_digest(trained_file(file)) for name, file in files.items()}
        identity["catalog"] = engine.models.catalog.identity
        searches = not (self.settings.exhaustive or self.settings.layout_only)
        identity["ordering"] = short_hash(engine.models.ordering.basis.tobytes()) if searches else None
        identity["layouts"] = short_hash(solved.boxes.tobytes()) if (solved := engine.models.solved) else None
        identity["cues"] = f"{identity['cue network']} at {PRESETS[self.settings.preset].patches} patches"
        identity["backbone"], identity["method"] = backbone_digest(), METHOD_VERSION
        if identity["backbone"] != PUBLISHED_DIGEST:
            identity["cues"] += f" on the backbone {identity['backbone']}"
        if self.cues_from:
            identity["cues"] = Run.open(self.cues_from).header.identity["cues"]
        return identity
