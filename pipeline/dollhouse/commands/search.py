"""Finding rooms in a run."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import carried, category_named, listed, one_of, within
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import NoRoomError, UnreadablePhotoError, UsageError
from dollhouse.retrieval.index import COUNTED, Index
from dollhouse.retrieval.queries import Query, best_of_groups, first_copies, looked_up
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.scene.furnished import Scene
from dollhouse.store.run import Run
from dollhouse.store.selection import NoSuchPhotoError, named, require_rooms, rows_of

_SHOWN = ["id", "path", "room_type", "confidence", "short", "long", "area", "free_area", "measured", "shard"]
_SHOWN += ["scale_interval"]
_SPARE = 3  # times the limit that are looked at, so that enough are left after folding


def search(
    run: str | Path,
    *,
    like: str | Path | None = None,
    has: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    room_type: str | None = None,
    min_size: tuple[float, float] = (0, 0),
    min_area: float = 0.0,
    min_free_area: float = 0.0,
    min_confidence: float = 0.0,
    group_by: str | None = None,
    fold: bool = False,
    limit: int | None = 1000,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Matching rooms: the most confident first or, with `like`, those arranged most like that photo's.

    A category named twice in `has` must be there twice. `group_by` gives each group's best photo, and `fold` leaves
    out near-duplicates. Sizes and areas are the low ends of their intervals.
    """
    within("--limit", limit or int(limit is None), 1, np.inf)
    within("--min-confidence", min_confidence, 0, 1)
    for length in (*min_size, min_area, min_free_area):
        within("A size or an area", length, 0, np.inf)
    wanted, unwanted = ([category_named(name, COUNTED) for name in listed(names)] for names in (has, without))
    opened = Run.open(run)
    group_by = carried(opened, group_by)
    with Pool(workers, scheduler) as pool:
        index = Index(opened, partial(pool.map, few=4))
    example = _example(opened, index, like) if like else (None, None)
    room_type = one_of("--room-type", room_type, (None, *ROOM_TYPES))
    matches = Query(wanted, unwanted, room_type, min_size, min_area, min_free_area, min_confidence, *example).matches(
        index, group_by
    )
    matches = best_of_groups(matches) if group_by else matches
    count, order = len(matches) if limit is None else limit * (_SPARE if fold else 1), ["part", "row"]
    if len(matches):
        matches = matches.take(
            pc.select_k_unstable(matches, count, [("rank", "descending"), *((key, "ascending") for key in order)])
        )
    hits = looked_up(index, matches, _SHOWN)
    if fold:
        firsts = first_copies(opened, hits)
        hits = hits.append_column("copies", pa.array(np.bincount(firsts, minlength=len(hits)) - 1))
        hits = hits.filter(firsts == np.arange(len(hits)))
    return [_hit(row, bool(like)) for row in hits[:limit].to_pylist()]


def _example(run: Run, index: Index, photo: str | Path) -> tuple[Scene, str | None]:
    """The scene of a photo in the run, and its id; or that of any other, matched now."""
    table = index.table(["id", "path", "name", "status", "reason", "shard"])
    try:
        require_rooms(table := table.take(named(table, [str(photo)], exactly=Path(photo).is_file())))
        (row,) = rows_of(run, table)
        scene, own_id = run.scene(row), row["id"]
    except NoSuchPhotoError:
        if not Path(photo).is_file():
            raise
        scene, own_id = _matched(run, photo), None
    if not any(item.visible for item in scene.objects):
        raise UsageError(f"No furniture was found in {photo}, so it has no arrangement. Give a furnished room's photo.")
    return scene, own_id


def _matched(run: Run, photo: str | Path) -> Scene:
    from dollhouse.commands.matcher import Matcher

    try:
        return Matcher(catalog=run.header.catalog, preset=run.header.identity["preset"]).match(photo).scene
    except (UnreadablePhotoError, NoRoomError) as error:
        raise type(error)(f"{photo}: {error}") from error


def _hit(row: dict[str, Any], ranked: bool) -> dict[str, Any]:
    hit: dict[str, Any] = {
        key: row[key] for key in ("path", "id", "room_type", "confidence", "group", "photos", "copies") if key in row
    }
    hit |= {"size": [round(row["short"], 2), round(row["long"], 2)], "area": round(row["area"], 1)}
    hit |= {"free_area": round(row["free_area"], 1), "walls_seen": row["measured"]}
    hit["scale_interval"] = row["scale_interval"]
    return hit | {"similarity": round(row["rank"], 3)} if ranked else hit
