"""Applying a user's corrections to a built catalog, without its source files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import BUILT_IN, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.assembling import compose
from dollhouse.catalog.importing.furnishing import Furnisher
from dollhouse.catalog.importing.labelling import label_all, rescanned
from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.sheets import Facts
from dollhouse.catalog.rooms import Furnished
from dollhouse.errors import UnusableModelError, UsageError
from dollhouse.meshes.parts import Plan, Spot, rectangle


def corrected(catalog: Catalog, corrections: Sequence[Facts]) -> Catalog:
    """Imported rooms keep each piece as it stood; generated rooms are furnished again."""
    assets = {asset.id: asset for asset in [*built_in().assets, *catalog.assets]}
    turns = dict.fromkeys(assets, 0)
    for facts in corrections:
        old = _named(catalog, facts.model)
        categories = facts.categories or frozenset(["decor" if old.mount == "none" else old.category])
        scan = replace(rescanned(old), facts=replace(facts, categories=categories, turns=facts.turns or 0))
        ((assets[old.id], turns[old.id]),), _ = label_all([scan])
    listed = list(assets.values())
    furnisher, rooms = Furnisher(listed, {name: (i, turns[name]) for i, name in enumerate(assets)}), []
    for room in catalog.rooms:
        if room.origin:
            with suppress(UnusableModelError):  # all its pieces have been called decoration
                rooms.append(furnisher.furnish(_plan(room, catalog), room.origin)._replace(origin=room.origin))
    return compose(listed, rooms, catalog.extends, arrange=None in catalog.rooms.origins or not rooms)


def _named(catalog: Catalog, name: str) -> Asset:
    imported = [asset for asset in catalog.assets if asset.source != BUILT_IN]
    found = [asset for asset in imported if asset.id == name] or [asset for asset in imported if asset.source == name]
    if len(found) != 1:
        problem = f"{len(found)} pieces from" if found else "no imported piece"
        raise UsageError(f"The catalog has {problem} {name!r}. Give an id from the page of `dollhouse catalog show`.")
    return found[0]


def _plan(room: Furnished, catalog: Catalog) -> Plan:
    pieces = room.pieces[["asset", "x", "y", "z", "yaw"]].tolist()
    spots = [Spot(catalog.assets[i].id, "", np.array(center), np.zeros(3), yaw) for i, *center, yaw in pieces]
    return (
        Plan.of(room.type, room.layout, spots) if room.layout else Plan(room.type, rectangle((0, 0), room.size), spots)
    )
