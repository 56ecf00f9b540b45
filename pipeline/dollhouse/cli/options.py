"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Run = Annotated[str, Argument(metavar="RUN", help="A folder written by `dollhouse match`.", show_default=False)]
Sources = Annotated[list[str], Argument(metavar="SOURCE...", help="Photos, folders, globs, archives, manifests.")]
Focal = Annotated[float | None, Option(metavar="F", help="The focal length, in full-size pixels.")]
Out = Annotated[str, Option(metavar="DIR", help="A new or empty folder to write into.", show_default=False)]
Catalog = Annotated[str | None, Option(metavar="DIR", help="A catalog's folder.")]
Sample = Annotated[int | None, Option(min=1, metavar="N", help="Use only this many photos, chosen at random.")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Local worker processes; one per core if left out.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Join this Dask scheduler instead.")]
Renderer = Annotated[Literal["auto", "cpu", "gl"], Option(help="auto scores with OpenGL only on a real GPU.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Photo = Annotated[str, Option(metavar="NAME", help="A photo's id, path or unique file name.", show_default=False)]
MinConfidence = Annotated[float, Option(metavar="C", help="Leave out less confident rooms.")]
GroupBy = Annotated[str | None, Option(metavar="COLUMN", help="A manifest's column, such as a listing id.")]
Merged = Annotated[bool, Option("--merged", help="Take the rooms of `dollhouse merge`, not each photo's own.")]
Units = Annotated[Literal["metric", "imperial"], Option(help="Of plans and pages. Data is always in metres.")]
Fold = Annotated[bool, Option("--fold", help="Show near-duplicate photos once.")]
Truth = Annotated[Path, Option(metavar="DIR", help="Labelled photos: see docs/training.md.", show_default=False)]
