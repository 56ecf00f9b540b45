"""Describing a catalog."""

from collections import Counter
from pathlib import Path
from typing import NotRequired, TypedDict

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.catalog import BUILT_IN_FOLDER, Catalog
from dollhouse.io.files import Folder, cache_folder


class CatalogFacts(TypedDict):
    """What a catalog holds."""

    rooms: int
    assets: int
    imported: int
    stand_ins: int
    hypotheses: int
    room_types: dict[str, int]
    categories: dict[str, int]
    page: NotRequired[str]


def show_catalog(catalog: str | Path | None = None, *, page: bool = False) -> CatalogFacts:
    """Count the rooms and pieces of a catalog, by default the built-in one.

    With `page`, also write `page/index.html` in its folder; for the built-in one, in the cache.
    """
    loaded = Catalog.load(folder := Folder.at(catalog) if catalog else BUILT_IN_FOLDER)
    facts = CatalogFacts(
        rooms=len(loaded.rooms),
        assets=len(loaded.assets),
        imported=sum(asset.source != BUILT_IN for asset in loaded.assets),
        stand_ins=sum(origin.stand_ins for origin in loaded.rooms.origins if origin),
        hypotheses=loaded.hypothesis_count,
        room_types=dict(Counter(loaded.rooms.types).most_common()),
        categories=dict(Counter(asset.category for asset in loaded.assets).most_common()),
    )
    if page:
        from dollhouse.commands.catalog_writing import write_page

        facts["page"] = write_page(loaded, folder, folder if catalog else Folder.at(cache_folder()))
    return facts
