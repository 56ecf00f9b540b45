"""Writing a run's rooms as files that other tools open."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.commands.arguments import Progress, no_progress, output_folder
from dollhouse.dataflow.pool import Pool
from dollhouse.drawing.scene_files import scene_files
from dollhouse.errors import UsageError
from dollhouse.files import SCRATCH, Folder
from dollhouse.photos.entries import Entry
from dollhouse.render.choice import RendererName, drawer
from dollhouse.store.manifest import Manifest
from dollhouse.store.run import Run
from dollhouse.store.selection import named, overview

_PHOTOS_PER_TASK = 16
_FEW_PIXELS = 40_000_000  # are drawn in less time than a cluster takes to start

_Task = tuple[int, list[tuple[Entry, str]]]


@dataclass(frozen=True)
class Exported:
    """What was written."""

    out: str
    scenes: int
    without_photo: int
    """Scenes whose photo has gone or changed since matching: their overlays are drawn on grey."""


def export(
    run: str | Path,
    out: str | Path,
    *,
    photos: Iterable[str] = (),
    min_confidence: float = 0.0,
    renderer: RendererName = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """One folder per `ok` photo, or per photo named by id, path or file name. `docs/formats.md` lists its files."""
    if not 0 <= min_confidence <= 1:
        raise UsageError(f"--min-confidence is {min_confidence}. Give a number from 0 to 1.")
    opened = Run.open(run)
    table = overview(opened, ["id", "path", "name", "status", "reason", "confidence", "width", "height"])
    table = table.append_column("folder", _folder_names(table))
    if names := [str(photos)] if isinstance(photos, str | Path) else list(map(str, photos)):
        table = table.take(sorted(set(named(table, names))))
        if unfit := table.filter(pc.field("status") != "ok").to_pylist():
            raise UsageError(f"{unfit[0]['path']} has no room: it is {unfit[0]['status']}. {unfit[0]['reason']}")
    table = table.filter((pc.field("status") == "ok") & (pc.field("confidence") >= min_confidence))
    small = (pc.sum(pc.multiply(table["width"].cast("int64"), table["height"])).as_py() or 0) < _FEW_PIXELS
    folder, done, missing = output_folder(out, "export"), 0, 0
    with Pool(workers, scheduler) as pool:
        write = partial(_write, opened.folder.location, folder, renderer)
        for (_, chosen), lost in pool.map(write, _tasks(opened, table), few=len(table) if small else 1):
            done, missing = done + len(chosen), missing + lost
            progress(done, len(table))
    folder.remove(SCRATCH)
    return Exported(folder.location, done, missing)


def _folder_names(table: pa.Table) -> pa.Array:
    """Names that stay inside the export. Those that would clash, even where case does not count, gain their ids."""
    names = ["/".join(part for part in name.split("/") if part.strip(".")) for name in table["name"].to_pylist()]
    uses = Counter(name.casefold() for name in names)
    ids = table["id"].to_pylist()
    return pa.array(
        [n if n and uses[n.casefold()] == 1 else f"{n}-{i}" for n, i in zip(names, ids, strict=True)], "string"
    )


def _tasks(run: Run, table: pa.Table) -> Iterator[_Task]:
    folders = dict(zip(table["id"].to_pylist(), table["folder"].to_pylist(), strict=True))
    for shard, entries in Manifest(run).shards(set(table["shard"].to_pylist())):
        chosen = ((entry, folders[entry.id]) for entry in entries if entry.id in folders)
        while batch := list(itertools.islice(chosen, _PHOTOS_PER_TASK)):
            yield shard, batch


_open_run = lru_cache(maxsize=1)(Run.open)  # keeps its meshes, which are named by content and so never stale


def _write(location: str, out: Folder, renderer: RendererName, task: _Task) -> int:
    run, missing = _open_run(location), 0
    rows = {row["id"]: row for row in run.results(task[0]).to_pylist()}
    for entry, name in task[1]:
        files, found = scene_files(rows[entry.id], run.scene(rows[entry.id]), entry, drawer(renderer))
        missing += not found
        for file, content in files.items():
            out.write(f"{name}/{file}", content)
    return missing
