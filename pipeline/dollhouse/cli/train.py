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
Boxes = Annotated[list[Path] | None, Option(metavar="DIR", help="Photos with boxes; may be repeated.")]


@app.command()
def cues(
    truth: options.Truth,
    out: Models,
    boxes: Boxes = None,
    unlabelled: Annotated[list[Path] | None, Option(metavar="DIR", help="Plain photos; may be repeated.")] = None,
    steps: Annotated[int, Option(min=1)] = 4500,
    batch: Annotated[int, Option(min=1)] = 8,
    renders: Annotated[int, Option(min=0, help="Rendered rooms to mix in, for other lenses and for facing.")] = 900,
    rank: Annotated[int, Option(min=0, help="Of adapters on the backbone; 0 keeps it frozen.")] = 0,
    backbone: Annotated[str | None, Option(metavar="NAME", help="facebook/dinov2-small, -base or -large.")] = None,
    start_from: Annotated[Path | None, Option(metavar="FILE", help="Weights to go on from.")] = None,
    teacher: Annotated[Path | None, Option(metavar="FILE", help="Weights that label photos without depth.")] = None,
    teacher_boxes: Annotated[bool, Option(help="Take missing boxes from the teacher too, not from detectors.")] = False,
    imitate: Annotated[Path | None, Option(metavar="FILE", help="Weights whose outputs are learned too.")] = None,
    catalog: Annotated[Path | None, Option(metavar="DIR", help="The catalog whose rooms are rendered.")] = None,
    detector: Annotated[bool, Option(help="Derive boxes for the --truth photos. A teacher needs none.")] = True,
    maps: Annotated[bool, Option(help="Train the maps too, and not only the detector.")] = True,
    cache: Annotated[Path | None, Option(metavar="DIR", help="Of examples and progress; else OUT/cache.")] = None,
) -> None:
    """Train the cue network. Needs the torch extra, and uses a GPU if there is one. Run it again to resume.

    Example: dollhouse train cues --truth labelled/ --boxes boxed/ --unlabelled photos/ --out models
    """
    figures = dollhouse.train_cues(
        truth,
        out,
        boxes=boxes or (),
        unlabelled=unlabelled or (),
        steps=steps,
        batch=batch,
        renders=renders,
        rank=rank,
        backbone=backbone,
        start_from=start_from,
        teacher=teacher,
        teacher_boxes=teacher_boxes,
        imitate=imitate,
        catalog=catalog,
        detector=detector,
        maps=maps,
        cache=cache,
        log=echo,
    )
    show_figures(figures)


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
    boxes: Boxes = None,
    line_features: Annotated[bool, Option("--line-features", help="Also weigh chamfer and orientation maps.")] = False,
) -> None:
    """Train the weights of the similarity features, and the pieces' scores.

    Example: dollhouse train ranker --truth labelled/ --out models
    """
    show_figures(dollhouse.train_ranker(truth, out, boxes=boxes or (), line_features=line_features))


@app.command()
def merger(
    truth: Annotated[list[Path], Option(metavar="DIR", help="Labelled photos; may be repeated.")], out: Models
) -> None:
    """Train the chance that two photos show one room.

    Example: dollhouse train merger --truth labelled/ --truth rendered-homes/ --out models
    """
    show_figures(dollhouse.train_merger(truth, out))


@app.command()
def gate(
    truth: options.Truth,
    outdoors: Annotated[list[Path], Option(metavar="DIR", help="Outdoor photos; may be repeated.")],
    out: Models,
    rooms: Annotated[list[Path] | None, Option(metavar="DIR", help="More photos of rooms; may be repeated.")] = None,
    count: Annotated[int, Option(min=4, help="Examples to make of each kind.")] = 120,
) -> None:
    """Train the classifier that rejects what is not a room.

    Example: dollhouse train gate --truth labelled/ --outdoors streets/ --out models
    """
    show_figures(dollhouse.train_gate(truth, outdoors, out, rooms=rooms or (), count=count))


@app.command()
def outdoor(
    truth: Annotated[list[Path], Option(metavar="DIR", help="Labelled street photos; may be repeated.")], out: Models
) -> None:
    """Train the classifier of outdoor surfaces.

    Example: dollhouse train outdoor --truth camvid/train --truth kitti --out models
    """
    show_figures(dollhouse.train_outdoor(truth, out))
