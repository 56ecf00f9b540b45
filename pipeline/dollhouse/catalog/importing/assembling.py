"""Putting imported pieces and rooms together with the built-in ones."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.arranging import generate_rooms
from dollhouse.catalog.assets import BUILT_IN, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.furnishing import Furnisher
from dollhouse.catalog.importing.labelling import label_all
from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.scanning import Findings, Scan
from dollhouse.catalog.likeness import with_alternatives
from dollhouse.catalog.rooms import Furnished, Rooms
from dollhouse.errors import DollhouseError, UnusableModelError
from dollhouse.io.files import SHIPPED


def assemble(found: Findings, extend: bool) -> Catalog:
    """The catalog of all that was found. Dropped rooms and grouped synonyms are added to its problems and notes."""
    in_rooms = {spot.key: spot.name for plan, _ in found.plans for spot in plan.spots}
    scans = sorted(found.scans, key=lambda scan: (scan.source, scan.piece.key))
    scans = [
        s if s.in_room else replace(s, piece=replace(s.piece, name=in_rooms.get(s.piece.key, s.piece.name)))
        for s in scans
    ]
    labelled, synonyms = label_all(scans)
    found.notes += [(word, f"this word seems to mean {category}") for word, category in sorted(synonyms.items())]
    assets, known = _distinct(scans, labelled)
    furnisher, rooms = Furnisher(assets, known), []
    for plan, origin in sorted(found.plans, key=lambda pair: pair[1].source):
        try:
            rooms.append(furnisher.furnish(plan, origin))
        except UnusableModelError as error:
            found.problems.append((origin.source, str(error)))
    loose = any(not scan.in_room and scan.piece.key not in in_rooms for scan in scans)
    if not (rooms or loose):
        reasons = "".join(f"\n{source}: {problem}" for source, problem in list(dict.fromkeys(found.problems))[:10])
        raise DollhouseError(f"No piece and no room could be made of these files.{reasons}")
    return compose(assets, rooms, extend, arrange=extend or loose)


def _distinct(scans: list[Scan], labelled: list[tuple[Asset, int]]) -> tuple[list[Asset], dict[str, tuple[int, int]]]:
    """The built-in assets, then the new ones with ids of their own. A piece that a room repeats is kept once."""
    assets = list(built_in().assets)
    known = {asset.mesh.digest: (number, 0) for number, asset in enumerate(assets)}
    ids, twins = {asset.id for asset in assets}, dict[object, int]()
    for scan, (asset, turns) in zip(scans, labelled, strict=True):
        if scan.in_room and asset.mount == "none" and not scan.piece.name:
            known[scan.piece.key] = -1, 0
            continue
        look = asset.source, asset.category, tuple(np.round(asset.mesh.size, 2)), asset.mesh.colors[:, 0].max()
        if (number := twins.setdefault(look if scan.in_room else scan, len(assets))) == len(assets):
            names = (f"{asset.id}-{count}" if count > 1 else asset.id for count in itertools.count(1))
            ids.add(name := next(name for name in names if name not in ids))
            assets.append(replace(asset, id=name, mirror=name))
        known[scan.piece.key] = number, turns
    return assets, known


def compose(assets: Sequence[Asset], rooms: Sequence[Furnished], extend: bool, arrange: bool) -> Catalog:
    """From all built-in and imported assets, and rooms that index them. With `arrange`, generated rooms are added.

    A built-in piece of a category that imported ones cover stays only where a room needs it as a stand-in.
    """
    own = [asset for asset in assets if asset.source != BUILT_IN and asset.mount != "none"]
    covered = set() if extend else {asset.category for asset in own} - {"other"}
    offered = [asset.source != BUILT_IN or asset.category not in covered for asset in assets]
    if arrange:
        usable = [asset if ok else replace(asset, mount="none") for asset, ok in zip(assets, offered, strict=True)]
        rooms = [*rooms, *generate_rooms(SHIPPED / "rooms.toml", usable, seed=0)]
    every = Rooms.of(rooms)
    needed = {
        name for number in np.unique(every.pieces["asset"]) for name in (assets[number].id, assets[number].mirror)
    }
    kept = np.array([ok or asset.id in needed for asset, ok in zip(assets, offered, strict=True)])
    every.pieces["asset"] = (np.cumsum(kept) - 1)[every.pieces["asset"]]
    return Catalog(with_alternatives(list(itertools.compress(assets, kept))), every, extend)
