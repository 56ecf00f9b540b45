"""Matching a list of entries, where whatever goes wrong with one photo becomes its row."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dollhouse.batch.job import Job
from dollhouse.cues.cues import Cues
from dollhouse.errors import DollhouseError, NoRoomError, UnreadablePhotoError
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.photos.lenses import WrongLensError
from dollhouse.photos.reading import Read, reads
from dollhouse.pipeline import Models, Trace, match_photo
from dollhouse.scene.furnished import Placement
from dollhouse.store.results import Row, match_fields
from dollhouse.urls import scrubbed

Watch = Callable[[bool], None]
"""Is called with True before each step that could hang, and with False before a wait that has its own limit."""


@dataclass
class Outcome:
    """What became of one photo."""

    row: Row = field(default_factory=dict)
    cues: Cues | None = None
    content: str | None = None
    """The hash of the bytes that the row and the cues were made from."""
    stamp: str | None = None
    reused: bool = False
    """Whether the photo turned out to be the one whose row was there already."""
    objects: tuple[Placement, ...] = ()
    backends: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return self.row["status"] != "failed"


class Task(NamedTuple):
    """An entry, and what is stored for some content that it may have: cues, and perhaps a row."""

    entry: Entry
    known: Outcome | None = None

    @property
    def needs_file(self) -> bool:
        return not (self.known and self.known.content == self.entry.content)


def failure(reason: str) -> Row:
    return {"status": "failed", "reason": scrubbed(reason)}


def outcomes(models: Models, job: Job, tasks: Sequence[Task], watch: Watch, overlap: bool = True) -> Iterator[Outcome]:
    """One outcome per task, in order. With `overlap`, a GPU is given the photos in batches."""
    files = reads((task.entry for task in tasks if task.needs_file), job.web_limits)
    begun, for_photos = itertools.tee(_begin(task, files, watch) for task in tasks)
    photos = (photo for _, photo in for_photos)
    needs_network = any(not task.known and (task.entry.content or task.entry.on_web) for task in tasks)
    if overlap and needs_network and models.extractor.network.batch_size > 1:
        photos = (photo for photo in models.extractor.in_batches(photos, job.settings.work.patches))
    for task, (outcome, source), photo in zip(tasks, begun, photos, strict=True):
        watch(True)
        if photo is not None:
            _match(outcome, photo, models, job, task.entry)
        if isinstance(source, bytes) and outcome.cues:
            outcome.backends.append(f"network on {models.extractor.network.description}")
        yield outcome


def _begin(task: Task, files: Iterator[Read], watch: Watch) -> tuple[Outcome, bytes | Cues | None]:
    """What is known of a photo, and what is left to match: its file, its stored cues, or nothing."""
    (entry, known), outcome, data = task, Outcome(), None
    watch(not entry.on_web)
    with _step(outcome, "read"):
        if task.needs_file:
            data, outcome.stamp = next(files)()
            content = content_hash(data)
            if content != entry.content and not entry.on_web:
                raise UnreadablePhotoError("The file changed during the run. Run the command again.")
            outcome.content = content
    watch(True)
    lent_by_place = known and not known.row and not entry.content  # the best there is, if the photo cannot be read
    if known and (not task.needs_file or outcome.content == known.content or (outcome.row and lent_by_place)):
        outcome = replace(known, stamp=outcome.stamp or entry.stamp, reused=bool(known.row))
        return outcome, None if known.row else known.cues
    return outcome, None if outcome.row else data


def _match(outcome: Outcome, photo: bytes | Cues, models: Models, job: Job, entry: Entry) -> None:
    with _step(outcome, "match") as trace:
        match = match_photo(photo, models, job.settings.for_photo(entry.focal_px, entry.stated), trace=trace)
        outcome.row, outcome.objects = match_fields(match), match.scene.objects
        outcome.backends.append(f"renderer on {models.search.renderer.description}")
    if trace.cues:
        outcome.cues = trace.cues.packed()
        outcome.row["width"], outcome.row["height"] = trace.cues.photo_size


@contextmanager
def _step(outcome: Outcome, name: str) -> Iterator[Trace]:
    """Time a step, and turn what is the photo's fault into its row. A fault of the set-up stops the run."""
    trace = Trace(outcome.seconds)
    try:
        with trace.timing(name):
            yield trace
    except (UnreadablePhotoError, WrongLensError) as error:
        outcome.row = failure(str(error))
    except NoRoomError as error:
        outcome.row = {"status": "rejected", "reason": str(error)}
    except DollhouseError, OSError:
        raise
    except Exception as error:
        if name == "read":  # a store's own errors: it has dropped out
            raise
        outcome.row = failure(f"Dollhouse failed on it ({error!r}). Please report this photo.")
