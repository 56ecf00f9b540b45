"""Matching a collection of photos into a run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dollhouse.batch.engines import client_engine
from dollhouse.batch.isolation import isolated, unwatched, watched
from dollhouse.batch.job import Job
from dollhouse.batch.shard import update_shard
from dollhouse.commands.arguments import Progress, checked_settings, listed, located, no_progress
from dollhouse.commands.status import Status, status_of
from dollhouse.cues.cues import RECORD
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.onnx_network import prepared_model
from dollhouse.cues.weights import CUES_FILE, trained_file
from dollhouse.dataflow.pool import Pool
from dollhouse.dataflow.spreading import ClusterRenderer
from dollhouse.files import absolute
from dollhouse.matching.settings import PresetName
from dollhouse.photos.entries import survey
from dollhouse.photos.sources import Sources
from dollhouse.render.choice import RendererName
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan
from dollhouse.store.run import Run


@dataclass(frozen=True)
class Summary(Status):
    """A run's status, and what this command added to it."""

    matched: int
    backends: list[str]
    """The renderers and networks that the workers used."""


def match(
    sources: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    catalog: str | Path | None = None,
    preset: PresetName = "default",
    cues_from: str | Path | None = None,
    layouts_from: str | Path | None = None,
    focal_px: float | None = None,
    exhaustive: bool = False,
    refine: bool = True,
    layout_only: bool = False,
    renderer: RendererName = "auto",
    device: DeviceName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    photo_timeout: float = Job.photo_timeout,
    progress: Progress = no_progress,
) -> Summary:
    """Fit a furnished room to every photo, into the run `out`. Called again, it does only what is missing."""
    settings = checked_settings(
        preset=preset, focal_px=focal_px, exhaustive=exhaustive, refine=refine, layout_only=layout_only
    )
    job = Job(
        absolute(out),
        settings,
        located(catalog),
        located(cues_from),
        located(layouts_from),
        renderer,
        device,
        photo_timeout,
    )
    pool, photos = Pool(workers, scheduler), Sources(listed(sources))
    identity = job.identity(client_engine(job))
    with Run.claim(out, identity, job.catalog, photos.carried()) as run, pool:
        manifest = Manifest(run)
        surveying = partial(pool.map, survey, ordered=True, few=2)
        manifest.update(photos, lambda batches: (result for _, result in surveying(batches)), pool.size)
        plan = Plan(run, manifest, Run.open(job.cues_from) if job.cues_from else None)
        matched, backends = _carry_out(plan, job, run, pool, progress) if plan.pending else (0, set())
        return Summary(**vars(status_of(run, plan.photos)), matched=matched, backends=sorted(backends))


def _carry_out(plan: Plan, job: Job, run: Run, pool: Pool, progress: Progress) -> tuple[int, set[str]]:
    if plan.needs_network:
        model = prepared_model(trained_file(CUES_FILE))
        if pool.scheduler:
            pool.supply([model.with_suffix(".npy"), model])
    run.cues.reserve(plan.shard_count, RECORD)
    on_worker, rescue = (partial(update_shard, job, matching) for matching in (watched, isolated))
    done, matched, backends = 0, 0, set()
    progress(0, plan.pending_photos)
    for second_pass in (False, True):
        shards = plan.shards(second_pass)
        if job.settings.exhaustive and pool.scheduler and 2 * plan.pending_photos <= pool.size:
            here = partial(update_shard, job, partial(unwatched, renderer=ClusterRenderer(pool, job)))
            results = ((shard, here(shard)) for shard in shards)
        elif plan.photos == 1 and not pool.scheduler:
            results = ((shard, update_shard(job, unwatched, shard)) for shard in shards)
        else:
            results = (pair for pair in pool.map(on_worker, shards, if_killed=rescue))
        for shard, report in results:
            done, matched = done + len(shard.entries) * (not second_pass), matched + report.matched
            backends |= report.backends
            progress(done, plan.pending_photos)
    return matched, backends
