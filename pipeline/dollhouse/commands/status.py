"""How far a run has come."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from dollhouse.io.files import printable
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan
from dollhouse.store.run import Run

_RECENT_SECONDS = 600  # the rate is that of the shards finished this recently


@dataclass(frozen=True)
class Status:
    """Counts of a run's finished shards."""

    run: str
    photos: int
    ok: int
    rejected: int
    failed: int
    reasons: dict[str, int]
    seconds_per_photo: dict[str, float]
    """Of processor time, by stage."""
    seconds_left: float | None
    """At the recent rate; None if the run is finished, has stalled, or has only just begun."""
    kept: int
    """Of those counted, the rows of photos that have changed since, and could not be matched anew."""

    @property
    def pending(self) -> int:
        return self.photos - self.ok - self.rejected - self.failed


def status(run: str | Path) -> Status:
    """Progress, reasons and timings. It works while the run is being matched."""
    opened = Run.open(run)
    return status_of(opened, Plan(Manifest(opened)))


def status_of(run: Run, plan: Plan) -> Status:
    photos = plan.photos
    records = sorted(plan.done.values(), key=lambda record: record.finished_at)
    counts, reasons, seconds = Counter[str](), Counter[str](), Counter[str]()
    for record in records:
        counts.update(record.counts)
        reasons.update(record.reasons)
        seconds.update(record.seconds)
    matched, pending = sum(record.matched for record in records), photos - counts.total()
    recent = [record for record in records if record.finished_at > time.time() - _RECENT_SECONDS]
    left = None
    if pending and len(recent) > 1:
        elapsed = recent[-1].finished_at - recent[0].finished_at
        left = pending * elapsed / sum(sum(record.counts.values()) for record in recent[1:])
    per_photo = {stage: total / max(matched, 1) for stage, total in seconds.items()}
    tally = counts["ok"], counts["rejected"], counts["failed"]
    kept = sum(record.kept for record in records)
    return Status(printable(str(run.folder)), photos, *tally, dict(reasons.most_common()), per_photo, left, kept)
