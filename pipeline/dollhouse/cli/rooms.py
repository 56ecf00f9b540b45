"""The commands that put a run's rooms to work."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer, echo

import dollhouse
from dollhouse.cli import options
from dollhouse.cli.messages import progress_bar

app = Typer()

_Categories = list[str] | None
_AtWall = Annotated[bool | None, Option("--at-wall/--anywhere", help="By default, by its proportions.")]
_Ignore = Annotated[_Categories, Option(metavar="NAME_OR_CATEGORY", help="What would make way. May be repeated.")]
_Clearance = Annotated[float, Option(metavar="M", help="Floor to keep free round the piece.")]
_TEXT_LIMIT, _JSON_LIMIT = 20, 1000


@app.command()
def search(
    run: options.Run,
    merged: options.Merged = False,
    like: Annotated[str | None, Option(metavar="PHOTO", help="In the run or not: find rooms like it.")] = None,
    by: Annotated[
        Literal["arrangement", "appearance"] | None, Option(help="For --like; the first if left out.")
    ] = None,
    has: Annotated[_Categories, Option(metavar="CATEGORY", help="Or door, window, passage. May be repeated.")] = None,
    without: Annotated[_Categories, Option(metavar="CATEGORY", help="May be repeated.")] = None,
    room_type: Annotated[str | None, Option(metavar="TYPE", help="Such as bedroom or living_room.")] = None,
    min_size: Annotated[tuple[float, float], Option(metavar="W D", help="Metres, either way round.")] = (0, 0),
    min_area: Annotated[float, Option(metavar="M2", help="That the floor surely has.")] = 0,
    min_free_area: Annotated[float, Option(metavar="M2", help="Of that floor, less the furniture.")] = 0,
    min_confidence: options.MinConfidence = 0,
    group_by: options.GroupBy = None,
    fold: options.Fold = False,
    limit: Annotated[
        int | None, Option(metavar="N", help=f"{_TEXT_LIMIT} if left out; {_JSON_LIMIT} for JSON.")
    ] = None,
    as_json: options.Json = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find rooms by furniture, size, arrangement or appearance.

    Example: dollhouse search run --has bed --has desk --min-free-area 6
    """
    limit = limit if limit is not None else _JSON_LIMIT if as_json else _TEXT_LIMIT
    arguments: dict[str, Any] = locals() | {"has": has or (), "without": without or ()}
    hits = dollhouse.search(**{name: value for name, value in arguments.items() if name != "as_json"})
    if as_json:
        echo(json.dumps(hits, default=str))
    for hit in () if as_json else hits:
        areas = (f">={hit[key]:5.1f}" for key in ("area", "free_area"))
        more = "".join(f"  {key} {hit[key]}" for key in ("group", "photos", "copies", "same_as") if hit.get(key))
        rank, paths = hit.get("similarity", hit["confidence"]), ", ".join(hit.get("paths", [hit["path"]]))
        echo(f"{rank:.2f}  {hit['room_type']:<12}{' m2, '.join(areas)} free  {paths}{more}")
    if len(hits) in (0, limit):
        echo(f"These are the first {limit:,}; --limit gives more." if hits else "No room matches.", err=True)


