"""Writing a run's rooms as files that other tools open."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import Progress, listed, no_progress, one_of, output_folder, within
from dollhouse.cues.arrays import MAPS
from dollhouse.cues.stored import read_cues
from dollhouse.dataflow.pool import Pool
from dollhouse.exporting.backdrop import matched_files
from dollhouse.exporting.coco import coco_file
from dollhouse.exporting.formats import Format, RoomExport, Shot, check_installed
from dollhouse.exporting.ledger import Written, read_ledger, replace_ledger
from dollhouse.exporting.units import UNITS, Units
from dollhouse.io.files import SCRATCH, Folder, short_hash
from dollhouse.photos.folder_names import distinct_folders
from dollhouse.render.choice import RendererName, drawer
from dollhouse.store.results import Row
from dollhouse.store.rooms import Rooms, open_run
from dollhouse.store.run import Run
from dollhouse.store.selection import NAMING, Matched, ids_named, overview, photos_of

_ROOMS_PER_TASK = 16
_FEW_PIXELS = 12_000_000  # are drawn in less time than a cluster takes to start


class _Room(NamedTuple):
    shard: int
    id: str
    folder: str
    photos: list[Matched]
    number: int
    """Of its first photo among the COCO images."""


@dataclass(frozen=True)
class Exported:
    """What was written."""

    out: str
    scenes: int
    without_photo: int
    """Photos that have gone or changed since matching: their rooms have colours but no textures."""
    removed: int
    """Scenes of an earlier export into the same folder that no longer qualify."""


def export(
    run: str | Path,
    out: str | Path,
    *,
    merged: bool = False,
    photos: str | Path | Iterable[str | Path] = (),
    format: Format = "scenes",
    textures: bool = True,
    units: Units = "metric",
    min_confidence: float = 0.0,
    renderer: RendererName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """Every `ok` photo, or those named by id, path or file name: a folder for each, or one COCO file for all.

    If `merged`, a folder holds a room with all its photos. `docs/formats.md` lists the files.
    """
    within("--min-confidence", min_confidence, 0, 1)
    one_of("--units", units, UNITS)
    check_installed(one_of("--format", format, get_args(Format)))
    opened = open_run(run, merged)
    table = every = _overview(opened)
    if names := listed(photos):
        ids = ids_named(opened, overview(opened.photos, NAMING) if merged else table, names)
        table = table.filter(pc.field("id").isin(ids))
    table = _rooms(table, min_confidence)
    small = np.prod([table[name].to_numpy() for name in ("width", "height", "views")], axis=0).sum() < _FEW_PIXELS
    folder, done, missing = output_folder(out, "export"), 0, 0
    earlier = read_ledger(folder)
    staying = _still_true(earlier, every, format, min_confidence if names and format != "coco" else None)
    removed = replace_ledger(folder, earlier, staying | _written(table, format))
    listing = coco_file(folder, _images(table)) if format == "coco" else nullcontext(lambda line: None)
    with Pool(workers, scheduler) as pool, listing as annotate:
        write = partial(_write, opened.opener, folder, format, textures, units, renderer)
        few = len(table) if small else 1
        for task, (lost, lines) in pool.map(write, _tasks(opened, table), ordered=format == "coco", few=few):
            for line in lines:
                annotate(line)
            done, missing = done + len(task), missing + lost
            progress(done, len(table))
    folder.remove(SCRATCH)
    return Exported(folder.location, done, missing, removed)


def _overview(run: Run) -> pa.Table:
    """Each row's facts, with its `folder`, the `state` of its room, and the number of its `views`."""
    shown = ["id", "path", "digest", "confidence"]
    of_a_room = ["photos", "photo_ids", "cameras"] if isinstance(run, Rooms) else []
    shown += ["group_state"] if of_a_room else []
    table = overview(run, [*shown, *of_a_room, "name", "status", "reason", "width", "height", "scale_interval"])
    identity = short_hash(json.dumps(run.header.identity, sort_keys=True).encode())
    facts = zip(*(table[name].to_pylist() for name in shown), strict=True)
    added = {
        "folder": pa.array(distinct_folders(table["name"].to_pylist(), table["id"].to_pylist()), "string"),
        "state": pa.array((short_hash(repr((identity, row)).encode()) for row in facts), "string"),
        "views": pc.list_value_length(table["photos"]) if of_a_room else np.ones(len(table), int),
    }
    return pa.table({name: table[name] for name in table.column_names} | added)


def _images(rooms: pa.Table) -> Iterator[Row]:
    """For COCO."""
    for row in (row for batch in rooms.to_batches() for row in batch.to_pylist()):
        views = [row[name] for name in ("photos", "photo_ids", "cameras")] if "photos" in row else None
        for path, name, size in zip(*views, strict=True) if views else [(row["path"], row["id"], row)]:
            image = {"file_name": path, "photo": name, "width": size["width"], "height": size["height"]}
            yield image | {key: row[key] for key in ("confidence", "scale_interval", "folder")}


def _rooms(photos: pa.Table, min_confidence: float) -> pa.Table:
    return photos.filter((pc.field("status") == "ok") & (pc.field("confidence") >= min_confidence))


def _written(photos: pa.Table, format: str) -> set[Written]:
    columns = (photos[name].to_pylist() for name in ("folder", "state", "views"))
    return set(map(partial(Written, format), *columns, strict=True))


def _still_true(earlier: set[Written], photos: pa.Table, format: Format, adding_from: float | None) -> set[Written]:
    """What this export leaves in place: the other formats and, if it adds named photos, rooms of that confidence."""
    staying = set()
    for other in {item.format for item in earlier} - {format}:
        theirs = {item for item in earlier if item.format == other}
        holding = theirs & _written(_rooms(photos, 0), other)
        staying |= holding if other != "coco" or holding == theirs else set()  # one file lists them all
    return staying if adding_from is None else staying | earlier & _written(_rooms(photos, adding_from), format)


def _tasks(run: Run, table: pa.Table) -> Iterator[list[_Room]]:
    views = table["views"].to_numpy()
    places = zip(table["folder"].to_pylist(), (views.cumsum() - views + 1).tolist(), strict=True)
    place_of = dict(zip(table["id"].to_pylist(), places, strict=True))
    for shard, own in photos_of(run, table):
        rooms = (_Room(shard, name, place_of[name][0], photos, place_of[name][1]) for name, photos in own.items())
        yield from map(list, itertools.batched(rooms, _ROOMS_PER_TASK, strict=False))


def _write(
    open_it: Callable[[], Run],
    out: Folder,
    format: Format,
    textures: bool,
    units: Units,
    renderer: RendererName,
    task: list[_Room],
) -> tuple[int, list[str]]:
    """How many photos were missing, and the COCO annotations."""
    cv2.setNumThreads(1)
    run, missing, lines = open_it(), 0, list[str]()
    rows = run.results(task[0].shard).filter(pc.field("id").isin([room.id for room in task])).to_pylist()
    row_of, files = {row["id"]: row for row in rows}, matched_files([it for room in task for _, it in room.photos])
    for room in task:
        shots = [Shot(next(files), read_cues(run, slot, entry.content, MAPS)) for slot, entry in room.photos]
        own = RoomExport(row_of[room.id], run.scene(row_of[room.id]), shots, isinstance(run, Rooms), textures, units)
        for name, content in own.files(format, drawer(renderer)).items():
            out.write(f"{room.folder}/{name}", content)
        lines += own.coco_lines(room.number) if format == "coco" else ()
        missing += sum(shot.file is None for shot in shots)
    return missing, lines
