"""Correcting a catalog's categories and fronts."""

from pathlib import Path

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.correcting import corrected
from dollhouse.catalog.importing.remarks import REPORT, read_report, remarks_on
from dollhouse.catalog.importing.sheets import facts_in, read_sheet
from dollhouse.commands.arguments import Progress, no_progress
from dollhouse.commands.catalog_writing import write_ordered
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import UsageError
from dollhouse.io.files import Folder, absolute
from dollhouse.store.locking import locked


def label_catalog(
    catalog: str | Path,
    table: str | Path | None = None,
    *,
    asset: str | None = None,
    category: str | None = None,
    front: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> int:
    """Apply a table of corrections, or one to `asset`, in place; return how many pieces were named.

    A piece is named by its id, its product id or its file.
    `front` is the side of the piece, as it was built, that is really its front: front, right, back or left.
    """
    if bool(table) == bool(asset) or bool(asset) != bool(category or front):
        raise UsageError("Give a CSV file of corrections, or --asset with --category or --front.")
    row = {"model": asset, "category": category, "front": front}
    corrections = read_sheet(absolute(table), keys=("model", "id")).rows if table else [facts_in(row, "The correction")]
    Catalog.load(folder := Folder.at(catalog))
    with locked(folder), Pool(workers, scheduler) as pool:
        old = Catalog.load(folder)
        of_sources = set(read_report(folder.read(REPORT))) - set(remarks_on(old))
        write_ordered(corrected(old, corrections), folder, pool, progress, of_sources)
    return len(set(corrections))
