"""Bringing one shard up to date: keep the rows that still hold, match what is missing, copy duplicates."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from dollhouse.batch.job import Job
from dollhouse.batch.outcomes import Outcome, Task
from dollhouse.cues.stored import read_cues, usable
from dollhouse.photos.entries import Entry
from dollhouse.scene.arrays import Array
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import work_digest
from dollhouse.store.planning import Shard
from dollhouse.store.receipts import Receipt, write_receipts
from dollhouse.store.records import Done
from dollhouse.store.results import Row
from dollhouse.store.run import Run

Matching = Callable[[Job, Sequence[Task]], Iterable[Outcome]]


class Report(NamedTuple):
    """How many photos were matched, and with what."""

    matched: int
    backends: set[str]


def update_shard(job: Job, matching: Matching, shard: Shard) -> Report:
    """Write the shard's meshes, cues, results and, last, its done record."""
    update = _ShardUpdate(job, matching, shard)
    update.match(update.originals_to_match())
    update.match(update.copy_duplicates())
    update.write()
    matched = [outcome for outcome in update.tried.values() if not outcome.reused]
    return Report(len(matched), {backend for outcome in matched for backend in outcome.backends})


class _ShardUpdate:
    """Entries go by their number in the shard."""

    def __init__(self, job: Job, matching: Matching, shard: Shard) -> None:
        self._job, self._matching, self._shard = job, matching, shard
        self._run, self._first_slot = Run.open(job.run), shard.number * SHARD_CAPACITY
        self._lender = Run.open(job.cues_from) if job.cues_from else None
        self._rows = cache(lambda number: {row["id"]: row for row in self._run.results(number).to_pylist()})
        self._earlier = [self._stored(slot, entry.id) for slot, entry in enumerate(shard.entries, self._first_slot)]
        self._outcomes: dict[int, Outcome] = {}
        self.tried: dict[int, Outcome] = {}

    def _stored(self, slot: int, id_: str) -> Outcome | None:
        if (row := self._rows(slot // SHARD_CAPACITY).get(id_)) is None:
            return None
        content = row["content_hash"]
        return Outcome(row, read_cues(self._run, slot, content), content)

    def originals_to_match(self) -> list[int]:
        missing = []
        for i, (entry, earlier) in enumerate(zip(self._shard.entries, self._earlier, strict=True)):
            if self._shard.originals[i] == self._first_slot + i:
                failed_just_now = earlier and not self._shard.first_pass and _failed_for(entry, earlier)
                if earlier and (_finished_for(entry, earlier) or failed_just_now):
                    self._outcomes[i] = replace(earlier, row=earlier.row | {"duplicate_of": None})
                else:
                    missing.append(i)
        return missing

    def copy_duplicates(self) -> list[int]:
        """Returns those whose original has failed: they may be readable where it is not."""
        orphans = []
        for i, (slot, key) in enumerate(zip(self._shard.originals, self._shard.original_keys, strict=True)):
            elsewhere = slot < self._first_slot
            if slot == self._first_slot + i or (elsewhere and self._shard.first_pass):
                continue
            entry, original_id = self._shard.entries[i], f"{key:016x}"
            original = self._stored(slot, original_id) if elsewhere else self._outcomes[slot - self._first_slot]
            if original and original.finished and (not elsewhere or _finished_for(entry, original)):
                self._outcomes[i] = replace(original, row=original.row | {"duplicate_of": original_id})
            else:
                orphans.append(i)
        return orphans

    def match(self, numbers: list[int]) -> None:
        tasks = [Task(self._shard.entries[i], self._head_start(i)) for i in numbers]
        for i, outcome in zip(numbers, self._matching(self._job, tasks) if tasks else (), strict=True):
            entry = self._shard.entries[i]
            outcome.content = outcome.content or entry.content
            digest = work_digest(entry._replace(content=outcome.content))
            outcome.row = outcome.row | {"content_hash": outcome.content, "digest": digest, "duplicate_of": None}
            self._outcomes[i] = self.tried[i] = outcome

    def _head_start(self, i: int) -> Outcome | None:
        """Stored cues that may serve an entry, with the finished row if that would too."""
        entry, earlier = self._shard.entries[i], self._earlier[i]
        if earlier and earlier.cues and entry.content in (None, earlier.content):
            holds = _finished_for(entry._replace(content=earlier.content), earlier)
            return Outcome(earlier.row if holds else {}, earlier.cues, earlier.content)
        slot = self._shard.lent_slots[i]
        for lent in self._lender.cues.held(slot) if self._lender and slot >= 0 else ():
            if cues := usable(lent):
                return Outcome(cues=cues, content=lent.content)
        return None

    def write(self) -> None:
        """A failure never replaces a finished row, and a duplicate that must wait keeps the row that it has."""
        entries, run, number = self._shard.entries, self._run, self._shard.number
        kept = [
            i
            for i, outcome in self._outcomes.items()
            if not outcome.finished and (earlier := self._earlier[i]) and earlier.finished
        ]
        final = [None if i in kept else self._outcomes.get(i) for i in range(len(entries))]
        final = [outcome or earlier for outcome, earlier in zip(final, self._earlier, strict=True)]
        rows = [outcome.row | self._listed(entry) for entry, outcome in zip(entries, final, strict=True) if outcome]
        run.keep_shapes([item for outcome in self.tried.values() for item in outcome.objects])
        write_receipts(run, number, self._receipts())
        run.cues.write(number, list(map(_stored_cues, final)))
        run.write_results(number, rows)
        if len(self._outcomes) == len(entries):
            run.mark_done(number, self._done(rows, [self._outcomes[i].row["reason"] for i in kept]))

    def _listed(self, entry: Entry) -> Row:
        carried = {name: (entry.carried or {}).get(column) for column, name in self._run.header.carried_names.items()}
        return {"id": entry.id, "path": entry.path, "name": entry.name} | carried

    def _receipts(self) -> dict[int, Receipt]:
        return {
            self._first_slot + i: Receipt(outcome.content, outcome.stamp)
            for i, outcome in self.tried.items()
            if self._shard.entries[i].on_web and outcome.content
        }

    def _done(self, rows: list[Row], kept_despite: list[str]) -> Done:
        reasons = [f"{row['status']}: {row['reason']}" for row in rows if row["status"] != "ok"]
        seconds = Counter[str]()
        for outcome in self.tried.values():
            seconds.update(outcome.seconds)
        return Done(
            fingerprint=self._shard.fingerprint,
            counts=Counter(row["status"] for row in rows),
            reasons=Counter(reasons + [f"kept: {reason}" for reason in kept_despite]),
            seconds=dict(sorted(seconds.items())),
            matched=len(self.tried),
            finished_at=time.time(),
            kept=len(kept_despite),
        )


def _stored_cues(outcome: Outcome | None) -> tuple[str, Array] | None:
    return (outcome.content, outcome.cues.record) if outcome and outcome.content and outcome.cues else None


def _finished_for(entry: Entry, outcome: Outcome) -> bool:
    return outcome.finished and outcome.cues is not None and outcome.row["digest"] == work_digest(entry)


def _failed_for(entry: Entry, outcome: Outcome) -> bool:
    return not outcome.finished and outcome.row["digest"] == work_digest(entry)
