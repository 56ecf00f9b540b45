"""A page about a run that opens from disk."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.status import status
from dollhouse.dataflow.pool import Pool
from dollhouse.drawing.pages import fill
from dollhouse.drawing.palette import COLOR_OF
from dollhouse.drawing.report_cards import write_cards
from dollhouse.store.run import Run
from dollhouse.store.selection import entries_by_id, overview

_EACH = 100  # a big run shows this many of its most confident photos, of its least confident, and at random
_UNFIT = 200  # photos without a room that are listed


def report(run: str | Path, *, workers: int | None = None, scheduler: str | None = None) -> Path | str:
    """Write `report/index.html` in the run, and return where it is."""
    opened = Run.open(run)
    table = overview(opened, ["id", "status", "room_type", "confidence"])
    fitted, unfit = (table.filter(test(table["status"], "ok")) for test in (pc.equal, pc.not_equal))
    shown = pa.concat_tables([_sample(fitted), unfit[:_UNFIT]])
    entries = entries_by_id(opened, shown)
    groups = shown.group_by("shard").aggregate([("id", "list")]).sort_by("shard").to_pylist()
    tasks = [(group["shard"], [entries[id_][1] for id_ in group["id_list"]]) for group in groups]
    opened.folder.remove("report")
    with Pool(workers, scheduler) as pool:
        results = pool.map(
            partial(write_cards, opened.folder.location), tasks, ordered=True, few=len(tasks) * (len(shown) < 150)
        )
        cards = [card for _, batch in results for card in batch]
    types = {item["values"]: item["counts"] for item in pc.value_counts(fitted["room_type"]).to_pylist()}
    page = fill(
        "report.html",
        status=status(run),
        room_types=sorted(types.items(), key=lambda item: -item[1]),
        rooms=[card for card in cards if card["status"] == "ok"],
        unfit=[card for card in cards if card["status"] != "ok"],
        colors=COLOR_OF,
    )
    opened.folder.write("report/index.html", page.encode())
    return (opened.folder / "report/index.html").local or f"{opened.folder}/report/index.html"


def _sample(fitted: pa.Table) -> pa.Table:
    if len(fitted) <= 3 * _EACH:
        return fitted
    order = pc.sort_indices(fitted["confidence"]).to_numpy()
    middle = np.random.default_rng(0).choice(order[_EACH:-_EACH], _EACH, replace=False)
    return fitted.take(np.r_[order[:_EACH], middle, order[-_EACH:]])
