"""Making a catalog from definitions."""

from dataclasses import replace
from pathlib import Path

from dollhouse.catalog import generating
from dollhouse.catalog.likeness import with_alternatives
from dollhouse.commands.arguments import Progress, no_progress, output_folder
from dollhouse.commands.catalog_writing import write_ordered
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import UsageError
from dollhouse.io.files import SHIPPED


def generate_catalog(
    out: str | Path,
    *,
    definitions: str | Path | None = None,
    seed: int = generating.BUILT_IN_SEED,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write the catalog that a folder's `furniture.toml` and `rooms.toml` describe; by default, the built-in one."""
    try:
        catalog = generating.generate_catalog(Path(definitions or SHIPPED), seed)
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"The definitions in {definitions} cannot be used ({error}). See docs/catalog.md.") from error
    if not len(catalog.rooms):
        raise UsageError(f"The definitions in {definitions} give no room. Check the names and sizes in rooms.toml.")
    with Pool(workers, scheduler) as pool:
        catalog = replace(catalog, assets=with_alternatives(catalog.assets))
        write_ordered(catalog, output_folder(out, "catalog"), pool, progress)
