"""Putting a piece into a photo."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dollhouse.analysis.placement import Placer
from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.commands.arguments import category_named, picture_file
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.errors import DollhouseError, UnusableModelError, UsageError
from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.maps import encode
from dollhouse.io.files import Folder, absolute
from dollhouse.photos.limits import MOST_JPEG_PIXELS
from dollhouse.scene.arrays import Vector
from dollhouse.scene.furnished import Placement
from dollhouse.staging.insertion import inserted
from dollhouse.staging.path_tracer import mitsuba


@dataclass(frozen=True)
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
    catalog: str | Path | None = None,
) -> Insertion:
    """Write the photo with a piece in it: one of a `category`, the catalog's `asset`, or a 3D file's `model`.

    `at` is its x and y in metres and its yaw in radians; by default it stands where `suggest` would put it.
    """
    if sum(choice is not None for choice in (category, asset, model)) != 1:
        raise UsageError("Give exactly one of --category, --asset and --model.")
    room = StoredRoom.open(run, photo)
    (folder, name, suffix), pieces = picture_file(out, room.row["path"]), room.catalog(catalog)
    mitsuba()
    pixels = backdrop(room.file, room.scene, MOST_JPEG_PIXELS)
    if not room.file:
        raise DollhouseError(
            f"{room.row['path']} has moved or changed since it was matched. Put it back, or match it again."
        )
    placer = Placer(room.scene, room.row["room_type"], pieces)
    with tempfile.TemporaryDirectory() as scratch:
        if category is not None:
            choices = placer.choices(category_named(category))
        else:
            choices = [_imported(model, Folder.at(scratch)) if model else _listed(pieces, str(asset))]
        if not choices:
            raise UsageError(f"The catalog has no {category}. Give --asset or --model.")
        item, notes = _placed(placer, choices, at)
        picture, share = inserted(pixels, room.scene, item)
    folder.write_alone(name, encode(picture, suffix, quality=97))
    if share == 0:
        notes += ("The photo does not show that place, so the piece is not seen.",)
    return Insertion(item.asset, item.center, item.size, item.yaw, item.product.credit, notes)


def _placed(placer: Placer, choices: list[Asset], at: Vector | None) -> tuple[Placement, tuple[str, ...]]:
    if at is not None:
        if not np.isfinite(at).all():
            raise UsageError("--at needs three numbers: x and y in metres, and the yaw in radians.")
        item = placer.put(choices[0], *at)
        return item, choices[0].notes + tuple(f"It passes through {name}." for name in placer.obstacles(item))
    if (placed := placer.place(choices)) is None:
        raise DollhouseError(f"The room has no free place for {choices[-1].id}. Choose a smaller piece, or give --at.")
    return placed[0], choices[0].notes


def _listed(catalog: Catalog, name: str) -> Asset:
    if found := [asset for asset in catalog.assets if name in (asset.id, asset.product.product_id)]:
        return replace(found[0], notes=())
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
    return replace(asset, notes=tuple(note for note in asset.notes if not note.startswith("never")))
