"""What the commands print. Results go to standard output, progress to standard error."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import TYPE_CHECKING

from typer import echo

if TYPE_CHECKING:
    from dollhouse.commands.status import Status

_LOG_SECONDS = 30  # between lines of progress, where there is no terminal to draw a bar on
_MOST_REASONS = 8

type _Show = Callable[[int, int, str], None]


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A callback that shows the count, the rate and the time left."""
    started = 0.0
    with _bar() if sys.stderr.isatty() else nullcontext(_log()) as show:

        def update(done: int, total: int) -> None:
            nonlocal started
            now = time.monotonic()
            started = started or now
            text = f"{done:,} of {total:,} {unit}"
            if done and now > started:
                rate = done / (now - started)
                text += f", {rate:.1f} a second, {timedelta(seconds=round((total - done) / rate))} left"
            show(done, total, text)

        yield update


@contextmanager
def _bar() -> Iterator[_Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    with Progress(BarColumn(), TextColumn("{task.description}"), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, total, text: bar.update(task, completed=done, total=total, description=text)


def _log() -> _Show:
    logged = -math.inf

    def show(done: int, total: int, text: str) -> None:
        nonlocal logged
        if time.monotonic() > logged + _LOG_SECONDS or done == total:
            logged = time.monotonic()
            echo(text, err=True)

    return show


def show_status(status: Status) -> None:
    pending = f", {status.pending:,} pending" if status.pending else ""
    echo(f"{status.photos:,} photos: {status.ok:,} ok, {status.rejected:,} rejected, {status.failed:,} failed{pending}")
    for reason, count in list(status.reasons.items())[:_MOST_REASONS]:
        echo(f"{count:>8,}  {reason}")
    if status.kept:
        echo(f"{status.kept:,} changed photos could not be matched anew, so their earlier rows are kept.")
    if status.seconds_per_photo:
        stages = ", ".join(f"{stage} {1000 * seconds:.0f}" for stage, seconds in status.seconds_per_photo.items())
        echo(f"Processor milliseconds per photo: {stages}")
    if status.seconds_left is not None:
        echo(f"About {timedelta(seconds=round(status.seconds_left))} left")


def show_some(heading: str, lines: list[str]) -> None:
    for line in lines[:_MOST_REASONS]:
        echo(f"{heading}: {line}")
    if len(lines) > _MOST_REASONS:
        echo(f"{heading}: {len(lines) - _MOST_REASONS:,} more")


def show_figures(figures: Mapping[str, object]) -> None:
    for name, value in figures.items():
        echo(f"{name:<36} {value}")
