"""Making a catalog from definitions."""

from pathlib import Path

from dollhouse.catalog import generating
from dollhouse.commands.arguments import output_folder
from dollhouse.errors import UsageError
from dollhouse.files import SHIPPED


def generate_catalog(
    out: str | Path, *, definitions: str | Path | None = None, seed: int = generating.BUILT_IN_SEED
) -> None:
    """Write the catalog that a folder's `furniture.toml` and `rooms.toml` describe; by default, the built-in one."""
    try:
        catalog = generating.generate_catalog(Path(definitions or SHIPPED), seed)
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"The definitions in {definitions} cannot be used ({error}). See docs/catalog.md.") from error
    catalog.save(output_folder(out, "catalog"))
