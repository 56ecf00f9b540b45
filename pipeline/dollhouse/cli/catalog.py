"""`dollhouse catalog`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import dollhouse
from dollhouse.cli import options
from dollhouse.cli.messages import progress_bar, show_figures

app = Typer(help="Make, order and inspect catalogs.\n\nExample: dollhouse catalog show", no_args_is_help=True)


@app.command()
def show(
    catalog: Annotated[str | None, Argument(metavar="[DIR]", help="The built-in one if left out.")] = None,
    as_json: options.Json = False,
) -> None:
    """Count a catalog's rooms and pieces.

    Example: dollhouse catalog show --json
    """
    facts = dollhouse.show_catalog(catalog)
    if as_json:
        echo(json.dumps(facts))
    else:
        show_figures(facts)


@app.command()
def generate(
    out: options.Out,
    definitions: Annotated[Path | None, Option(metavar="DIR", help="Holds furniture.toml and rooms.toml.")] = None,
    seed: Annotated[int, Option(min=0, help="0 gives the built-in catalog.")] = 0,
) -> None:
    """Generate furniture and rooms from definitions.

    Example: dollhouse catalog generate --definitions my-definitions --out my-catalog
    """
    dollhouse.generate_catalog(out, definitions=definitions, seed=seed)
    echo(f"Wrote {out}. Next: dollhouse catalog order RUN --catalog {out} --out DIR")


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
