"""Describing a catalog."""

from collections import Counter
from pathlib import Path
from typing import TypedDict

from dollhouse.catalog.catalog import BUILT_IN_FOLDER, Catalog
from dollhouse.files import Folder


class CatalogFacts(TypedDict):
    """What a catalog holds."""

    rooms: int
    assets: int
    hypotheses: int
    room_types: dict[str, int]
    categories: dict[str, int]


def show_catalog(catalog: str | Path | None = None) -> CatalogFacts:
    """Count the rooms and pieces of a catalog, by default the built-in one."""
    loaded = Catalog.load(Folder.at(catalog) if catalog else BUILT_IN_FOLDER)
    return CatalogFacts(
        rooms=len(loaded.rooms),
        assets=len(loaded.assets),
        hypotheses=loaded.hypothesis_count,
        room_types=dict(Counter(loaded.rooms.types).most_common()),
        categories=dict(Counter(asset.category for asset in loaded.assets).most_common()),
    )
