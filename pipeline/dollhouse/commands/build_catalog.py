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
from dollhouse.catalog.importing.runs import scan_run
from dollhouse.catalog.importing.scanning import Findings, crashed, scan_file
from dollhouse.catalog.importing.units import Axis, Overrides, Unit
from dollhouse.commands.arguments import Progress, listed, no_progress, one_of, output_folder
from dollhouse.commands.catalog_writing import write_ordered
from dollhouse.dataflow.pool import Pool
from dollhouse.store.locking import locked

REPORT = "build-report.txt"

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
    """One line for each file, model or room that was left out."""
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
    folder, found = output_folder(out, "catalog"), Findings(notes=listing.notes)
    with locked(folder), pool:
        scan = partial(scan_file, folder / MODELS, given)
        for done, (_, more) in enumerate(pool.map(scan, listing.tasks, few=_FEW_FILES, if_killed=crashed), 1):
            found.extend(more)
            progress(done, len(listing.tasks))
        for run in listing.runs:
            found.extend(scan_run(run))
        _apply_rows(listing, found)
        catalog = assemble(found, extend)
        write_ordered(catalog, folder, pool, progress)
        built = _summary(folder.location, catalog, found)
        lines = [f"left out: {line}" for line in built.problems] + [f"inferred: {line}" for line in built.notes]
        folder.write(REPORT, "".join(f"{' '.join(line.splitlines())}\n" for line in lines).encode())
    return built


def _apply_rows(listing: Listing, found: Findings) -> None:
    """Rows may also name a library's model by its id. A row that names nothing is most likely a slip."""
    for number, scan in enumerate(found.scans):
        if facts := listing.facts.get(scan.piece.product.product_id or ""):
            found.scans[number] = replace(scan, facts=facts)
    used = {task.facts for task in listing.tasks} | {scan.facts for scan in found.scans}
    unused = (name for name, facts in listing.facts.items() if facts not in used)
    found.problems += [(name, "A table has a row for it, but there is no such model.") for name in unused]


def _summary(out: str, catalog: Catalog, found: Findings) -> Built:
    own = [asset for asset in catalog.assets if asset.source != BUILT_IN]
    origins = [origin for origin in catalog.rooms.origins if origin]
    notes = found.notes + [(asset.id, "; ".join(asset.notes)) for asset in own if asset.notes]
    notes += [(room.source, f"built-in pieces stand in for {room.stand_ins}") for room in origins if room.stand_ins]
    problems, remarks = ([f"{name}: {text}" for name, text in sorted(set(pairs))] for pairs in (found.problems, notes))
    unmatched = sum(asset.mount == "none" for asset in own)
    stand_ins = sum(origin.stand_ins for origin in origins)
    return Built(
        out, len(own), unmatched, len(origins), len(catalog.rooms) - len(origins), stand_ins, problems, remarks
    )
