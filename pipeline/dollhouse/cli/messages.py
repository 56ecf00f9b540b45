"""What the commands print. Results go to standard output, progress to standard error."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from typer import echo

if TYPE_CHECKING:
    from dollhouse.commands.status import Status

_LOG_SECONDS = 30  # between lines of progress, where there is no terminal to draw a bar on
_MOST_REASONS = 8


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A callback that shows the count, the rate and the time left."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    started = logged = 0.0
    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=None)

        def update(done: int, total: int) -> None:
            nonlocal started, logged
            now = time.monotonic()
            started = started or now
            text = f"{done:,} of {total:,} {unit}"
            if done and now > started:
                rate = done / (now - started)
                text += f", {rate:.1f} a second, {timedelta(seconds=round((total - done) / rate))} left"
            bar.update(task, completed=done, total=total, description=text)
            if not console.is_terminal and (now > logged + _LOG_SECONDS or done == total):
                logged = now
                echo(text, err=True)

        yield update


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
