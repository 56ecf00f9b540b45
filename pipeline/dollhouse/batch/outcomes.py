"""Matching a list of entries, where whatever goes wrong with one photo becomes its row."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from dollhouse.batch.job import Job
from dollhouse.cues.cues import RECORD, Cues
from dollhouse.cues.extraction import Prepared
from dollhouse.errors import DollhouseError, NoRoomError, UnreadablePhotoError
from dollhouse.matching.engine import Engine
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Placement
from dollhouse.store.results import Row, match_fields
from dollhouse.store.run import Run

Task = tuple[Entry, int]
"""An entry, and its slot in the run that lends its cues, or -1."""


@dataclass
class Outcome:
    """What became of one photo."""

    row: Row = field(default_factory=dict)
    record: Array | None = None
    objects: tuple[Placement, ...] = ()
    backends: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage, and turn what is the photo's fault into its row. A fault of the set-up stops the run."""
        started = time.thread_time()
        try:
            yield
        except UnreadablePhotoError as error:
            self.row |= failure(str(error))
        except NoRoomError as error:
            self.row |= {"status": "rejected", "reason": str(error)}
        except (DollhouseError, OSError):
            raise
        except Exception as error:
            if name == "read":  # a store's own errors: it has dropped out
                raise
            self.row |= failure(f"Dollhouse failed at the {name} stage ({error!r}). Please report this photo.")
        finally:
            self.seconds[name] = time.thread_time() - started


def failure(reason: str) -> Row:
    return {"status": "failed", "reason": reason}


def outcomes(
    engine: Engine, job: Job, tasks: Sequence[Task], alive: Callable[[], None], overlap: bool = True
) -> Iterator[Outcome]:
    """One outcome per task, in order. `alive` is called before each step that could hang."""
    lender = Run.open(job.cues_from) if job.cues_from else None
    needs_network = any(slot < 0 and entry.content for entry, slot in tasks)
    size = engine.network.batch_size if overlap and needs_network else 1
    batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    begun = ([_begin(engine, lender, *task, alive) for task in batch] for batch in batches)
    finished = _one_ahead(engine, begun) if size > 1 else (_add_cues(engine, batch) for batch in begun)
    for (entry, _), outcome in zip(tasks, itertools.chain.from_iterable(finished), strict=True):
        alive()
        if outcome.record is not None:
            with outcome.stage("match"):
                cues = Cues(outcome.record)
                outcome.row["width"], outcome.row["height"] = cues.photo_size
                match = engine.match(cues, entry.focal_px)
                outcome.row, outcome.objects = match_fields(match), match.scene.objects
                outcome.backends.append(f"renderer on {engine.models.renderer.description}")
        yield outcome


_Begun = list[tuple[Outcome, Prepared | None]]


def _begin(
    engine: Engine, lender: Run | None, entry: Entry, slot: int, alive: Callable[[], None]
) -> tuple[Outcome, Prepared | None]:
    """Find a photo's stored cues, or else do all that comes before the network."""
    alive()
    outcome, prepared = Outcome(), None
    with outcome.stage("read"):
        if lender and slot >= 0 and entry.content:
            outcome.record = lender.cues.read(slot, entry.content, RECORD)
        if outcome.record is None and content_hash(data := entry.read()) != entry.content:
            raise UnreadablePhotoError("The file changed during the run. Run the command again.")
    if outcome.record is None and not outcome.row:
        with outcome.stage("decode"):
            photo = decode(data)
    if outcome.record is None and not outcome.row:
        with outcome.stage("lines"):
            prepared = engine.prepare(photo)
    return outcome, prepared


def _add_cues(engine: Engine, batch: _Begun) -> list[Outcome]:
    if ready := [(outcome, prepared) for outcome, prepared in batch if prepared]:
        started = time.thread_time()
        for (outcome, _), cues in zip(ready, engine.cues([prepared for _, prepared in ready]), strict=True):
            outcome.record, outcome.backends = cues.record, [f"network on {engine.network.description}"]
            outcome.seconds["network"] = (time.thread_time() - started) / len(ready)
    return [outcome for outcome, _ in batch]


def _one_ahead(engine: Engine, batches: Iterator[_Begun]) -> Iterator[list[Outcome]]:
    """Let the GPU work on one batch while this thread decodes the next and matches the last."""
    with ThreadPoolExecutor(1) as gpu:
        waiting = None
        for batch in batches:
            previous, waiting = waiting, gpu.submit(_add_cues, engine, batch)
            if previous:
                yield previous.result()
        if waiting:
            yield waiting.result()
