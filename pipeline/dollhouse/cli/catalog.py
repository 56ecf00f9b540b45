"""`dollhouse catalog`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer, echo

import dollhouse
from dollhouse.cli import options
from dollhouse.cli.messages import progress_bar, show_figures, show_some

app = Typer(help="Build, correct and inspect catalogs.\n\nExample: dollhouse catalog show", no_args_is_help=True)


@app.command()
def build(
    sources: Annotated[list[str], Argument(metavar="FILE_OR_DIR...", help="3D files, folders, CSV tables or runs.")],
    out: options.Out,
    extend: Annotated[bool, Option("--extend", help="Keep the built-in pieces and rooms beside yours.")] = False,
    units: Annotated[Literal["m", "cm", "mm", "in", "ft"] | None, Option(help="Overrules mesh files' own.")] = None,
    up: Annotated[Literal["x", "y", "z"] | None, Option(help="Overrules mesh files' up axis.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Make a catalog of your own furniture and rooms.

    Example: dollhouse catalog build models/ products.csv --out my-catalog
    """
    arguments = locals().copy()
    with progress_bar("steps") as progress:
        built = dollhouse.build_catalog(**arguments, progress=progress)
    echo(f"{built.pieces:,} pieces imported, of which {built.unmatched:,} are decoration and are never matched")
    echo(f"{built.rooms:,} rooms imported, with {built.stand_ins:,} stand-ins; {built.generated_rooms:,} generated")
    show_some("Left out", built.problems)
    show_some("Inferred", built.notes)
    echo(f"The full report is {built.out}/build-report.txt. Next: dollhouse catalog show {out}")


@app.command()
def show(
    catalog: Annotated[str | None, Argument(metavar="[DIR]", help="The built-in one if left out.")] = None,
    as_json: options.Json = False,
) -> None:
    """Count a catalog's rooms and pieces and, without --json, write a page of them.

    Example: dollhouse catalog show my-catalog
    """
    facts = dollhouse.show_catalog(catalog, page=not as_json)
    if as_json:
        echo(json.dumps(facts))
    else:
        show_figures(facts)


@app.command()
def label(
    catalog: Annotated[str, Argument(metavar="DIR", help="A built catalog, which is changed in place.")],
    table: Annotated[str | None, Argument(metavar="[CSV]", help="With columns model, category and front.")] = None,
    asset: Annotated[str | None, Option(metavar="ID", help="One piece's id or product id, instead.")] = None,
    category: Annotated[str | None, Option(metavar="C", help="Its category, or decor.")] = None,
    front: Annotated[
        str | None, Option(metavar="SIDE", help="Its real front, as built: front, right, back or left.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Correct categories, fronts and sizes, without reading the 3D files again.

    Example: dollhouse catalog label my-catalog corrections.csv
    """
    arguments = locals().copy()
    with progress_bar("steps") as progress:
        count = dollhouse.label_catalog(**arguments, progress=progress)
    echo(f"Corrected {count:,} pieces in {catalog}")


@app.command()
def generate(
    out: options.Out,
    definitions: Annotated[Path | None, Option(metavar="DIR", help="Holds furniture.toml and rooms.toml.")] = None,
    seed: Annotated[int, Option(min=0, help="0 gives the built-in catalog.")] = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Generate furniture and rooms from definitions.

    Example: dollhouse catalog generate --definitions my-definitions --out my-catalog
    """
    arguments = locals().copy()
    with progress_bar("steps") as progress:
        dollhouse.generate_catalog(**arguments, progress=progress)
    echo(f"Wrote {out}")


@app.command()
def order(
    run: options.Run,
    out: options.Out,
    catalog: options.Catalog = None,
    sample: options.Sample = 1000,
    renderer: options.Renderer = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Copy the run's catalog, ordered so that photos like the run's need few renders.

    Example: dollhouse catalog order run --out ordered --sample 500
    """
    arguments = locals().copy()
    with progress_bar("blocks") as progress:
        written = dollhouse.order_catalog(**arguments, progress=progress)
    echo(f"Wrote {written}; its pruning.svg shows what the ordering gains.")
