"""Merging the photos of a run that show the same room."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.batch.merging import Group, update_rooms
from dollhouse.commands.arguments import Progress, carried, no_progress
from dollhouse.cues.weights import file_digest, trained_file
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import UsageError
from dollhouse.io.files import SCRATCH, short_hash
from dollhouse.io.packing import unpack_table
from dollhouse.matching.ranker import RANKER_FILE
from dollhouse.merging.merger import MERGER_FILE
from dollhouse.merging.rooms import METHOD_VERSION, MOST_PHOTOS
from dollhouse.store.locking import locked
from dollhouse.store.rooms import Merged, Rooms
from dollhouse.store.selection import entries_by_id, overview

_FEW_PHOTOS = 60  # are merged in less time than a cluster takes to start
_FILES_AT_ONCE = 128  # whose photos are looked up in the manifest together


@dataclass(frozen=True)
class MergeSummary:
    """What a run's rooms now are, and what this command did."""

    photos: int
    rooms: int
    merged: int
    """Rooms that have several photos."""
    redone: int
    """Photos of the groups that were new or had changed."""
    without_photo: int
    """Of those, the ones whose files are gone, and which were compared by their rooms alone."""


class _Planned(NamedTuple):
    state: str
    rows: list[int]
    """Of the table of photos."""
    holds: bool


def merge(
    run: str | Path,
    by: str,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> MergeSummary:
    """Find the photos that show one room, within each value of a carried column, and write `rooms/` in the run.

    Called again, it redoes only the groups that changed.
    """
    rooms = Rooms.open(run)
    column = str(carried(rooms.photos, by))
    with locked(rooms.folder), Pool(workers, scheduler) as pool:
        record, photos = Merged(by=column, results=rooms.results_state()), _photos(rooms, column)
        files = _plan(rooms, photos, _groups(photos, column), column)
        pending = {number: groups for number, groups in files.items() if not _is_whole(rooms, number, groups)}
        rooms.mark_unfinished()
        for number in set(rooms.shards()) - files.keys():
            rooms.folder.remove(f"{rooms.TABLE}/{number:06}.parquet")
        total = sum(len(group.rows) for groups in pending.values() for group in groups if not group.holds)
        done, lost, few = 0, 0, len(pending) if total <= _FEW_PHOTOS or pool.size == 1 else 1
        for _, report in pool.map(
            partial(update_rooms, rooms.folder.location), _tasks(rooms, photos, pending), few=few
        ):
            done, lost = done + report.photos, lost + report.without_photo
            progress(done, total)
        rooms.mark_finished(record)
        rooms.folder.remove(SCRATCH)
    counts = pc.list_value_length(overview(rooms, ["slots"])["slots"]).to_numpy()
    return MergeSummary(len(photos), len(counts), int((counts > 1).sum()), done, lost)


def _photos(rooms: Rooms, column: str) -> pa.Table:
    """The `ok` ones: their `id`, `shard` and `group`, and a hash of the `facts` that their rooms' rows depend on."""
    run, tables = rooms.photos, []
    names = run.header.carried_names
    for shard in run.shards():
        rows = run.results(shard, ["id", "path", "digest", "status", *names.values()]).filter(
            pc.field("status") == "ok"
        )
        facts = (repr([item for item in row.items() if item[1] is not None]).encode() for row in rows.to_pylist())
        added = {"shard": np.full(len(rows), shard), "facts": pa.array(map(short_hash, facts), pa.string())}
        tables.append(pa.table({"id": rows["id"], "group": rows[names[column]]} | added))
    if not any(map(len, tables)):
        raise UsageError(f"{rooms.folder} has no matched photos. Run `dollhouse match` on photos of rooms first.")
    return pa.concat_tables(tables).combine_chunks()


def _groups(photos: pa.Table, column: str) -> list[list[int]]:
    """The rows of each. A photo whose cell is empty stands alone."""
    groups = defaultdict(list)
    for row, value in enumerate(photos["group"].to_pylist()):
        groups[(row,) if value is None or not str(value).strip() else value].append(row)
    value, largest = max(groups.items(), key=lambda pair: len(pair[1]))
    if len(largest) > MOST_PHOTOS:
        raise UsageError(
            f"{len(largest):,} photos have the {column} {value!r}, and a group may have {MOST_PHOTOS}. "
            "Give --by a column that tells homes apart, such as a listing's id."
        )
    return list(groups.values())


def _plan(rooms: Rooms, photos: pa.Table, groups: list[list[int]], column: str) -> dict[int, list[_Planned]]:
    """By the number of their file, which is the shard of their first photo."""
    method = METHOD_VERSION, column, [file_digest(trained_file(name)) for name in (MERGER_FILE, RANKER_FILE)]
    files, shards, facts = defaultdict(list), photos["shard"].to_numpy(), photos["facts"].to_pylist()
    for rows in groups:
        files[int(shards[rows[0]])].append((short_hash(repr((method, [facts[i] for i in rows])).encode()), rows))
    planned = {}
    for number, wanted in files.items():
        stored = set(rooms.results(number, ["group_state"])["group_state"].to_pylist())
        planned[number] = [_Planned(state, rows, state in stored) for state, rows in wanted]
    return planned


def _is_whole(rooms: Rooms, number: int, groups: list[_Planned]) -> bool:
    """Whether a file has just those groups, and today's columns."""
    if not all(group.holds for group in groups):
        return False
    stored = unpack_table(rooms.folder.require(f"{rooms.TABLE}/{number:06}.parquet"))
    return stored.schema.equals(rooms.schema) and len(set(stored["group_state"].to_pylist())) == len(groups)


def _tasks(rooms: Rooms, photos: pa.Table, files: dict[int, list[_Planned]]) -> Iterator[tuple[int, list[Group]]]:
    for batch in itertools.batched(files.items(), _FILES_AT_ONCE, strict=False):
        rows = np.array([row for _, groups in batch for it in groups if not it.holds for row in it.rows], int)
        entries = entries_by_id(rooms.photos, photos.take(rows))
        for number, groups in batch:
            own = [None if it.holds else [entries[photos["id"][row].as_py()] for row in it.rows] for it in groups]
            yield number, [Group(group.state, each) for group, each in zip(groups, own, strict=True)]
