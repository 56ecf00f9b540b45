"""A run's rooms as a flat table of sizes."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.analysis.extents import Extents, columns_of
from dollhouse.analysis.fitting import Question, fit_piece
from dollhouse.analysis.measurements import Measurements
from dollhouse.commands.arguments import Progress, listed, no_progress, output_file
from dollhouse.commands.fit import question_for
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import UsageError
from dollhouse.io.tables.writing import WRITTEN_SUFFIXES, table_writer
from dollhouse.scene.arrays import Vector
from dollhouse.scene.layout import OPENING_KINDS
from dollhouse.store.results import carried_names
from dollhouse.store.rooms import Rooms, open_run
from dollhouse.store.run import Run

_UNITS = {"width": "m", "length": "m", "height": "m", "area": "m2", "free_area": "m2"}
_COPIED = ["id", "path", "room_type", "confidence"]
_SHARDS_PER_TASK, _FEW_SHARDS = 64, 512  # so many are measured in less time than a cluster takes to start
_FEW_FITS = 400  # rooms, likewise


def measure(
    run: str | Path,
    out: str | Path,
    *,
    merged: bool = False,
    fit: Vector | None = None,
    at_wall: bool | None = None,
    ignore: str | Iterable[str] = (),
    clearance: float = 0.0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> int:
    """Write each room's sizes with their 90% intervals to a .parquet or .csv file; return the number of rooms.

    With the width, depth and height of a piece to `fit`, each row also says whether it does, as `dollhouse.fit` would.
    """
    opened, ignored = open_run(run, merged), listed(ignore)
    if fit is None and (ignored or clearance or at_wall is not None):
        raise UsageError("--ignore, --clearance and --at-wall describe a piece to fit. Give its size with --fit W D H.")
    question = None if fit is None else question_for(opened, fit, at_wall, ignored, clearance)
    folder, name = output_file(out, WRITTEN_SUFFIXES)
    if f"{folder}/".startswith(f"{opened.folder}/") and folder != opened.folder:
        raise UsageError(f"{out} is among the run's own files. Give a place outside {run}.")
    shards, measured = opened.shards(), partial(_measured, opened.opener, question)
    tasks = list(itertools.batched(shards, 1 if question else _SHARDS_PER_TASK, strict=False))
    photos = sum(sum(record.counts.values()) for record in opened.done().values()) if question else 0
    is_small, done, rooms = len(shards) <= _FEW_SHARDS and photos <= _FEW_FITS, 0, 0
    with Pool(workers, scheduler) as pool, table_writer(folder, name, measured((-1,)).schema) as write:
        for task, table in pool.map(measured, tasks, ordered=True, few=len(tasks) * is_small):
            write(table)
            done, rooms = done + len(task), rooms + len(table)
            progress(done, len(shards))
    return rooms


def _measured(open_it: Callable[[], Run], question: Question | None, shards: tuple[int, ...]) -> pa.Table:
    run = open_it()
    carried = list(run.header.carried_names.values())
    of_a_room = ["cameras"] if isinstance(run, Rooms) else []
    wanted = [*_COPIED, "status", "conflicts", *of_a_room, *columns_of(run), *carried]
    rows = pa.concat_tables(run.results(shard, wanted) for shard in shards).filter(pc.field("status") == "ok")
    extents = Extents.of_table(rows, columns_of(run))
    ours = {name: rows[name] for name in _COPIED[2:]} | _figures(extents, not run.header.identity["layout_only"])
    ours["conflicts"] = pc.binary_join(rows["conflicts"], " ")
    if of_a_room:
        ours["photos"] = pc.list_value_length(rows["cameras"])
    if question:
        fits = [fit_piece(run.scene(row), question) for row in rows.to_pylist()]
        ours["fit"] = pa.array([found.answer for found in fits], pa.string())
        ours["fit_reason"] = pa.array([found.reason for found in fits], pa.string())
    names = carried_names(carried, ours=[*_COPIED, *ours])
    theirs = {names[name]: rows[name].cast(run.schema.field(name).type) for name in carried}
    return pa.table({"id": rows["id"], "path": rows["path"]} | theirs | ours)


def _figures(extents: Extents, furnished: bool) -> dict[str, pa.Array]:
    """Rounded to the centimetre, the low ends down and the high ones up."""
    figures = {}
    for name, (estimate, low, high) in Measurements.of(extents, furnished)._asdict().items():
        figures[f"{name}_{_UNITS[name]}"] = estimate.round(2)
        figures[f"{name}_low_{_UNITS[name]}"] = np.floor((100 * low).round(6)) / 100
        figures[f"{name}_high_{_UNITS[name]}"] = np.ceil((100 * high).round(6)) / 100
    figures["scale_low"], figures["scale_high"] = extents.scale_interval.T
    figures |= {f"{kind}s": counts for kind, counts in zip(OPENING_KINDS, extents.opening_counts.T, strict=True)}
    return {name: pa.array(values, from_pandas=True) for name, values in figures.items()}
