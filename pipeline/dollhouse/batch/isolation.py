"""Surviving a photo that crashes or hangs its process.

A hang is turned into a crash by a watchdog that needs no GIL. A shard whose worker died is then done again in a child
process, which reports after each photo, so that the one at fault is known.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from dollhouse.batch.job import Job, worker_models
from dollhouse.batch.outcomes import Outcome, Task, failure, outcomes
from dollhouse.render.interface import Renderer

_TRIES = 2  # a process can also be killed for reasons that are not the photo's


def unwatched(job: Job, tasks: Sequence[Task], renderer: Renderer | None = None) -> Iterator[Outcome]:
    """The outcomes, from the user's own process, which must not be made to exit."""
    models = job.models
    if renderer:
        models = replace(models, search=replace(models.search, renderer_choice=renderer))
    return outcomes(models, job, tasks, lambda on: None)


def watched(job: Job, tasks: Sequence[Task], overlap: bool = True) -> Iterator[Outcome]:
    """The outcomes, from this process, which exits if one step takes longer than the job allows."""

    def watch(on: bool) -> None:
        if on:
            faulthandler.dump_traceback_later(job.photo_timeout, exit=True, file=2)
        else:
            faulthandler.cancel_dump_traceback_later()

    models = worker_models(job)
    try:
        yield from outcomes(models, job, tasks, watch, overlap)
    finally:
        watch(False)


def isolated(job: Job, tasks: Sequence[Task]) -> Iterator[Outcome]:
    """The outcomes, from child processes."""
    done = deaths = 0
    while done < len(tasks):
        for outcome in _from_child(job, tasks[done:]):
            yield outcome
            done, deaths = done + 1, 0
        deaths += 1
        if done < len(tasks) and deaths == _TRIES:
            advice = "Save it again with another program, or leave it out."
            yield Outcome(failure(f"The photo crashed its process, or took over {job.photo_timeout:g} s. {advice}"))
            done, deaths = done + 1, 0


def _from_child(job: Job, tasks: Sequence[Task]) -> Iterator[Outcome]:
    command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError), child.stdin:
            pickle.dump((job, tasks), child.stdin)
        with suppress(EOFError, pickle.UnpicklingError):
            while isinstance(answer := pickle.load(child.stdout), Outcome):
                yield answer
            raise answer


def serve() -> None:
    """The child: tasks on standard input, outcomes on standard output."""
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # what a library prints must not reach the pipe
        try:
            job, tasks = pickle.load(sys.stdin.buffer)
            for outcome in watched(job, tasks, overlap=False):
                pickle.dump(outcome, answers)
                answers.flush()
        except Exception as error:
            pickle.dump(error, answers)
