"""Picking photos out of a run."""

import itertools
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.errors import UsageError
from dollhouse.io.files import absolute, printable
from dollhouse.photos.entries import Entry
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import Manifest, matched_content
from dollhouse.store.results import Row
from dollhouse.store.run import Run
from dollhouse.urls import public

type Matched = tuple[int, Entry]
"""A photo's slot, and its entry with the `content` that its row was made from, and not what it holds now."""

_SHARDS_AT_ONCE = 128  # whose photos are looked up in the manifest together

NAMING = ["id", "path", "name", "status", "reason"]
"""The columns that `ids_named` needs."""


class NoSuchPhotoError(UsageError):
    """A name fits no photo of the run."""


def overview(run: Run, columns: Sequence[str]) -> pa.Table:
    """Those columns of all results, with each row's `shard`."""
    tables = [(shard, run.results(shard, list(columns))) for shard in run.shards() or [0]]
    return pa.concat_tables(t.append_column("shard", pa.array(np.full(len(t), shard))) for shard, t in tables)


def named(photos: pa.Table, names: Iterable[str], exactly: bool = False) -> list[int]:
    """The rows of a table with `id`, `path` and `name` that users mean by an id, a path or a unique file name."""
    rows: list[int] = []
    for name in (printable(public(name)) for name in names):
        exact = pc.or_(pc.equal(photos["id"], name), pc.equal(photos["path"], printable(absolute(name))))
        loose = pc.or_(
            pc.ends_with(photos["path"], f"/{posixpath.normpath(name.replace(os.sep, '/'))}"),
            pc.equal(photos["name"], name),
        )
        found = np.flatnonzero(exact)[:1].tolist() or ([] if exactly else np.flatnonzero(loose).tolist())
        if not found:
            raise NoSuchPhotoError(f"The run has no photo {name!r}. Give its id, its path or its file name.")
        if len(found) > 1:
            paths = " and ".join(photos["path"].take(found[:2]).to_pylist())
            raise UsageError(f"{name!r} fits {len(found)} photos, such as {paths}. Give a path or an id.")
        rows += found
    return rows


def ids_named(run: Run, photos: pa.Table, names: Iterable[str], exactly: bool = False) -> list[str]:
    """The ids of the run's rows that hold the `named` ones of its photos, each of which must have a room."""
    require_rooms(chosen := photos.take(named(photos, names, exactly)))
    return run.rows_showing(chosen["id"].to_pylist())


def require_rooms(photos: pa.Table) -> None:
    """Refuse a table, with `path`, `status` and `reason`, in which some photo has no room."""
    if unfit := photos.filter(pc.field("status") != "ok")[:1].to_pylist():
        raise UsageError(f"{unfit[0]['path']} has no room: it is {unfit[0]['status']}. {unfit[0]['reason']}")


def entries_by_id(run: Run, photos: pa.Table) -> dict[str, Matched]:
    """Of a table of photos, which has `id` and `shard`."""
    wanted = set(photos["id"].to_pylist())
    return {
        entry.id: (slot, entry)
        for shard, entries in Manifest(run).shards(set(photos["shard"].to_pylist()))
        for slot, entry in _as_matched(run, shard, entries)
        if entry.id in wanted
    }


def photos_of(run: Run, rows: pa.Table) -> Iterator[tuple[int, dict[str, list[Matched]]]]:
    """For rows that have `id` and `shard`, a shard at a time: the photos of each, by its id."""
    for batch in itertools.batched(_ids_by_shard(rows), _SHARDS_AT_ONCE, strict=False):
        members = {shard: run.members(shard, ids) for shard, ids in batch}
        every = [photo for own in members.values() for photos in own.values() for photo in photos]
        entries = entries_by_id(run.photos, pa.table(list(zip(*every, strict=True)), ["shard", "id"]))
        for shard, own in members.items():
            yield shard, {row: [entries[name] for _, name in photos] for row, photos in own.items()}


def _ids_by_shard(rows: pa.Table) -> Iterator[tuple[int, list[str]]]:
    groups = rows.group_by("shard", use_threads=False).aggregate([("id", "list")]).sort_by("shard")
    return ((shard.as_py(), ids.as_py()) for shard, ids in zip(groups["shard"], groups["id_list"], strict=True))


def _as_matched(run: Run, shard: int, entries: list[Entry]) -> list[Matched]:
    rows = {row["id"]: row for row in run.results(shard, ["id", "content_hash", "digest"]).to_pylist()}
    return [
        (slot, entry._replace(content=matched_content(entry, rows[entry.id])))
        for slot, entry in enumerate(entries, shard * SHARD_CAPACITY)
        if entry.id in rows
    ]


def rows_of(run: Run, photos: pa.Table) -> Iterator[Row]:
    """The whole rows of a table's rows, which have `id` and `shard`, in the order of their shards."""
    for shard, ids in _ids_by_shard(photos):
        yield from run.results(shard).filter(pc.field("id").isin(ids)).to_pylist()


def sample_entries(run: Run, count: int | None) -> list[Matched]:
    """That many distinct `ok` photos, or of all. Ids are hashes, so the lowest are random."""
    if count is not None and count < 1:
        raise UsageError(f"--sample is {count}. Give 1 or more.")
    photos = overview(run, ["id", "status", "duplicate_of"])
    photos = photos.filter((pc.field("status") == "ok") & pc.field("duplicate_of").is_null())
    if not len(photos):
        raise UsageError(f"{run.folder} has no matched photos. Run `dollhouse match` on photos of rooms first.")
    return list(entries_by_id(run, photos.sort_by("id")[:count]).values())