@app.command()
def measure(
    run: options.Run,
    out: Annotated[str, Option(metavar="TABLE", help="A .parquet or .csv file.", show_default=False)],
    merged: options.Merged = False,
    fit: Annotated[tuple[float, float, float] | None, Option(metavar="W D H", help="Does this piece fit?")] = None,
    at_wall: _AtWall = None,
    ignore: _Ignore = None,
    clearance: _Clearance = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write a table of every room's width, length, height and areas, with their 90% intervals.

    Example: dollhouse measure run --out rooms.csv --fit 1.93 2.03 0.6 --ignore bed
    """
    arguments: dict[str, Any] = locals() | {"ignore": ignore or ()}
    with progress_bar("shards") as progress:
        rooms = dollhouse.measure(**arguments, progress=progress)
    echo(f"Wrote {rooms:,} rooms to {out}")


@app.command()
def fit(
    run: options.Run,
    photo: options.Photo,
    size: Annotated[tuple[float, float, float], Option(metavar="W D H", help="In metres.")],
    at_wall: _AtWall = None,
    ignore: _Ignore = None,
    clearance: _Clearance = 0,
    as_json: options.Json = False,
) -> None:
    """Say whether a piece fits, and where: yes, no, or unknown if that rests on unseen walls or the scale.

    Example: dollhouse fit run --photo bedroom.jpg --size 1.2 0.6 2.0
    """
    found = dollhouse.fit(run, photo, size, at_wall=at_wall, ignore=ignore or (), clearance=clearance)
    if as_json:
        echo(json.dumps(vars(found) | {"places": [place._asdict() for place in found.places]}))
        return
    echo(f"{found.answer}\n{found.reason}")
    for (x, y, _), yaw, wall in found.places:
        echo(f"  x {x:.2f}, y {y:.2f}, yaw {yaw:.2f}{f', against {wall}' if wall else ''}")


@app.command()
def free_space(run: options.Run, photo: options.Photo, out: options.Out) -> None:
    """Write a room's voxels, and a map of its free floor.

    Example: dollhouse free-space run --photo bedroom.jpg --out space
    """
    dollhouse.free_space(run, photo, out)
    echo(f"Wrote voxels.npz and floor.png to {out}")


@app.command()
def afford(run: options.Run, photo: options.Photo, out: options.Out) -> None:
    """Find where a person can sit upright, sit reclined, lie and reach.

    Example: dollhouse afford run --photo bedroom.jpg --out poses
    """
    for activity, found in dollhouse.afford(run, photo, out).items():
        echo(f"{activity:<14}{len(found.positions):>7,} places, {found.mask.mean():.0%} of the photo")
    echo(f"Wrote masks, overlays and positions.json to {out}")


@app.command()
def suggest(
    run: options.Run,
    photo: options.Photo,
    category: Annotated[_Categories, Option(metavar="C", help="Place these, whether lacking or not.")] = None,
    map_out: Annotated[str | None, Option("--map", metavar="PICTURE", help="Where the category is likely.")] = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
) -> None:
    """Say what a room lacks, and where it would stand.

    Example: dollhouse suggest run --photo bedroom.jpg
    """
    found = dollhouse.suggest(run, photo, categories=category or (), catalog=catalog, map_out=map_out)
    if as_json:
        echo(json.dumps(list(map(asdict, found))))
        return
    for item in found:
        place = f"x {item.center[0]:.2f}, y {item.center[1]:.2f}, yaw {item.yaw:.2f}"
        echo(f"{item.score:.2f}  {item.category:<14}{item.asset} at {place}{'' if item.visible else ', out of view'}")
    if not found:
        echo("Nothing that the room lacks has a free place.")


@app.command()
def insert(
    run: options.Run,
    photo: options.Photo,
    out: Annotated[str, Option(metavar="PICTURE", help="A .png keeps all other pixels exactly; .jpg is smaller.")],
    category: Annotated[str | None, Option(metavar="C", help="A catalog piece of this category.")] = None,
    asset: Annotated[str | None, Option(metavar="A", help="This catalog piece, by its id or product id.")] = None,
    model: Annotated[str | None, Option(metavar="FILE", help="Your own GLB, OBJ or COLLADA file.")] = None,
    at: Annotated[tuple[float, float, float] | None, Option(metavar="X Y YAW", help="Metres and radians.")] = None,
    at_pixel: Annotated[tuple[float, float] | None, Option(metavar="X Y", help="Of the full-size photo.")] = None,
    replace: Annotated[str | None, Option(metavar="NAME", help="The piece whose place it takes.")] = None,
    catalog: options.Catalog = None,
) -> None:
    """Render a piece into a photo, at true scale and with shadows. Needs the insert extra.

    Example: dollhouse insert run --photo bedroom.jpg --category armchair --out with-chair.png
    """
    done = dollhouse.insert(**locals())
    echo(f"Wrote {out}: {done.asset} at x {done.center[0]:.2f}, y {done.center[1]:.2f}, yaw {done.yaw:.2f}")
    for note in done.notes:
        echo(note)
    if done.credit:
        echo(f"Credit: {done.credit}")


@app.command()
def stage(
    run: options.Run,
    photo: options.Photo,
    out: Annotated[str, Option(metavar="PICTURE", help="A .png keeps all other pixels exactly; .jpg is smaller.")],
    remove: Annotated[_Categories, Option(metavar="NAME_OR_CATEGORY", help="May be repeated.")] = None,
    empty: Annotated[bool, Option("--empty", help="Remove all but curtains and fireplaces.")] = False,
    furnish: Annotated[str | None, Option(metavar="ROOM_TYPE", help="Needs the insert extra.")] = None,
    catalog: options.Catalog = None,
) -> None:
    """Take pieces out of a photo, or furnish its room from the catalog.

    Example: dollhouse stage run --photo bedroom.jpg --empty --furnish office --out office.png
    """
    done = dollhouse.stage(run, photo, out, remove=remove or (), empty=empty, furnish=furnish, catalog=catalog)
    echo(f"Wrote {out}: {len(done.removed)} pieces removed, {len(done.added)} added")
    for item in done.added:
        echo(f"  {item.asset} at x {item.center[0]:.2f}, y {item.center[1]:.2f}, yaw {item.yaw:.2f}")
    for credit in sorted({item.product.credit for item in done.added if item.product.credit}):
        echo(f"Credit: {credit}")


@app.command()
def rescore(
    run: options.Run,
    detections: Annotated[str, Argument(metavar="DETECTIONS", help="A COCO file with scores, or a results list.")],
    out: Annotated[str, Option(metavar="FILE", help="The JSON file to write.")],
    images: Annotated[
        str | None, Option(metavar="FILE", help="For a results list: the COCO file it refers to.")
    ] = None,
) -> None:
    """Raise the scores of a detector's boxes that agree with the rooms.

    Example: dollhouse rescore run detections.json --out rescored.json
    """
    raised, count = dollhouse.rescore(run, detections, out, images=images)
    echo(f"Wrote {out}: {raised:,} of {count:,} boxes agree with their rooms")
