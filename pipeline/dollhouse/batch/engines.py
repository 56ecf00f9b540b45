"""Loading a job's catalog and models, once in each process."""

from collections.abc import Iterator
from functools import lru_cache

import cv2

from dollhouse.batch.job import Job
from dollhouse.cues.cues import RECORD, Cues
from dollhouse.errors import DollhouseError
from dollhouse.files import Folder
from dollhouse.matching.engine import Engine
from dollhouse.matching.models import Models
from dollhouse.scene.furnished import Scene
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.packing import pack_arrays, unpack_arrays
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries
from dollhouse.viewpoint.transfer import SolvedLayouts

_LAYOUTS_FILE = "layouts.npz"
_MOST_SOLVED = 2000  # photos of another run whose layouts are offered; reading one takes a millisecond or two


@lru_cache(maxsize=1)
def client_engine(job: Job) -> Engine:
    """A job's catalog and models."""
    solved = _solved_layouts(job.layouts_from, job.run) if job.layouts_from else None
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
    different = [key for key, value in job.identity(engine).items() if wanted.get(key) != value and key != "cues"]
    if different:
        raise DollhouseError(f"A worker has another {', '.join(different)}. Give it the client's models and catalog.")
    engine.warm_up()
    return engine


def keep_layouts(run: Run, engine: Engine) -> None:
    """Copy borrowed layouts into the run, so that it can be resumed after their source is gone."""
    if engine.models.solved:
        run.folder.write(_LAYOUTS_FILE, pack_arrays(vars(engine.models.solved)))


def _solved_layouts(source: str, run: str) -> SolvedLayouts:
    if run and not Run.is_at(source) and (copy := Folder(run).read(_LAYOUTS_FILE)):
        return SolvedLayouts(**unpack_arrays(copy))
    return SolvedLayouts.of(_solved_photos(Run.open(source)))


def _solved_photos(run: Run) -> Iterator[tuple[Cues, Scene]]:
    """A sample of a run's `ok` photos."""
    rows = lru_cache(maxsize=1)(lambda shard: {row["id"]: row for row in run.results(shard).to_pylist()})
    for slot, entry in sample_entries(run, _MOST_SOLVED):
        if (record := run.cues.read(slot, entry.content, RECORD)) is not None:
            yield Cues(record), run.scene(rows(slot // SHARD_CAPACITY)[entry.id])
