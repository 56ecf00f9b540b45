"""Picking photos out of a run."""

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


def require_rooms(photos: pa.Table) -> None:
    """Refuse a table, with `path`, `status` and `reason`, in which some photo has no room."""
    if unfit := photos.filter(pc.field("status") != "ok")[:1].to_pylist():
        raise UsageError(f"{unfit[0]['path']} has no room: it is {unfit[0]['status']}. {unfit[0]['reason']}")


def entries_by_id(run: Run, photos: pa.Table) -> dict[str, tuple[int, Entry]]:
    """The slots and entries of a table's rows, which have `id` and `shard`: see `as_matched`."""
    wanted = set(photos["id"].to_pylist())
    return {
        entry.id: (slot, entry)
        for shard, entries in Manifest(run.photos).shards(run.photo_shards(photos))
        for slot, entry in as_matched(run.photos, shard, entries)
        if entry.id in wanted
    }


def as_matched(run: Run, shard: int, entries: list[Entry]) -> list[tuple[int, Entry]]:
    """A shard's slots and entries, each with the `content` that its row was made from, and not what it holds now."""
    rows = {row["id"]: row for row in run.results(shard, ["id", "content_hash", "digest"]).to_pylist()}
    return [
        (slot, entry._replace(content=matched_content(entry, rows[entry.id])))
        for slot, entry in enumerate(entries, shard * SHARD_CAPACITY)
        if entry.id in rows
    ]


def rows_of(run: Run, photos: pa.Table) -> Iterator[Row]:
    """The whole rows of a table's rows, which have `id` and `shard`, in the order of their shards."""
    for group in photos.group_by("shard").aggregate([("id", "list")]).sort_by("shard").to_pylist():
        yield from run.results(group["shard"]).filter(pc.field("id").isin(group["id_list"])).to_pylist()


def sample_entries(run: Run, count: int | None) -> list[tuple[int, Entry]]:
    """The slots and entries of that many distinct `ok` photos, or of all. Ids are hashes, so the lowest are random."""
    if count is not None and count < 1:
        raise UsageError(f"--sample is {count}. Give 1 or more.")
    photos = overview(run, ["id", "status", "duplicate_of"])
    photos = photos.filter((pc.field("status") == "ok") & pc.field("duplicate_of").is_null())
    if not len(photos):
        raise UsageError(f"{run.folder} has no matched photos. Run `dollhouse match` on photos of rooms first.")
    return list(entries_by_id(run, photos.sort_by("id")[:count]).values())
