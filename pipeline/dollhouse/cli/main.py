"""The `dollhouse` command. Heavy libraries load only when a command runs, so that help is instant."""

import atexit
import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option, Typer, echo

import dollhouse
from dollhouse.cli import catalog, options, outdoors, rooms, train
from dollhouse.cli.messages import progress_bar, show_figures, show_status
from dollhouse.errors import DollhouseError, UsageError, is_storage_error, storage_failure

_OBJECTS_PER_COLLECTION = 200_000  # importing makes several times as many, and no garbage

app = Typer(
    help="Turn room photos into furnished 3D rooms in metres.\n\nExample: dollhouse match photos/ --out run",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(rooms.app)
app.add_typer(outdoors.app)
app.add_typer(catalog.app, name="catalog")
app.add_typer(train.app, name="train")


@app.command()
def match(
    sources: options.Sources,
    out: Annotated[str, Option(metavar="RUN", help="The run's folder. The same command again resumes.")],
    path_column: Annotated[str | None, Option(metavar="NAME", help="The manifests' column of photos.")] = None,
    catalog: options.Catalog = None,
    preset: Annotated[Literal["fast", "default", "best"], Option(help="How much work each photo gets.")] = "default",
    cues_from: Annotated[str | None, Option(metavar="RUN", help="Reuse this run's cues, without the network.")] = None,
    layouts_from: Annotated[str | None, Option(metavar="RUN", help="Also try the rooms of its similar photos.")] = None,
    focal_px: options.Focal = None,
    camera_height: Annotated[float | None, Option(metavar="M", help="Above the floor; it fixes the scale.")] = None,
    ceiling_height: Annotated[float | None, Option(metavar="M", help="It fixes the scale where it shows.")] = None,
    exhaustive: Annotated[bool, Option("--exhaustive", help="Score every hypothesis in every viewpoint.")] = False,
    refine: Annotated[bool, Option(help="Move, swap, add and drop pieces after the search.")] = True,
    layout_only: Annotated[bool, Option("--layout-only", help="Fit the camera and walls, with no furniture.")] = False,
    reject: Annotated[bool, Option(help="Turn away pictures that do not look like a photo of a room.")] = True,
    renderer: options.Renderer = "auto",
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where the cue network runs.")] = "auto",
    photo_timeout: Annotated[float, Option(min=1, metavar="SECONDS", help="After this, a photo has hung.")] = 180,
    connections: Annotated[int | None, Option(min=1, metavar="N", help="The most to one web host at once.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a furnished room to every photo.

    Example: dollhouse match photos/ --out run
    """
    arguments = locals().copy()
    with progress_bar("photos") as progress:
        summary = dollhouse.match(**arguments, progress=progress)
    show_status(summary)
    echo(f"Matched {summary.matched:,} now{''.join(f'; {backend}' for backend in summary.backends)}")
    if summary.moved:
        echo(f"{summary.moved:,} photos have moved, and keep their rows.")
    if summary.missing:
        echo(f"{summary.missing:,} photos are no longer where they were listed. Their rows stay.")
    if summary.pending:
        raise DollhouseError("Some photos changed during the run. Run the command again.")
    if summary.failed == summary.photos:
        raise DollhouseError("No photo could be read and matched: the reasons are above.")
    echo(f"Results are in {summary.run}/results. Next: dollhouse report, or dollhouse export.")


@app.command()
def status(run: options.Run, as_json: options.Json = False) -> None:
    """Show a run's progress, reasons and timings, also while it runs.

    Example: dollhouse status run
    """
    found = dollhouse.status(run)
    if as_json:
        echo(json.dumps(asdict(found) | {"pending": found.pending}))
    else:
        show_status(found)


@app.command()
def merge(
    run: options.Run,
    by: Annotated[str, Option(metavar="COLUMN", help="A manifest's column, such as a listing id.", show_default=False)],
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find the photos that show the same room, and fit one room to them.

    Example: dollhouse merge run --by listing
    """
    arguments = locals().copy()
    with progress_bar("photos") as progress:
        done = dollhouse.merge(**arguments, progress=progress)
    echo(
        f"{done.photos:,} photos show {done.rooms:,} rooms, {done.merged:,} of them in several; {done.redone:,} redone"
    )
    if done.without_photo:
        echo(f"{done.without_photo:,} photos have moved, changed or expired, so only their rooms could be compared.")
    echo(f"The rooms are in {run}/rooms. Next: give --merged to measure, export, search or report.")


@app.command()
def export(
    run: options.Run,
    out: options.Out,
    merged: options.Merged = False,
    photos: Annotated[list[str] | None, Option("--photo", metavar="NAME", help="An id, path or file name.")] = None,
    format: Annotated[Literal["scenes", "coco", "mjcf", "usd"], Option(help="coco is one file for all.")] = "scenes",
    textures: Annotated[bool, Option(help="Without them, no file holds any of the photo's pixels.")] = True,
    units: options.Units = "metric",
    min_confidence: options.MinConfidence = 0,
    renderer: Annotated[Literal["auto", "cpu", "gl"], Option(help="What draws the maps; auto is cpu.")] = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write each room as JSON, glTF, a floor plan, an overlay and maps; or for a simulator.

    Example: dollhouse export run --out scenes
    """
    arguments: dict[str, Any] = locals() | {"photos": photos or ()}
    with progress_bar("scenes") as progress:
        exported = dollhouse.export(**arguments, progress=progress)
    echo(f"Wrote {exported.scenes:,} scenes to {exported.out}")
    if exported.removed:
        echo(f"Removed {exported.removed:,} scenes of an earlier export that no longer qualify.")
    if exported.without_photo:
        echo(f"{exported.without_photo:,} photos have moved, changed or expired, so their rooms have no textures.")


@app.command()
def report(
    run: options.Run,
    merged: options.Merged = False,
    group_by: options.GroupBy = None,
    fold: options.Fold = False,
    units: options.Units = "metric",
    out: Annotated[str | None, Option(metavar="DIR", help="A folder to write into; RUN/report if left out.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write a page to browse the rooms on, and print its path.

    Example: dollhouse report run
    """
    echo(dollhouse.report(**locals(), announce=lambda notice: echo(notice, err=True)))


@app.command()
def score(
    run: options.Run,
    catalog: options.Catalog = None,
    sample: options.Sample = None,
    renderer: options.Renderer = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write the photo x viewpoint x hypothesis x feature tensor to RUN/scores.zarr.

    Example: dollhouse score run --sample 10
    """
    arguments = locals().copy()

    def announce(shape: tuple[int, ...], size: int) -> None:
        echo(f"The tensor is {' x '.join(map(str, shape))}: {size / 1e6:,.0f} MB before compression.")

    with progress_bar("blocks") as progress:
        dollhouse.score(**arguments, announce=announce, progress=progress)
    echo(f"Wrote {run}/scores.zarr")


@app.command()
def evaluate(run: options.Run, truth: options.Truth, merged: options.Merged = False) -> None:
    """Measure a run against labelled photos, and write a table, JSON and plots to RUN/evaluation.

    Example: dollhouse evaluate run --truth labelled/
    """
    show_figures(dollhouse.evaluate(run, truth, merged=merged))


@app.command()
def synthesize(
    out: options.Out,
    count: Annotated[int, Option(min=1, help="How many pictures.")] = 100,
    seed: Annotated[int, Option(min=1, help="Each seed gives other furniture and rooms than the catalog's.")] = 1,
    field_deg: Annotated[tuple[float, float], Option(help="The range of horizontal fields of view.")] = (45, 105),
    unfurnished: Annotated[bool, Option("--unfurnished", help="Leave the rooms empty.")] = False,
    path_traced: Annotated[bool, Option("--path-traced", help="Light them with Mitsuba: slow.")] = False,
    plain: Annotated[bool, Option("--plain", help="Only boxes, without doors or windows.")] = False,
    homes: Annotated[bool, Option("--homes", help="Four rooms to a home, each from two opposite corners.")] = False,
) -> None:
    """Render rooms whose truth is known, as a labelled folder.

    Example: dollhouse synthesize --out rendered --count 50
    """
    arguments = locals().copy()
    with progress_bar("pictures") as progress:
        dollhouse.synthesize(**arguments, progress=progress)
    echo(f"Wrote {out}")


@app.command()
def fetch(out: Annotated[Path, Option(metavar="DIR", help="Where to put the weights.")]) -> None:
    """Stage the models for machines with no network.

    Example: dollhouse fetch --out models
    """
    echo(f"Copy the folder if need be, and set DOLLHOUSE_MODELS={dollhouse.fetch(out)}")


@app.command()
def doctor(scheduler: options.Scheduler = None) -> None:
    """Check the weights, the renderer and the cluster.

    Example: dollhouse doctor --scheduler tls://scheduler:8786
    """
    checks = dollhouse.doctor(scheduler=scheduler)
    for check in checks:
        echo(f"{'ok' if check.passed else 'FAILED':<7}{check.name}: {check.detail}")
    raise Exit(not all(check.passed for check in checks))


def run() -> None:
    """Exit with 0 if the job finished, 1 if it could not, and 2 on wrong usage."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    exit_status = 1
    atexit.register(lambda: _leave(exit_status))  # the first to be registered is the last to run
    exit_status = _exit_status()
    sys.exit(exit_status)


def _exit_status() -> int:
    try:
        app()
    except SystemExit as finished:
        return int(finished.code or 0)
    except Exception as error:
        if not (isinstance(error, DollhouseError) or is_storage_error(error)):
            raise
        echo(f"Error: {error if isinstance(error, DollhouseError) else storage_failure(error)}", err=True)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _leave(status: int) -> None:
    """Once threads have ended and libraries have tidied up. Freeing their objects one by one would take 0.15 s."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
