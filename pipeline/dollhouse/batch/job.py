"""A description of how to match, small enough to send with every task."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from typing import Any, Self

import cv2

from dollhouse.catalog.catalog import BUILT_IN_FOLDER
from dollhouse.cues.cues import RECORD, Cues
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.weights import CUES_FILE, file_digest, trained_file
from dollhouse.errors import DollhouseError
from dollhouse.files import Folder, short_hash
from dollhouse.matching.engine import Engine
from dollhouse.matching.models import Models
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE
from dollhouse.matching.settings import PRESETS, MatchSettings
from dollhouse.render.choice import RendererName
from dollhouse.scene.furnished import Scene
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries
from dollhouse.viewpoint.gate import GATE_FILE
from dollhouse.viewpoint.transfer import SolvedLayouts

_MOST_SOLVED = 2000  # photos of another run whose layouts are offered; reading one takes a millisecond or two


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

    def identity(self, engine: Engine) -> dict[str, Any]:
        """All that results depend on, by the name under which a difference is reported."""
        files = {"cue network": CUES_FILE, "gate": GATE_FILE, "layout model": LAYOUT_FILE, "ranker": RANKER_FILE}
        identity = self.settings.model_dump() | {name: file_digest(trained_file(file)) for name, file in files.items()}
        identity["catalog"] = engine.models.catalog.digest
        searches = not (self.settings.exhaustive or self.settings.layout_only)
        identity["ordering"] = short_hash(engine.models.ordering.basis.tobytes()) if searches else None
        identity["layouts"] = short_hash(solved.boxes.tobytes()) if (solved := engine.models.solved) else None
        identity["cues"] = f"{identity['cue network']} at {PRESETS[self.settings.preset].patches} patches"
        if self.cues_from:
            identity["cues"] = Run.open(self.cues_from).header.identity["cues"]
        return identity


@lru_cache(maxsize=1)
def client_engine(job: Job) -> Engine:
    """A job's catalog and models."""
    solved = None
    if job.layouts_from:
        solved = SolvedLayouts.of(_solved_photos(Run.open(job.layouts_from)))
    return Engine(Models.load(job.catalog_folder, job.renderer, solved), job.settings, job.device)


@lru_cache(maxsize=1)
def worker_engine(job: Job) -> Engine:
    """This process's engine for a job: loaded once, and refused unless it is the one that the run was made with."""
    cv2.setNumThreads(1)  # Dask limits BLAS, but not OpenCV
    if job.version != Job.version:
        raise DollhouseError(
            f"A worker has Dollhouse {Job.version}, not {job.version}. Install one version everywhere."
        )
    engine = client_engine(job)
    wanted = Run.open(job.run).header.identity
    if different := [key for key, value in job.identity(engine).items() if wanted.get(key) != value]:
        raise DollhouseError(f"A worker has another {', '.join(different)}. Give it the client's models and catalog.")
    engine.warm_up()
    return engine


def _solved_photos(run: Run) -> Iterator[tuple[Cues, Scene]]:
    """A sample of a run's `ok` photos."""
    rows = lru_cache(maxsize=1)(lambda shard: {row["id"]: row for row in run.results(shard).to_pylist()})
    for slot, entry in sample_entries(run, _MOST_SOLVED):
        if (record := run.cues.read(slot, entry.content or "", RECORD)) is not None:
            yield Cues(record), run.scene(rows(slot // SHARD_CAPACITY)[entry.id])
