"""Making a catalog from 3D files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.catalog import MODELS, Catalog
from dollhouse.catalog.importing.assembling import assemble
from dollhouse.catalog.importing.listing import Listing, list_sources
from dollhouse.catalog.importing.remarks import INFERRED, LEFT_OUT, Remark, remarks_on
from dollhouse.catalog.importing.remembering import Remembered
from dollhouse.catalog.importing.runs import scan_run
from dollhouse.catalog.importing.scanning import Findings, Task, crashed, scan_file
from dollhouse.catalog.importing.units import Axis, Overrides, Unit
from dollhouse.commands.arguments import Progress, listed, no_progress, one_of, output_folder
from dollhouse.commands.catalog_writing import write_ordered
from dollhouse.dataflow.pool import Pool
from dollhouse.io.files import Folder
from dollhouse.store.locking import locked

_FEW_FILES = 6


@dataclass(frozen=True)
class Built:
    """What went into a catalog."""

    out: str
    pieces: int
    """Imported ones, of which `unmatched` are kept only for `insert` and `label_catalog`."""
    unmatched: int
    rooms: int
    generated_rooms: int
    stand_ins: int
    problems: list[str]
    """One line for each file, texture, model, room or room's piece that was left out."""
    notes: list[str]
    """What was inferred."""


def build_catalog(
    sources: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    extend: bool = False,
    units: Unit | None = None,
    up: Axis | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Built:
    """Write a catalog of 3D files, folders of them, and finished runs. Tables among them describe the models.

    Imported pieces replace the built-in ones of their categories, unless `extend`.
    `units` and `up` overrule what mesh files say.
    """
    given = Overrides(one_of("units", units, (None, *get_args(Unit))), one_of("up", up, (None, *get_args(Axis))))
    pool, listing = Pool(workers, scheduler), list_sources(listed(sources))
    folder, found = output_folder(out, "catalog"), Findings(notes=listing.notes, problems=listing.problems)
    with locked(folder), pool:
        for more in _scanned(listing.tasks, folder, given, pool, progress):
            found.extend(more)
        for run in listing.runs:
            found.extend(scan_run(run))
        _drop_layers(found)
        _apply_spare_rows(listing, found)
        catalog = assemble(found, extend)
        remarks = [Remark.on(LEFT_OUT, *it) for it in found.problems] + [Remark.on(INFERRED, *it) for it in found.notes]
        write_ordered(catalog, folder, pool, progress, remarks)
    return _summary(folder.location, catalog, sorted({*remarks, *remarks_on(catalog)}))


def _scanned(tasks: list[Task], out: Folder, given: Overrides, pool: Pool, progress: Progress) -> list[Findings]:
    remembered = Remembered(out, given)
    found = {task: earlier for task in tasks if (earlier := remembered.get(task))}
    fresh, scan = [task for task in tasks if task not in found], partial(scan_file, out / MODELS, given)
    few = 0 if any(task.may_crash for task in fresh) else _FEW_FILES
    for task, more in pool.map(scan, fresh, few=few, if_killed=crashed):
        remembered.put(task, more)
        found[task] = more
        progress(len(found), len(tasks))
    remembered.forget_the_rest()
    return [found[task] for task in tasks]


def _drop_layers(found: Findings) -> None:
    """A file that another one draws in is no piece of its own."""
    layers = set(found.layers)
    read = {scan.source for scan in found.scans} | set(found.failed)
    found.notes += [(name, "read as a part of another file") for name in layers & read]
    found.scans = [scan for scan in found.scans if scan.source not in layers]
    found.problems = [problem for problem in found.problems if problem[0] not in layers]


def _apply_spare_rows(listing: Listing, found: Findings) -> None:
    """Rows may also name a library's model by its id. A row that names nothing is most likely a slip."""
    for number, scan in enumerate(found.scans):
        if facts := listing.spare_rows.get(scan.piece.product.product_id or ""):
            found.scans[number] = replace(scan, facts=facts)
    unused = listing.spare_rows.keys() - {scan.facts.model for scan in found.scans}
    found.problems += [(name, "A table has a row for it, but there is no such model.") for name in unused]


def _summary(out: str, catalog: Catalog, remarks: list[Remark]) -> Built:
    own = [asset for asset in catalog.assets if asset.source != BUILT_IN]
    origins = [origin for origin in catalog.rooms.origins if origin]
    problems, notes = ([it.text for it in remarks if it.kind == kind] for kind in (LEFT_OUT, INFERRED))
    unmatched, stand_ins = sum(asset.mount == "none" for asset in own), sum(origin.stand_ins for origin in origins)
    return Built(out, len(own), unmatched, len(origins), len(catalog.rooms) - len(origins), stand_ins, problems, notes)
