"""Putting a piece into a photo."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np

from dollhouse.analysis.placement import Placer
from dollhouse.appearance.masks import Masks
from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.commands.arguments import category_named, picture_file
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.errors import DollhouseError, UnusableModelError, UsageError
from dollhouse.exporting.maps import encode
from dollhouse.io.files import Folder, absolute
from dollhouse.scene.arrays import Point, Vector
from dollhouse.scene.furnished import Placement
from dollhouse.staging.insertion import inserted
from dollhouse.staging.path_tracer import mitsuba
from dollhouse.staging.removal import removed


@dataclasses.dataclass(frozen=True)
class Insertion:
    """Where the piece was put, and what the user should know."""

    asset: str
    center: Vector
    size: Vector
    yaw: float
    credit: str | None
    notes: tuple[str, ...]


def insert(
    run: str | Path,
    photo: str | Path,
    out: str | Path,
    *,
    category: str | None = None,
    asset: str | None = None,
    model: str | Path | None = None,
    at: Vector | None = None,
    at_pixel: Point | None = None,
    replace: str | None = None,
    catalog: str | Path | None = None,
) -> Insertion:
    """Write the photo with a piece in it: one of a `category`, the catalog's `asset`, or a 3D file's `model`.

    `at` is its x and y in metres and its yaw in radians, and `at_pixel` a place in the photo. It can `replace` a named
    piece, by default with another of its category. Otherwise it stands where `suggest` would put it.
    """
    if sum(choice is not None for choice in (category, asset, model)) not in ((0, 1) if replace else (1,)):
        raise UsageError("Give exactly one of --category, --asset and --model.")
    if at is not None and at_pixel is not None:
        raise UsageError("--at and --at-pixel both say where the piece goes. Give one of them.")
    room = StoredRoom.open(run, photo)
    (folder, name, suffix), pieces = picture_file(out, room.row["path"]), room.catalog(catalog)
    mitsuba()
    old, masks = _replaced(room, replace) if replace else None, room.masks
    if old:
        kept = room.scene.without([old.name])
        masks = Masks(kept, masks.cues, removed(masks, kept, with_clutter=False))
        category = old.category if asset is None and model is None and category is None else category
    placer = Placer(masks.scene, room.row["room_type"], pieces)
    with tempfile.TemporaryDirectory() as scratch:
        if category is not None:
            choices = placer.choices(category_named(category))
        else:
            choices = [_imported(model, Folder.at(scratch)) if model else _listed(pieces, str(asset))]
        if not choices:
            raise UsageError(f"The catalog has no {category}. Give --asset or --model.")
        item, notes = _placed(placer, choices, at, at_pixel, old)
        picture, share = inserted(masks, [item])
    folder.write_alone(name, encode(picture, suffix, quality=97))
    if share == 0:
        notes += ("The photo does not show that place, so the piece is not seen.",)
    return Insertion(item.asset, item.center, item.size, item.yaw, item.product.credit, notes)


def _replaced(room: StoredRoom, word: str) -> Placement:
    if len(names := room.pieces_named([word])) > 1:
        raise UsageError(f"The room has several of that: {', '.join(names)}. Give --replace one of these names.")
    return next(item for item in room.scene.objects if item.name == names[0])


def _placed(
    placer: Placer, choices: list[Asset], at: Vector | None, pixel: Point | None, old: Placement | None
) -> tuple[Placement, tuple[str, ...]]:
    asset = min(choices, key=lambda it: np.abs(np.log(np.divide(it.mesh.size, old.size))).sum()) if old else choices[0]
    if at is not None:
        if not np.isfinite(at).all():
            raise UsageError("--at needs three numbers: x and y in metres, and the yaw in radians.")
        item = placer.put(asset, *at)
    elif pixel is not None:
        item = placer.put_at_pixel(asset, pixel)
    elif old:
        item = placer.put_instead(asset, old)
    elif placed := placer.place(choices):
        return placed[0], asset.notes
    else:
        raise DollhouseError(f"The room has no free place for {choices[-1].id}. Choose a smaller piece, or give --at.")
    return item, asset.notes + tuple(f"It passes through {name}." for name in placer.obstacles(item))


def _listed(catalog: Catalog, name: str) -> Asset:
    if found := [asset for asset in catalog.assets if name in (asset.id, asset.product.product_id)]:
        return dataclasses.replace(found[0], notes=())
    raise UsageError(f"The catalog has no piece {name!r}. `dollhouse catalog show` lists them.")


def _imported(file: str | Path, scratch: Folder) -> Asset:
    from dollhouse.catalog.importing.labelling import label_all
    from dollhouse.catalog.importing.scanning import Task, scan_file
    from dollhouse.catalog.importing.units import Overrides

    root, _, name = absolute(file).rpartition("/")
    found = scan_file(scratch, Overrides(), Task(root, name))
    if len(found.scans) != 1 or found.plans:
        problem = found.problems[0][1] if found.problems else "It holds several pieces. Export one of them."
        raise UnusableModelError(f"{file}: {problem}")
    ((asset, _),), _ = label_all(found.scans)
    return dataclasses.replace(asset, notes=tuple(note for note in asset.notes if not note.startswith("never")))
