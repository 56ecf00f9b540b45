"""The score tensor of a run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dollhouse.batch.job import Job
from dollhouse.commands.arguments import Progress, located, no_progress
from dollhouse.dataflow.pool import Pool
from dollhouse.dataflow.tensor import Tensor
from dollhouse.matching.settings import PRESETS
from dollhouse.matching.table_features import BASIC_FEATURES
from dollhouse.render.choice import RendererName
from dollhouse.store.locking import locked
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries


def score(
    run: str | Path,
    *,
    catalog: str | Path | None = None,
    sample: int | None = None,
    renderer: RendererName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    announce: Callable[[tuple[int, ...], int], None] = lambda shape, size: None,
    progress: Progress = no_progress,
) -> Any:
    """Write `scores.zarr` in the run, and return it as a Dask array of photo x viewpoint x hypothesis x feature.

    `announce` is given the shape and the size in bytes before any work. Called again, it does only what is missing.
    """
    opened = Run.open(run)
    job, photos = Job.revisiting(opened, located(catalog), renderer), sample_entries(opened, sample)
    ranks = tuple(range(PRESETS[job.settings.preset].viewpoints))
    tensor = Tensor(opened.folder / "scores.zarr", job, ranks, {name: {name: 1.0} for name in BASIC_FEATURES})
    announce(tensor.shape(len(photos)), tensor.size_bytes(len(photos)))
    with locked(opened.folder), Pool(workers, scheduler) as pool:
        tensor.fill(photos, pool, progress)
    return tensor.array()
