"""Writing a run's rooms as files that other tools open."""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import Progress, listed, no_progress, one_of, output_folder, within
from dollhouse.cues.arrays import MAPS
from dollhouse.cues.stored import read_cues
from dollhouse.dataflow.pool import Pool
from dollhouse.exporting.backdrop import matched_files
from dollhouse.exporting.coco import annotations, coco_file
from dollhouse.exporting.ledger import AGREEMENT_FILE, Written, read_ledger, replace_ledger
from dollhouse.exporting.maps import agreement_mask, encode
from dollhouse.exporting.scene_files import scene_files
from dollhouse.io.files import SCRATCH, Folder, short_hash
from dollhouse.matching.refinement.draft import MOST_FITTED
from dollhouse.meshes.detail import detailed
from dollhouse.photos.entries import Entry
from dollhouse.photos.folder_names import distinct_folders
from dollhouse.render.choice import RendererName, drawer
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import Manifest
from dollhouse.store.run import Run
from dollhouse.store.selection import as_matched, named, overview, require_rooms

Format = Literal["scenes", "coco"]

_PHOTOS_PER_TASK = 16
_FEW_PIXELS = 12_000_000  # are drawn in less time than a cluster takes to start


class _Photo(NamedTuple):
    slot: int
    entry: Entry
    folder: str
    number: int


@dataclass(frozen=True)
class Exported:
    """What was written."""

    out: str
    scenes: int
    without_photo: int
    """Scenes whose photo has gone or changed since matching: their overlays are drawn on grey."""
    removed: int
    """Scenes of an earlier export into the same folder that no longer qualify."""


def export(
    run: str | Path,
    out: str | Path,
    *,
    photos: str | Path | Iterable[str | Path] = (),
    format: Format = "scenes",
    min_confidence: float = 0.0,
    renderer: RendererName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """Every `ok` photo, or those named by id, path or file name: a folder for each, or one COCO file for all.

    `docs/formats.md` lists the files.
    """
    within("--min-confidence", min_confidence, 0, 1)
    one_of("--format", format, get_args(Format))
    opened = Run.open(run)
    photos_of_run = _overview(opened)
    table = photos_of_run
    if names := listed(photos):
        require_rooms(table := table.take(sorted(set(named(table, names)))))
    table = _rooms(table, min_confidence)
    small = (pc.sum(pc.multiply(table["width"].cast("int64"), table["height"])).as_py() or 0) < _FEW_PIXELS
    folder, done, missing = output_folder(out, "export"), 0, 0
    earlier = read_ledger(folder)
    staying = _still_true(earlier, photos_of_run, format, min_confidence if names and format == "scenes" else None)
    removed = replace_ledger(folder, earlier, staying | _written(table, format))
    listing = coco_file(folder, table) if format == "coco" else nullcontext(lambda line: None)
    with Pool(workers, scheduler) as pool, listing as annotate:
        write = partial(_write, opened.folder.location, folder, format, renderer)
        few = len(table) if small else 1
        for task, (lost, lines) in pool.map(write, _tasks(opened, table), ordered=format == "coco", few=few):
            for line in lines:
                annotate(line)
            done, missing = done + len(task), missing + lost
            progress(done, len(table))
    folder.remove(SCRATCH)
    return Exported(folder.location, done, missing, removed)


def _overview(run: Run) -> pa.Table:
    """Each photo's facts, with its `folder` and the `state` of its room."""
    shown = ["id", "path", "digest", "confidence"]
    table = overview(run, [*shown, "name", "status", "reason", "width", "height", "scale_interval"])
    folders = distinct_folders(table["name"].to_pylist(), table["id"].to_pylist())
    identity = short_hash(json.dumps(run.header.identity, sort_keys=True).encode())
    facts = zip(*(table[name].to_pylist() for name in shown), strict=True)
    states = [short_hash(repr((identity, row)).encode()) for row in facts]
    return table.append_column("folder", pa.array(folders, "string")).append_column("state", pa.array(states, "string"))


def _rooms(photos: pa.Table, min_confidence: float) -> pa.Table:
    return photos.filter((pc.field("status") == "ok") & (pc.field("confidence") >= min_confidence))


def _written(photos: pa.Table, format: str) -> set[Written]:
    return set(map(partial(Written, format), photos["folder"].to_pylist(), photos["state"].to_pylist(), strict=True))


def _still_true(earlier: set[Written], photos: pa.Table, format: Format, adding_from: float | None) -> set[Written]:
    """What this export leaves in place: the other format and, if it adds named photos, scenes of that confidence."""
    other = "coco" if format == "scenes" else "scenes"
    theirs = {item for item in earlier if item.format == other}
    staying = theirs & _written(_rooms(photos, 0), other) if theirs else set()
    if other == "coco" and staying != theirs:  # one file lists them all
        staying = set()
    return staying if adding_from is None else staying | earlier & _written(_rooms(photos, adding_from), format)


def _tasks(run: Run, table: pa.Table) -> Iterator[list[_Photo]]:
    wanted = dict(zip(table["id"].to_pylist(), zip(table["folder"].to_pylist(), itertools.count(1)), strict=True))
    for shard, entries in Manifest(run).shards(set(table["shard"].to_pylist())):
        placed = as_matched(run, shard, entries)
        chosen = (_Photo(slot, entry, *wanted[entry.id]) for slot, entry in placed if entry.id in wanted)
        while batch := list(itertools.islice(chosen, _PHOTOS_PER_TASK)):
            yield batch


def _write(
    location: str, out: Folder, format: Format, renderer: RendererName, task: list[_Photo]
) -> tuple[int, list[str]]:
    """How many photos were missing, and the COCO annotations."""
    run, missing, lines = Run.open(location), 0, []
    rows = {row["id"]: row for row in run.results(task[0].slot // SHARD_CAPACITY).to_pylist()}
    photos = matched_files([photo.entry for photo in task])
    for slot, entry, name, number in task:
        scene, files = run.scene(row := rows[entry.id]), {}
        if cues := read_cues(run, slot, entry.content, MAPS):
            files[AGREEMENT_FILE] = encode(agreement_mask(scene, cues), ".png")
        if format == "coco":
            for count, annotation in enumerate(annotations(detailed(scene)), number * MOST_FITTED):
                score = row["confidence"] if annotation["score"] is None else annotation["score"]
                lines.append(json.dumps({"id": count, "image_id": number} | annotation | {"score": score}))
        else:
            photo = next(photos)
            files |= scene_files(row, scene, photo, drawer(renderer))
            missing += photo is None
        for file, content in files.items():
            out.write(f"{name}/{file}", content)
    return missing, lines
