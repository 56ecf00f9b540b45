"""Precomputing a catalog's ordering for a corpus."""

from pathlib import Path

from dollhouse.batch.job import Job
from dollhouse.commands.arguments import Progress, located, no_progress, output_folder
from dollhouse.dataflow.pool import Pool
from dollhouse.dataflow.tensor import Tensor
from dollhouse.errors import UsageError
from dollhouse.io.files import SCRATCH
from dollhouse.matching.settings import PRESETS
from dollhouse.render.choice import RendererName
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries

_VIEWPOINTS = 3  # of each photo: more photos teach more than more viewpoints of one
_CHECKED_EVERY = 10  # one photo in this many is left out of the fit, for the plot
_FEWEST = 2


def order_catalog(
    run: str | Path,
    out: str | Path,
    *,
    catalog: str | Path | None = None,
    sample: int | None = 1000,
    renderer: RendererName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Path | str:
    """Write to `out` a copy of the run's catalog, or of `catalog`, ordered for a sample of the run's photos.

    `pruning.svg` there plots, for photos left out of the fit, the gain kept against the hypotheses scored.
    """
    from dollhouse.dataflow.decomposition import fit_ordering
    from dollhouse.evaluation.pruning import pruning_plot

    opened = Run.open(run)
    job, photos = Job.revisiting(opened, located(catalog), renderer), sample_entries(opened, sample)
    if len(photos) < _FEWEST:
        raise UsageError(f"An ordering needs at least {_FEWEST} matched photos, and gains from hundreds. Match more.")
    models, folder = job.models, output_folder(out, "catalog")
    count = PRESETS[job.settings.preset].viewpoints
    tensor = Tensor(
        folder / "scores.zarr", job, tuple(range(0, count, -(-count // _VIEWPOINTS))), {"score": models.ranker.coarse}
    )
    with Pool(workers, scheduler) as pool:
        tensor.fill(photos, pool, progress)
        gains, checked = tensor.array()[..., 0], max(len(photos) // _CHECKED_EVERY, 1)
        ordering = fit_ordering(gains[checked:].reshape(-1, gains.shape[2]), pool.client if scheduler else None)
        plot = pruning_plot(gains[:checked, 0].compute(scheduler="synchronous"), ordering)
    ordering.save(folder, models.catalog)
    folder.write("pruning.svg", plot)
    models.catalog.save(folder)
    for name in ("scores.zarr", SCRATCH):
        folder.remove(name)
    return folder.local or folder.location
