"""Matching a collection of photos into a run."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dollhouse.batch.isolation import isolated, unwatched, watched
from dollhouse.batch.job import Job
from dollhouse.batch.loading import ModelSource
from dollhouse.batch.shard import Report, update_shard
from dollhouse.commands.arguments import Progress, checked_settings, listed, located, no_progress, within
from dollhouse.commands.status import Status, status_of
from dollhouse.cues.arrays import row_format
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.onnx_network import prepared_model
from dollhouse.dataflow.pool import Pool
from dollhouse.dataflow.spreading import ClusterRenderer
from dollhouse.io.files import absolute
from dollhouse.jit import loading_kernels
from dollhouse.matching.settings import PresetName
from dollhouse.photos.entries import Entry
from dollhouse.photos.sources import Sources
from dollhouse.photos.surveying import Sighting, survey
from dollhouse.render.choice import RendererName
from dollhouse.store.claiming import claim
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan, Shard
from dollhouse.store.receipts import take_receipts
from dollhouse.store.run import Run
from dollhouse.store.updating import Findings, Update

_SURVEYED_AT_ONCE = 1024
_MOST_CONNECTIONS = 64  # of all workers to one web host, unless the user allows more
_MOST_PASSES = 4


@dataclass(frozen=True)
class Summary(Status):
    """A run's status, and what this command added to it."""

    matched: int
    backends: list[str]
    """The renderers and networks that the workers used."""
    moved: int
    """Photos that were found in a new place, and keep their rows."""
    missing: int
    """Listed photos that were read once, but cannot be now. They keep their rows too."""


def match(
    sources: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    path_column: str | None = None,
    catalog: str | Path | None = None,
    preset: PresetName = "default",
    cues_from: str | Path | None = None,
    layouts_from: str | Path | None = None,
    focal_px: float | None = None,
    camera_height: float | None = None,
    ceiling_height: float | None = None,
    exhaustive: bool = False,
    refine: bool = True,
    layout_only: bool = False,
    reject: bool = True,
    renderer: RendererName = "auto",
    device: DeviceName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    photo_timeout: float = Job.photo_timeout,
    connections: int | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Fit a furnished room to every photo, into the run `out`. Called again, it does only what is missing."""
    known = {"focal_px": focal_px, "camera_height": camera_height, "ceiling_height": ceiling_height}
    settings = checked_settings(
        preset=preset, exhaustive=exhaustive, refine=refine, layout_only=layout_only, reject=reject, **known
    )
    if connections is not None:
        within("--connections", connections, 1, math.inf)
    lender = _lender(located(cues_from), absolute(out))
    source = ModelSource(located(catalog), renderer, device, located(layouts_from), layouts_copied_to=absolute(out))
    job = Job(absolute(out), settings, source, lender, photo_timeout)
    pool, photos = Pool(workers, scheduler), Sources(listed(sources), path_column)
    # The run's cues may be borrowed ones. That matters only when more are borrowed.
    with claim(out, job.identity(), source.catalog, unchecked=set() if lender else {"cues"}) as run, pool:
        if job.models.solved:
            job.models.solved.copy_to(run)
        job = replace(job, connections=_connections_per_worker(connections, pool.size))
        manifest = Manifest(run)
        findings = _take_in(photos, manifest, job, pool)
        plan, reports = _carry_out(manifest, job, pool, progress)
        backends = sorted({backend for report in reports for backend in report.backends})
        matched = sum(report.matched for report in reports)
        return Summary(**vars(status_of(run, plan)), matched=matched, backends=backends, **vars(findings))


def _lender(cues_from: str | None, out: str) -> str | None:
    """A run that has been started goes on without a source of cues that is gone."""
    return None if cues_from and not Run.is_at(cues_from) and Run.is_at(out) else cues_from


def _connections_per_worker(total: int | None, workers: int) -> int:
    return max((total or min(Job.connections * workers, _MOST_CONNECTIONS)) // workers, 1)


def _take_in(photos: Sources, manifest: Manifest, job: Job, pool: Pool) -> Findings:
    """Bring the manifest up to date with the sources."""

    def surveyed(sightings: Iterable[Sighting]) -> Iterator[Entry]:
        stream = iter(sightings)
        batches = iter(lambda: list(itertools.islice(stream, _SURVEYED_AT_ONCE)), [])
        for _, entries in pool.map(partial(survey, limits=job.web_limits), batches, ordered=True, few=2):
            yield from entries

    take_receipts(manifest)
    was_finished = len(manifest.run.done()) == manifest.shard_count  # resuming should not ask a million times first
    findings = Findings()
    for entries in photos.listings():
        Update(manifest, photos.columns, surveyed, pool.size, ask_servers=was_finished).take(entries, findings)
    manifest.run.align_results()
    return findings


def _carry_out(manifest: Manifest, job: Job, pool: Pool, progress: Progress) -> tuple[Plan, list[Report]]:
    """The first pass matches. Later ones fill in duplicates, some of which are known only once they are downloaded."""
    lender = Run.open(job.cues_from) if job.cues_from else None
    plan, reports = Plan(manifest, lender), list[Report]()
    if not plan.pending:
        return plan, reports
    if plan.needs_network:
        models = list(map(prepared_model, job.models.extractor.trained_files(job.settings.work.patches)))
        if pool.scheduler:
            pool.supply([file for model in models for file in (model.with_suffix(".npy"), model)])
    manifest.run.cues.reserve(plan.shard_count, row_format(job.models.extractor.backbone))
    done, total = 0, plan.pending_photos
    progress(done, total)
    for _ in range(_MOST_PASSES):
        for shard, report in _updated(plan, job, pool):
            reports.append(report)
            done += len(shard.entries) if shard.first_pass else 0
            progress(done, total)
        take_receipts(manifest)
        if not (plan := Plan(manifest, lender, first_pass=False)).pending:
            break
    return plan, reports


def _updated(plan: Plan, job: Job, pool: Pool) -> Iterable[tuple[Shard, Report]]:
    """Each pending shard with its report, from wherever it is best done."""
    if job.settings.exhaustive and pool.scheduler and 2 * plan.pending_photos <= pool.size:
        spread = partial(unwatched, renderer=ClusterRenderer(pool, job.source))
        return ((shard, update_shard(job, spread, shard)) for shard in plan.shards())
    if plan.photos == 1 and not pool.scheduler:
        with loading_kernels():  # while the network runs
            return [(shard, update_shard(job, unwatched, shard)) for shard in plan.shards()]
    return pool.map(partial(update_shard, job, watched), plan.shards(), if_killed=partial(update_shard, job, isolated))
