"""A page about a run that opens from disk."""

import itertools
import posixpath
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import carried, one_of, output_folder
from dollhouse.commands.status import status_of
from dollhouse.dataflow.pool import Pool
from dollhouse.exporting.palette import COLOR_OF
from dollhouse.exporting.units import UNITS, Units
from dollhouse.io.files import SCRATCH, Folder, printable
from dollhouse.io.templates import fill
from dollhouse.reporting.cards import PICTURES, Task, without_folders, write_cards
from dollhouse.retrieval.index import COUNTED, Index, count_column
from dollhouse.retrieval.looks import first_alike
from dollhouse.retrieval.queries import Query, looked_up
from dollhouse.store.manifest import Manifest
from dollhouse.store.planning import Plan
from dollhouse.store.results import Row
from dollhouse.store.rooms import open_run
from dollhouse.store.run import Run
from dollhouse.store.selection import photos_of

_EACH = 100  # a big run shows this many of its most confident photos, of its least confident, and at random
_UNFIT, _REASONS = 200, 20  # photos, and reasons, that are listed of the rejected and of the failed
_ROOMS_PER_TASK = 16
_FEW_ROOMS = 24  # are drawn in less time than a cluster takes to start


def report(
    run: str | Path,
    *,
    out: str | Path | None = None,
    merged: bool = False,
    group_by: str | None = None,
    fold: bool = False,
    units: Units = "metric",
    workers: int | None = None,
    scheduler: str | None = None,
    announce: Callable[[str], None] = lambda notice: None,
) -> Path | str:
    """Write `index.html` into `out`, or into the run's `report` or `report-merged`, and return where it is.

    `group_by` names a carried column. `fold` and `units` say how the page opens. An earlier page stays whole until the
    new one is.
    """
    opened = open_run(run, merged)
    data: Row = {"group_by": carried(opened, group_by), "fold": fold, "units": one_of("--units", units, UNITS)}
    folder = output_folder(out, "report") if out else opened.folder / ("report-merged" if merged else "report")
    with Pool(workers, scheduler) as pool:
        index = Index(opened, mapper := partial(pool.map, few=2))
        photos = Index(opened.photos, mapper) if merged else index
        shown = looked_up(
            index, _sample(Query().matches(index, data["group_by"])), ["id", "shard", "area", "free_area"]
        )
        statistics, unfit = _photo_statistics(opened.photos, photos)
        cards = _cards(folder, pool, [(opened, shown), (opened.photos, unfit)])
    files = {name for card in cards.values() for name in card.pop("files")}
    statistics |= _room_statistics(index) | {"lost": sum(cards[name]["lost"] for name in shown["id"].to_pylist())}
    data |= {"rooms": _rooms(shown, cards), "unfit": [cards[name] for name in unfit["id"].to_pylist()]}
    data |= {"total": statistics["rooms"], "colors": COLOR_OF}
    name = printable(posixpath.basename(str(opened.folder)))
    folder.write("index.html", fill("dollhouse.reporting", "report.html", run=name, data=data, **statistics).encode())
    for unused in set((folder / PICTURES).names()) - files:
        folder.remove(f"{PICTURES}/{unused}")
    folder.remove(SCRATCH)
    if statistics["lost"]:
        announce(f"{statistics['lost']:,} photos have moved, changed or expired, so their rooms are drawn on grey.")
    return (folder / "index.html").local or f"{folder}/index.html"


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


def _cards(folder: Folder, pool: Pool, tables: list[tuple[Run, pa.Table]]) -> dict[str, Row]:
    """By id, for rows of those runs."""
    tasks = [
        Task(run.opener, shard, dict(batch))
        for run, rows in tables
        for shard, photos in photos_of(run, rows)
        for batch in itertools.batched(photos.items(), _ROOMS_PER_TASK, strict=False)
    ]
    written = pool.map(partial(write_cards, folder), tasks, few=len(tasks) if len(tables[0][1]) < _FEW_ROOMS else 0)
    return {card["id"]: card for _, batch in written for card in batch}


def _rooms(shown: pa.Table, cards: dict[str, Row]) -> list[Row]:
    firsts = first_alike([cards[name].pop("embedding") for name in shown["id"].to_pylist()])
    return [
        cards[row["id"]]
        | {"area": row["area"], "free_area": row["free_area"], "first_copy": first}
        | {"group": None if row.get("group") is None else without_folders(str(row["group"]))}
        for row, first in zip(shown.to_pylist(), firsts.tolist(), strict=True)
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


def _photo_statistics(run: Run, index: Index) -> tuple[dict[str, Any], pa.Table]:
    """And the `id` and `shard` of the first few that have no room."""
    counts, reasons, unfit = Counter[str](), {status: Counter[str]() for status in ("rejected", "failed")}, []
    for table in index.tables(["id", "shard", "status", "reason"]):
        for status, tally in reasons.items():
            own = table.filter(pc.field("status") == status)
            unfit.append(own[: max(_UNFIT - counts[status], 0)])
            for reason, count in _tally(own["reason"]).items():
                tally[without_folders(reason)] += count
        counts.update(_tally(table["status"]))
    commonest = {status: tally.most_common(_REASONS) for status, tally in reasons.items()}
    pending = status_of(run, Plan(Manifest(run))).pending
    return {"counts": counts, "reasons": commonest, "pending": pending}, pa.concat_tables(unfit)


def _tally(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(column.drop_null()).to_pylist()}
