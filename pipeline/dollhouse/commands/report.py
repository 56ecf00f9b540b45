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
from dollhouse.retrieval.queries import Query, first_copies, looked_up
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan
from dollhouse.store.results import Row
from dollhouse.store.run import Run
from dollhouse.store.selection import entries_by_id

_EACH = 100  # a big run shows this many of its most confident photos, of its least confident, and at random
_UNFIT, _REASONS = 200, 20  # photos without a room, and reasons, that are listed
_FEW_ROOMS = 40  # are drawn in less time than a cluster takes to start


def report(
    run: str | Path,
    *,
    group_by: str | None = None,
    fold: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Path | str:
    """Write `report/index.html` in the run, and return where it is.

    `group_by` names a carried column. `fold` hides near-duplicates when the page opens.
    """
    opened = Run.open(run)
    group_by = carried(opened, group_by)
    with Pool(workers, scheduler) as pool:
        index = Index(opened, partial(pool.map, few=2))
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
        **_statistics(opened, index),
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
    entries = entries_by_id(run, shown)
    shards = shown.group_by("shard").aggregate([("id", "list")]).sort_by("shard").to_pylist()
    tasks = [(shard["shard"], [entries[name][1] for name in shard["id_list"]]) for shard in shards]
    written = pool.map(
        partial(write_cards, run.folder.location), tasks, few=len(tasks) if len(shown) < _FEW_ROOMS else 0
    )
    cards = {card["id"]: card for _, batch in written for card in batch}
    firsts = first_copies(run, shown)
    copies = np.bincount(firsts, minlength=len(shown)) - 1
    return [
        cards[row["id"]]
        | {"area": row["area"], "free_area": row["free_area"]}
        | {"copies": count, "group": None if row.get("group") is None else str(row["group"])}
        for row, count in zip(shown.to_pylist(), copies.tolist(), strict=True)
    ]


def _statistics(run: Run, index: Index) -> dict[str, Any]:
    """Over all of the run, a part of the index at a time."""
    tallies = {name: Counter[str]() for name in ("status", "reason", "room_type", "furniture")}
    confidence, unfit = np.zeros(10, int), list[Row]()
    for table in index.tables(["path", "status", "reason", "room_type", "confidence", *map(count_column, COUNTED)]):
        for name in ("status", "reason", "room_type"):
            tallies[name].update(
                {row["values"]: row["counts"] for row in pc.value_counts(table[name].drop_null()).to_pylist()}
            )
        tallies["furniture"].update({name: np.count_nonzero(table[count_column(name)].to_numpy()) for name in COUNTED})
        confidence += np.histogram(table["confidence"].drop_null().to_numpy(), 10, (0, 1))[0]
        unfit += (
            table.select(["path", "status", "reason"])
            .filter(pc.field("status") != "ok")[: _UNFIT - len(unfit)]
            .to_pylist()
        )
    return {name: (+tally).most_common(_REASONS) for name, tally in tallies.items()} | {
        "counts": tallies["status"],
        "pending": status_of(run, Plan(Manifest(run))).pending,
        "confidence": confidence.tolist(),
        "unfit": unfit,
    }
