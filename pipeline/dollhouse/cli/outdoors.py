"""The commands for outdoor photos."""

from typing import Annotated

from typer import Argument, Option, Typer, echo

import dollhouse
from dollhouse.cli import options
from dollhouse.cli.messages import progress_bar, show_figures, show_some
from dollhouse.errors import DollhouseError

app = Typer()

_Right = Annotated[str | None, Option(metavar="SOURCE", help="The right photos of stereo pairs, named alike.")]


@app.command()
def popup(
    sources: options.Sources,
    out: options.Out,
    right: _Right = None,
    calibration: Annotated[str | None, Option(metavar="FILE_OR_DIR", help="KITTI's or OpenCV's.")] = None,
    camera_height: Annotated[float, Option(metavar="M", help="Gives the scale, where no calibration does.")] = 1.6,
    focal_px: options.Focal = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Turn outdoor photos or stereo pairs into textured pop-up models.

    Example: dollhouse popup left/ --right right/ --calibration calib/ --out streets
    """
    arguments = locals().copy()
    with progress_bar("photos") as progress:
        done = dollhouse.popup(**arguments, progress=progress)
    failures = [f"{path}: {reason}" for path, reason in done.failed.items()]
    if not done.models:
        raise DollhouseError(f"No model could be made. {failures[0]}")
    show_some("Failed", failures)
    echo(f"{done.models:,} models are in {done.out}")


@app.command()
def calibrate_stereo(
    left: Annotated[str, Argument(metavar="SOURCE", help="The left photos of a checkerboard, or MPO files.")],
    out: Annotated[str, Option(metavar="FILE", help="A .yml, .xml or .json file to write.")],
    square: Annotated[float, Option(metavar="M", help="The side of one square, in metres.")],
    right: _Right = None,
    board: Annotated[tuple[int, int], Option(metavar="ACROSS DOWN", help="The inner corners.")] = (9, 6),
) -> None:
    """Calibrate a stereo camera from pairs that show a checkerboard.

    Example: dollhouse calibrate-stereo left/ --right right/ --square 0.025 --out rig.yml
    """
    show_figures(dollhouse.calibrate_stereo(**locals())._asdict())
