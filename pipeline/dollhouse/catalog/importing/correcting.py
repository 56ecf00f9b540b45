"""Applying a user's corrections to a built catalog, without its source files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import BUILT_IN, Asset, Correction
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.assembling import compose
from dollhouse.catalog.importing.furnishing import Furnisher
from dollhouse.catalog.importing.labelling import label_all, rescanned
from dollhouse.catalog.importing.names import DECOR
from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.sheets import Facts
from dollhouse.errors import UsageError


def corrected(catalog: Catalog, corrections: Sequence[Facts]) -> Catalog:
    """Imported rooms keep each piece as it stood; generated rooms are furnished again. Twice is the same as once."""
    assets, names = {asset.id: asset for asset in [*built_in().assets, *catalog.assets]}, _names(catalog)
    turns = dict.fromkeys(assets, 0)
    for facts in corrections:
        if len(found := names.get(facts.model, [])) != 1:
            problem = f"{len(found)} pieces called" if found else "no imported piece"
            raise UsageError(
                f"The catalog has {problem} {facts.model!r}. Give an id from the page of `dollhouse catalog show`."
            )
        assets[found[0]], more = _with(facts, assets[found[0]])
        turns[found[0]] += more
    numbers = {name: number for number, name in enumerate(assets)}
    pieces = catalog.surveys.pieces.copy()
    ids = [catalog.assets[number].id for number in pieces["asset"]]
    pieces["asset"] = [numbers[name] for name in ids]
    pieces["yaw"] -= np.array([turns[name] for name in ids]) * np.pi / 2
    listed, surveys = list(assets.values()), list(replace(catalog.surveys, pieces=pieces))
    rooms = list(filter(None, map(Furnisher(listed).furnish, surveys)))
    arrange = not rooms or (None in catalog.rooms.origins and (catalog.extends or _has_loose_pieces(catalog)))
    return compose(listed, rooms, surveys, catalog.extends, arrange)


def _has_loose_pieces(catalog: Catalog) -> bool:
    placed = {catalog.assets[number].source for number in np.unique(catalog.surveys.pieces["asset"])}
    return any(asset.source not in placed and asset.source != BUILT_IN for asset in catalog.assets)


def _names(catalog: Catalog) -> dict[str, list[str]]:
    """The ids that each name means. An id comes before a product id, and that before a file."""
    by_file, by_product, by_id = (dict[str, list[str]]() for _ in range(3))
    for asset in catalog.assets:
        if asset.source != BUILT_IN:
            for names, name in ((by_file, asset.source), (by_product, asset.product.product_id), (by_id, asset.id)):
                names.setdefault(name or "", []).append(asset.id)
    return by_file | by_product | by_id


def _with(facts: Facts, old: Asset) -> tuple[Asset, int]:
    """The piece after a correction, and the quarter turns that this gave it."""
    before = old.correction or Correction(0, old.mount in ("wall", "ceiling"))
    wanted = before.turns if facts.turns is None else facts.turns
    categories = facts.categories or frozenset([DECOR if old.mount == "none" else old.category])
    facts = replace(facts, categories=categories, turns=(wanted - before.turns) % 4)
    ((new, turns),), _ = label_all([replace(rescanned(old, before.was_hung), facts=facts)])
    is_vouched_for = not any((*facts.size, facts.length))
    return replace(new, correction=before._replace(turns=wanted), doubt=0 if is_vouched_for else new.doubt), turns
