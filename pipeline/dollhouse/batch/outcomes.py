"""Matching a list of entries, where whatever goes wrong with one photo becomes its row."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dollhouse.batch.job import Job
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import Prepared
from dollhouse.errors import DollhouseError, NoRoomError, UnreadablePhotoError
from dollhouse.matching.engine import Engine
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.photos.lenses import WrongLensError
from dollhouse.photos.reading import Read, reads
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Placement
from dollhouse.store.results import Row, match_fields
from dollhouse.urls import scrubbed

Watch = Callable[[bool], None]
"""Is called with True before each step that could hang, and with False before a wait that has its own limit."""


@dataclass
class Outcome:
    """What became of one photo."""

    row: Row = field(default_factory=dict)
    record: Array | None = None
    content: str | None = None
    """The hash of the bytes that the row and the record were made from."""
    stamp: str | None = None
    reused: bool = False
    """Whether the photo turned out to be the one whose row was there already."""
    objects: tuple[Placement, ...] = ()
    backends: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return self.row["status"] != "failed"

    @property
    def stored_cues(self) -> tuple[str, Array] | None:
        return (self.content, self.record) if self.content and self.record is not None else None

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage, and turn what is the photo's fault into its row. A fault of the set-up stops the run."""
        started = time.thread_time()
        try:
            yield
        except (UnreadablePhotoError, WrongLensError) as error:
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


class Task(NamedTuple):
    """An entry, and what is stored for some content that it may have: cues, and perhaps a row."""

    entry: Entry
    known: Outcome | None = None

    @property
    def needs_file(self) -> bool:
        return not (self.known and self.known.content == self.entry.content)


def failure(reason: str) -> Row:
    return {"status": "failed", "reason": scrubbed(reason)}


def outcomes(engine: Engine, job: Job, tasks: Sequence[Task], watch: Watch, overlap: bool = True) -> Iterator[Outcome]:
    """One outcome per task, in order."""
    files = reads((task.entry for task in tasks if task.needs_file), job.web_limits)
    needs_network = any(not task.known and (task.entry.content or task.entry.on_web) for task in tasks)
    size = engine.network.batch_size if overlap and needs_network else 1
    batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    begun = ([_begin(engine, task, files, watch) for task in batch] for batch in batches)
    finished = _one_ahead(engine, begun) if size > 1 else (_add_cues(engine, batch) for batch in begun)
    for (entry, _), outcome in zip(tasks, itertools.chain.from_iterable(finished), strict=True):
        watch(True)
        if outcome.record is not None and not outcome.row:
            with outcome.stage("match"):
                cues = Cues(outcome.record)
                outcome.row["width"], outcome.row["height"] = cues.photo_size
                match = engine.match(cues, entry.focal_px)
                outcome.row, outcome.objects = match_fields(match), match.scene.objects
                outcome.backends.append(f"renderer on {engine.models.renderer.description}")
        yield outcome


_Begun = list[tuple[Outcome, Prepared | None]]


def _begin(engine: Engine, task: Task, files: Iterator[Read], watch: Watch) -> tuple[Outcome, Prepared | None]:
    """Take what is known of a photo, or else do all that comes before the network."""
    (entry, known), outcome, prepared = task, Outcome(), None
    watch(not entry.on_web)
    with outcome.stage("read"):
        if task.needs_file:
            data, outcome.stamp = next(files)()
            content = content_hash(data)
            if content != entry.content and not entry.on_web:
                raise UnreadablePhotoError("The file changed during the run. Run the command again.")
            outcome.content = content
    watch(True)
    lent_by_place = known and not known.row and not entry.content  # the best there is, if the photo cannot be read
    if known and (not task.needs_file or outcome.content == known.content or (outcome.row and lent_by_place)):
        return replace(known, stamp=outcome.stamp or entry.stamp, reused=bool(known.row)), None
    if not outcome.row:
        with outcome.stage("decode"):
            photo = decode(data)
    if not outcome.row:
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
