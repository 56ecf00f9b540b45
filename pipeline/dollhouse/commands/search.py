"""Finding rooms in a run."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import carried, category_named, listed, one_of, within
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import DollhouseError, NoRoomError, UnreadablePhotoError, UsageError
from dollhouse.retrieval.index import COUNTED, Index, Mapper
from dollhouse.retrieval.looks import embeddings_of, first_copies
from dollhouse.retrieval.queries import Query, Ranking, best_of_groups, by_appearance, by_arrangement, looked_up
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.store.rooms import open_run
from dollhouse.store.run import Run
from dollhouse.store.selection import NAMING, NoSuchPhotoError, ids_named, photos_of, rows_of

if TYPE_CHECKING:
    from dollhouse.commands.matcher import Matcher

Likeness = Literal["arrangement", "appearance"]

_SHOWN = ["id", "path", "room_type", "confidence", "short", "long", "area", "free_area", "measured", "shard"]
_SHOWN += ["scale_interval"]
_SPARE = 3  # times the limit that are looked at, so that enough are left after folding


def search(
    run: str | Path,
    *,
    merged: bool = False,
    like: str | Path | None = None,
    by: Likeness | None = None,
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
    """Matching rooms: the most confident first or, with `like`, those most like that photo's.

    Likeness goes `by` arrangement, which is the default, or appearance. A category named twice in `has` must be there
    twice. `group_by` gives each group's best photo, and `fold` leaves out near-duplicates. Sizes and areas are the low
    ends of their intervals.
    """
    within("--limit", limit or int(limit is None), 1, np.inf)
    within("--min-confidence", min_confidence, 0, 1)
    for length in (*min_size, min_area, min_free_area):
        within("A size or an area", length, 0, np.inf)
    wanted, unwanted = ([category_named(name, COUNTED) for name in listed(names)] for names in (has, without))
    room_type, by = (
        one_of("--room-type", room_type, (None, *ROOM_TYPES)),
        one_of("--by", by, (None, *get_args(Likeness))),
    )
    if by and not like:
        raise UsageError("--by says how to compare rooms with a photo. Name the photo with --like.")
    opened = open_run(run, merged)
    group_by = carried(opened, group_by)
    with Pool(workers, scheduler) as pool:
        index = Index(opened, mapper := partial(pool.map, few=4))
        example = _ranking(opened, index, mapper, like, by) if like else (None, None)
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
    if merged:
        hits = hits.append_column("paths", looked_up(index, matches.select(order), ["photos"])["photos"])
    if fold:
        firsts = first_copies(opened, hits)
        is_first = firsts == np.arange(len(hits))
        hits = hits.append_column("copies", pa.array((np.bincount(firsts, minlength=len(hits)) - 1).clip(0)))
        if group_by:  # a group never vanishes, but points to the photo that it shares
            hits = hits.append_column("same_as", hits["path"].take(pa.array(firsts, mask=is_first)))
        else:
            hits = hits.filter(is_first)
    return [_hit(row, bool(like)) for row in hits[:limit].to_pylist()]


def _ranking(run: Run, index: Index, mapper: Mapper, photo: str | Path, by: str | None) -> tuple[Ranking, str | None]:
    """By likeness to the room of a photo in the run, with that room's id; or to any other photo, read now."""
    own = _row_named(run, index, photo)
    own_id = own["id"][0].as_py() if own else None
    if by == "appearance":
        embeddings = _stored_embeddings(run, own, photo) if own else [_fresh(run, photo, _embedding)]
        return by_appearance(run, mapper, np.array(embeddings)), own_id
    scene = run.scene(next(rows_of(run, own))) if own else _fresh(run, photo, lambda it, file: it.match(file).scene)
    if not any(item.visible for item in scene.obstacles):
        raise UsageError(f"No furniture was found in {photo}, so it has no arrangement. Add --by appearance.")
    return by_arrangement(index, scene), own_id


def _row_named(run: Run, index: Index, photo: str | Path) -> pa.Table | None:
    """Its `id` and `shard`; None for a file that is not in the run."""
    photos, is_file = (index if run.photos is run else Index(run.photos)).table(NAMING), Path(photo).is_file()
    try:
        return index.table(["id", "shard"]).filter(pc.field("id").isin(ids_named(run, photos, [str(photo)], is_file)))
    except NoSuchPhotoError:
        if is_file:
            return None
        raise


def _stored_embeddings(run: Run, row: pa.Table, name: str | Path) -> list[Array]:
    ((_, photos),) = photos_of(run, row)
    if not (embeddings := embeddings_of(run, *photos.values())):
        raise DollhouseError(f"The run lacks the cues of {name}. Run `dollhouse match` on it again.")
    return embeddings


def _embedding(matcher: Matcher, photo: str | Path) -> Array:
    embedding = matcher.cues(photo).embedding
    return embedding / np.linalg.norm(embedding)


def _fresh[T](run: Run, photo: str | Path, read: Callable[[Matcher, str | Path], T]) -> T:
    from dollhouse.commands.matcher import Matcher

    try:
        return read(Matcher(catalog=run.header.catalog, preset=run.header.identity["preset"]), photo)
    except (UnreadablePhotoError, NoRoomError) as error:
        raise type(error)(f"{photo}: {error}") from error


def _hit(row: dict[str, Any], ranked: bool) -> dict[str, Any]:
    keys = ("path", "id", "room_type", "confidence", "group", "photos", "copies", "same_as", "paths")
    hit: dict[str, Any] = {key: row[key] for key in keys if key in row}
    hit |= {"size": [round(row["short"], 2), round(row["long"], 2)], "area": round(row["area"], 1)}
    hit |= {"free_area": round(row["free_area"], 1), "walls_seen": row["measured"]}
    hit["scale_interval"] = row["scale_interval"]
    return hit | {"similarity": round(row["rank"], 3)} if ranked else hit
