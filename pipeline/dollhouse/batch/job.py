"""A description of how to match a run, small enough to send with every task."""

from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from typing import Any, Self

import cv2

from dollhouse.batch.loading import ModelSource, models_from
from dollhouse.cues.backbones import SMALL
from dollhouse.cues.cues import Cues
from dollhouse.cues.weights import backbone_digest, file_digest, trained_file
from dollhouse.errors import DollhouseError
from dollhouse.io.files import short_hash
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import METHOD_VERSION, MatchSettings
from dollhouse.photos.limits import USUAL_LIMITS, WebLimits
from dollhouse.pipeline import Models, match_photo
from dollhouse.render.choice import RendererName
from dollhouse.store.run import Run
from dollhouse.viewpoint.gate import GATE_FILE

_TRAINED = {"gate": GATE_FILE, "layout model": LAYOUT_FILE, "ranker": RANKER_FILE}


@dataclass(frozen=True)
class Job:
    """Locations are absolute. Two processes that agree on `identity` give the same results."""

    run: str
    settings: MatchSettings
    source: ModelSource
    cues_from: str | None = None
    photo_timeout: float = USUAL_LIMITS.seconds
    connections: int = field(default=USUAL_LIMITS.connections, compare=False)
    """Of each process to one web host."""
    version: str = version("dollhouse")

    @classmethod
    def revisiting(cls, run: Run, catalog: str | None, renderer: RendererName) -> Self:
        """For scoring a run's stored cues in full, against its own catalog or another."""
        settings = MatchSettings(
            **{name: run.header.identity[name] for name in ("preset", "focal_px")}, exhaustive=True
        )
        return cls(run.folder.location, settings, ModelSource(catalog or run.header.catalog, renderer))

    @property
    def models(self) -> Models:
        return models_from(self.source)

    @property
    def web_limits(self) -> WebLimits:
        return WebLimits(self.connections, self.photo_timeout)

    def identity(self) -> dict[str, Any]:
        """All that results depend on, by the name under which a difference is reported."""
        models, settings = self.models, self.settings
        identity = settings.model_dump() | {name: file_digest(trained_file(file)) for name, file in _TRAINED.items()}
        identity["catalog"] = models.catalog.identity
        searches = not (settings.exhaustive or settings.layout_only)
        identity["ordering"] = short_hash(models.search.ordering.basis.tobytes()) if searches else None
        identity["layouts"] = short_hash(models.solved.boxes.tobytes()) if models.solved else None
        networks = " and ".join(map(file_digest, models.extractor.trained_files(settings.work.patches)))
        identity["cue network"], identity["cues"] = networks, f"{networks} at {settings.work.patches} patches"
        identity["backbone"], identity["method"] = backbone_digest(), METHOD_VERSION
        if identity["backbone"] != SMALL.digest:
            identity["cues"] += f" on the backbone {identity['backbone']}"
        if self.cues_from:
            identity["cues"] = Run.open(self.cues_from).header.identity["cues"]
        return identity


@lru_cache(maxsize=1)
def worker_models(job: Job) -> Models:
    """This process's models for a job: refused unless they are those that the run was made with, and warmed up."""
    cv2.setNumThreads(1)  # Dask limits BLAS, but not OpenCV
    if job.version != Job.version:
        raise DollhouseError(
            f"A worker has Dollhouse {Job.version}, not {job.version}. Install one version everywhere."
        )
    wanted = Run.open(job.run).header.identity
    if different := [key for key, value in job.identity().items() if wanted.get(key) != value and key != "cues"]:
        raise DollhouseError(f"A worker has another {', '.join(different)}. Give it the client's models and catalog.")
    warm_up(job.models, job.settings)
    return job.models


def warm_up(models: Models, settings: MatchSettings) -> None:
    """Compile or load every kernel, on a blank photo, so that no real one is charged with the time."""
    blank = Cues.blank(models.extractor.backbone.width)
    match_photo(blank, models, settings.model_copy(update={"focal_px": None, "reject": False}))
