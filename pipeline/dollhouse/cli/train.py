"""`dollhouse train`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import dollhouse
from dollhouse.cli import options
from dollhouse.cli.messages import show_figures

app = Typer(
    help="Train the models. Set DOLLHOUSE_MODELS to the output folder to use them.\n\n"
    "Example: dollhouse train cues --truth labelled/ --out models",
    no_args_is_help=True,
)

Models = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write the weights into.")]


@app.command()
def cues(
    truth: options.Truth,
    out: Models,
    steps: Annotated[int, Option(min=1)] = 4500,
    batch: Annotated[int, Option(min=1)] = 8,
    renders: Annotated[int, Option(min=0, help="Rendered rooms to mix in, for other lenses.")] = 900,
    rank: Annotated[int, Option(min=0, help="Of adapters on the backbone; 0 keeps it frozen.")] = 0,
) -> None:
    """Train the cue network. Needs the torch extra, and uses a GPU if there is one.

    Example: dollhouse train cues --truth labelled/ --out models
    """
    show_figures(dollhouse.train_cues(truth, out, steps=steps, batch=batch, renders=renders, rank=rank, log=echo))


@app.command()
def layout(
    truth: options.Truth,
    out: Models,
    losses: Annotated[tuple[float, float, float], Option(help="Weights of presence, centroid, overlap.")] = (0, 1, 1),
    loss_limit: Annotated[float, Option(min=0, help="Learn only from boxes with a smaller loss.")] = float("inf"),
    clutter: Annotated[bool, Option(help="Rescore with the furniture and clutter labels.")] = True,
) -> None:
    """Train the structured SVM that ranks room boxes.

    Example: dollhouse train layout --truth labelled/ --out models
    """
    show_figures(dollhouse.train_layout(truth, out, losses=losses, loss_limit=loss_limit, clutter=clutter))


@app.command()
def ranker(
    truth: options.Truth,
    out: Models,
    line_features: Annotated[bool, Option("--line-features", help="Also weigh chamfer and orientation maps.")] = False,
) -> None:
    """Train the weights of the similarity features, and the confidence.

    Example: dollhouse train ranker --truth labelled/ --out models
    """
    show_figures(dollhouse.train_ranker(truth, out, line_features=line_features))


@app.command()
def gate(
    truth: options.Truth,
    outdoors: Annotated[list[Path], Option(metavar="DIR", help="Outdoor photos; may be repeated.")],
    out: Models,
    count: Annotated[int, Option(min=4, help="Examples to make of each kind.")] = 120,
) -> None:
    """Train the classifier that rejects what is not a room.

    Example: dollhouse train gate --truth labelled/ --outdoors streets/ --out models
    """
    show_figures(dollhouse.train_gate(truth, outdoors, out, count=count))


@app.command()
def outdoor(
    truth: Annotated[list[Path], Option(metavar="DIR", help="Labelled street photos; may be repeated.")], out: Models
) -> None:
    """Train the classifier of outdoor surfaces.

    Example: dollhouse train outdoor --truth camvid/train --truth kitti --out models
    """
    show_figures(dollhouse.train_outdoor(truth, out))
