"""Putting imported pieces and rooms together with the built-in ones."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.arranging import generate_rooms
from dollhouse.catalog.assets import BUILT_IN, DOUBTFUL, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.furnishing import Furnisher
from dollhouse.catalog.importing.labelling import label_all
from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.remarks import NO_FURNITURE
from dollhouse.catalog.importing.scanning import Findings, Scan
from dollhouse.catalog.likeness import with_alternatives
from dollhouse.catalog.rooms import Furnished, Rooms
from dollhouse.errors import DollhouseError, UnusableModelError
from dollhouse.io.files import SHIPPED
from dollhouse.meshes.parts import tallied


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
    furnisher, surveys = Furnisher(assets), []
    for plan, origin in sorted(found.plans, key=lambda pair: pair[1].source):
        try:
            survey, unserved = furnisher.survey(plan, origin, known)
        except UnusableModelError as error:
            found.problems.append((origin.source, str(error)))
            continue
        surveys.append(survey)
        if unserved:
            names = tallied(name or "a nameless thing" for name in unserved)
            found.problems.append((origin.source, f"Like no furniture in the catalog: {names}."))
    loose = any(not scan.in_room and scan.piece.key not in in_rooms for scan in scans)
    rooms = list(filter(None, map(furnisher.furnish, surveys)))
    if not (rooms or loose):
        problems = [*found.problems, *((it.origin.source, NO_FURNITURE) for it in surveys if it.origin)]
        reasons = "".join(f"\n{source}: {problem}" for source, problem in list(dict.fromkeys(problems))[:10])
        raise DollhouseError(f"No piece and no room could be made of these files.{reasons}")
    return compose(assets, rooms, surveys, extend, arrange=extend or loose)


def _distinct(scans: list[Scan], labelled: list[tuple[Asset, int]]) -> tuple[list[Asset], dict[str, tuple[int, int]]]:
    """The built-in assets, then the new ones with ids of their own. A piece that a room repeats is kept once."""
    assets = list(built_in().assets)
    known = {asset.mesh.digest: (number, 0) for number, asset in enumerate(assets)}
    ids, twins, counts = {asset.id for asset in assets}, dict[object, int](), dict[str, Iterator[int]]()
    for scan, (asset, turns) in zip(scans, labelled, strict=True):
        if scan.in_room and asset.mount == "none" and not scan.piece.name:
            known[scan.piece.key] = -1, 0
            continue
        look = asset.source, asset.category, tuple(np.round(asset.mesh.size, 2)), asset.mesh.colors[:, 0].max()
        if (number := twins.setdefault(look if scan.in_room else scan, len(assets))) == len(assets):
            numbers = counts.setdefault(asset.id, itertools.count(1))
            names = (f"{asset.id}-{count}" if count > 1 else asset.id for count in numbers)
            ids.add(name := next(name for name in names if name not in ids))
            assets.append(replace(asset, id=name, mirror=name))
        known[scan.piece.key] = number, turns
    return assets, known


def compose(
    assets: Sequence[Asset], rooms: Sequence[Furnished], surveys: Sequence[Furnished], extend: bool, arrange: bool
) -> Catalog:
    """From all built-in and imported assets, and rooms that index them. With `arrange`, generated rooms are added.

    A built-in piece of a category that imported ones surely cover stays only where a room needs it as a stand-in.
    """
    own = [asset for asset in assets if asset.source != BUILT_IN and asset.mount != "none"]
    covered = set() if extend else {asset.category for asset in own if asset.doubt < DOUBTFUL} - {"other"}
    offered = [asset.source != BUILT_IN or asset.category not in covered for asset in assets]
    if arrange:
        usable = [asset if ok else replace(asset, mount="none") for asset, ok in zip(assets, offered, strict=True)]
        rooms = [*rooms, *generate_rooms(SHIPPED / "rooms.toml", usable, seed=0)]
    both = Rooms.of(rooms), Rooms.of(surveys)
    used = np.union1d(*(each.pieces["asset"] for each in both))
    needed = {name for number in used for name in (assets[number].id, assets[number].mirror)}
    kept = np.array([ok or asset.id in needed for asset, ok in zip(assets, offered, strict=True)])
    for each in both:
        each.pieces["asset"] = (np.cumsum(kept) - 1)[each.pieces["asset"]]
    return Catalog(with_alternatives(list(itertools.compress(assets, kept))), both[0], extend, both[1])
