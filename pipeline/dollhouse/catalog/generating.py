"""Generating a whole catalog from definitions."""

from pathlib import Path

from dollhouse.catalog.arranging import generate_rooms
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.furniture import generate_furniture
from dollhouse.catalog.rooms import Rooms
from dollhouse.io.files import SHIPPED

BUILT_IN_SEED = 0


def generate_catalog(definitions: Path = SHIPPED, seed: int = BUILT_IN_SEED, share: float = 1.0) -> Catalog:
    """The catalog that a folder's `furniture.toml` and `rooms.toml` describe, with that `share` of the rooms.

    Another seed gives other pieces and other rooms, for training and testing on what the catalog does not hold.
    """
    assets = generate_furniture(definitions / "furniture.toml", seed)
    return Catalog(assets, Rooms.of(generate_rooms(definitions / "rooms.toml", assets, seed, share)))
