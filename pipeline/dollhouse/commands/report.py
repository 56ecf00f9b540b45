"""A page about a run that opens from disk."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import carried
from dollhouse.commands.status import status_of
from dollhouse.dataflow.pool import Pool
from dollhouse.exporting.palette import COLOR_OF
from dollhouse.io.files import printable
from dollhouse.io.templates import fill
from dollhouse.reporting.cards import packed_mesh, write_cards
from dollhouse.retrieval.index import COUNTED, Index, count_column
from dollhouse.retrieval.looks import first_copies
from dollhouse.retrieval.queries import Query, looked_up
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan
from dollhouse.store.results import Row
from dollhouse.store.rooms import open_run
from dollhouse.store.run import Run
from dollhouse.store.selection import photos_of

_EACH = 100  # a big run shows this many of its most confident photos, of its least confident, and at random
_UNFIT, _REASONS = 200, 20  # photos without a room, and reasons, that are listed
_FEW_ROOMS = 40  # are drawn in less time than a cluster takes to start


def report(
    run: str | Path,
    *,
    merged: bool = False,
    group_by: str | None = None,
    fold: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Path | str:
    """Write `report/index.html` in the run, and return where it is.

    `group_by` names a carried column. `fold` hides near-duplicates when the page opens.
    """
    opened = open_run(run, merged)
    group_by = carried(opened, group_by)
    with Pool(workers, scheduler) as pool:
        index = Index(opened, mapper := partial(pool.map, few=2))
        photos = Index(opened.photos, mapper) if merged else index
        shown = looked_up(index, _sample(Query().matches(index, group_by)), ["id", "shard", "area", "free_area"])
        opened.folder.remove("report")
        cards = _cards(opened, shown, pool)
    digests = {item["mesh"] for card in cards for item in card["objects"]}
    data = {
        "rooms": cards,
        "meshes": {digest: packed_mesh(opened.mesh(digest)) for digest in sorted(digests)},
        "colors": COLOR_OF,
    }
    page = fill(
        "dollhouse.reporting",
        "report.html",
        run=printable(str(opened.folder)),
        data=data,
        group_by=group_by,
        fold=fold,
        **_room_statistics(index),
        **_photo_statistics(opened.photos, photos),
    )
    opened.folder.write("report/index.html", page.encode())
    return (opened.folder / "report/index.html").local or f"{opened.folder}/report/index.html"


def _sample(rooms: pa.Table) -> pa.Table:
    """With groups, the random part is made of whole groups."""
    order = np.argsort(-rooms["rank"].to_numpy(), kind="stable")
    if len(rooms) <= 3 * _EACH:
        return rooms.take(order)
    middle, rng = order[_EACH:-_EACH], np.random.default_rng(0)
    group_of = np.arange(len(rooms))
    if "group" in rooms.column_names:
        group_of = rooms["group"].combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
    drawn = np.argsort(rng.random(len(rooms))[group_of[middle]], kind="stable")[:_EACH]
    return rooms.take(np.r_[order[:_EACH], middle[np.sort(drawn)], order[-_EACH:]])


def _cards(run: Run, shown: pa.Table, pool: Pool) -> list[Row]:
    tasks = list(photos_of(run, shown))
    written = pool.map(partial(write_cards, run.opener), tasks, few=len(tasks) if len(shown) < _FEW_ROOMS else 0)
    cards = {card["id"]: card for _, batch in written for card in batch}
    firsts = first_copies(run, shown)
    copies = np.bincount(firsts, minlength=len(shown)) - 1
    return [
        cards[row["id"]]
        | {"area": row["area"], "free_area": row["free_area"]}
        | {"copies": count, "group": None if row.get("group") is None else str(row["group"])}
        for row, count in zip(shown.to_pylist(), copies.tolist(), strict=True)
    ]


def _room_statistics(index: Index) -> dict[str, Any]:
    """Over all of the run, a part of the index at a time."""
    types, furniture, confidence = Counter[str](), Counter[str](), np.zeros(10, int)
    for table in index.tables(["room_type", "confidence", *map(count_column, COUNTED)]):
        types.update(_tally(table["room_type"]))
        furniture.update({name: np.count_nonzero(table[count_column(name)].to_numpy()) for name in COUNTED})
        confidence += np.histogram(table["confidence"].drop_null().to_numpy(), 10, (0, 1))[0]
    tallies = {"room_type": types.most_common(), "furniture": (+furniture).most_common()}
    return tallies | {"confidence": confidence.tolist(), "rooms": types.total()}


def _photo_statistics(run: Run, index: Index) -> dict[str, Any]:
    counts, reasons, unfit = Counter[str](), Counter[str](), list[Row]()
    for table in index.tables(["path", "status", "reason"]):
        counts.update(_tally(table["status"]))
        reasons.update(_tally(table["reason"]))
        unfit += table.filter(pc.field("status") != "ok")[: _UNFIT - len(unfit)].to_pylist()
    pending = status_of(run, Plan(Manifest(run))).pending
    return {"counts": counts, "reason": reasons.most_common(_REASONS), "pending": pending, "unfit": unfit}


def _tally(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(column.drop_null()).to_pylist()}
