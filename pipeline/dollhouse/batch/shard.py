"""Bringing one shard up to date: keep the rows that still hold, match what is missing, copy duplicates."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from dollhouse.batch.job import Job
from dollhouse.batch.outcomes import Outcome, Task
from dollhouse.cues.cues import RECORD
from dollhouse.photos.entries import Entry
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import work_digest
from dollhouse.store.planning import Shard
from dollhouse.store.results import Row, carried_names
from dollhouse.store.run import Done, Run

Matching = Callable[[Job, Sequence[Task]], Iterable[Outcome]]


class Report(NamedTuple):
    """How many photos were matched, and with what."""

    matched: int
    backends: set[str]


def update_shard(job: Job, matching: Matching, shard: Shard) -> Report:
    """Write the shard's meshes, cues, results and, last, its done record."""
    run, first = Run.open(job.run), shard.number * SHARD_CAPACITY

    @cache
    def stored_rows(number: int) -> dict[str | None, Row]:
        return {row["digest"]: row for row in reversed(run.results(number).to_pylist())}

    def stored(slot: int, entry: Entry) -> Outcome | None:
        row = stored_rows(slot // SHARD_CAPACITY).get(work_digest(entry))
        if row is None or entry.content is None:
            return None
        return Outcome(row, run.cues.read(slot, entry.content, RECORD))

    results: dict[int, Outcome] = {}
    missing = []
    for i, entry in enumerate(shard.entries):
        if shard.originals[i] == first + i:
            kept = stored(first + i, entry)
            if kept and kept.row["status"] != "failed" and kept.record is not None:
                results[i] = kept
            else:
                missing.append(i)
    tasks = [(shard.entries[i], shard.stored_at[i]) for i in missing]
    results |= zip(missing, matching(job, tasks) if tasks else (), strict=True)

    rows, names = [], carried_names(run.carried)
    for i, (entry, original) in enumerate(zip(shard.entries, shard.originals, strict=True)):
        duplicate_of = None
        if original != first + i:
            if original >= first:
                results[i], duplicate_of = results[original - first], shard.entries[original - first].id
            elif shard.may_copy and (copied := stored(original, entry)):
                results[i], duplicate_of = copied, copied.row["id"]
            else:
                continue
        own = {"id": entry.id, "path": entry.path, "name": entry.name, "digest": work_digest(entry)}
        carried = {name: (entry.carried or {}).get(column) for column, name in names.items()}
        rows.append(results[i].row | own | carried | {"duplicate_of": duplicate_of})

    run.keep_shapes([item for outcome in results.values() for item in outcome.objects])
    records = [(entry.content, results[i].record if i in results else None) for i, entry in enumerate(shard.entries)]
    run.cues.write(shard.number, [(key, record) if key and record is not None else None for key, record in records])
    run.write_results(shard.number, rows)
    if len(rows) == len(shard.entries):
        run.mark_done(shard.number, _done(shard, rows, [results[i] for i in missing]))
    return Report(len(missing), {backend for i in missing for backend in results[i].backends})


def _done(shard: Shard, rows: list[Row], matched: list[Outcome]) -> Done:
    stages = {stage for outcome in matched for stage in outcome.seconds}
    return Done(
        fingerprint=shard.fingerprint,
        counts=Counter(row["status"] for row in rows),
        reasons=Counter(f"{row['status']}: {row['reason']}" for row in rows if row["status"] != "ok"),
        seconds={stage: sum(outcome.seconds.get(stage, 0) for outcome in matched) for stage in sorted(stages)},
        matched=len(matched),
        finished_at=time.time(),
    )
