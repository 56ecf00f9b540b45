"""Emptying the room in a photo, and furnishing it anew."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from dollhouse.analysis.arranging import arrangement
from dollhouse.commands.arguments import listed, one_of, picture_file
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.errors import DollhouseError, UsageError
from dollhouse.exporting.maps import encode
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.scene.furnished import Placement
from dollhouse.staging.insertion import inserted
from dollhouse.staging.path_tracer import mitsuba
from dollhouse.staging.removal import removed

_PART_OF_THE_ROOM = ("curtain", "fireplace")


@dataclass(frozen=True)
class Staged:
    """The pieces that went, and those that came."""

    removed: tuple[Placement, ...]
    added: tuple[Placement, ...]


def stage(
    run: str | Path,
    photo: str | Path,
    out: str | Path,
    *,
    remove: str | Iterable[str] = (),
    empty: bool = False,
    furnish: str | None = None,
    catalog: str | Path | None = None,
) -> Staged:
    """Write the photo without the pieces to `remove`, by name or category, or `empty` of all but its fittings.

    To `furnish` it as a type of room then adds an arrangement from the catalog, round whatever is left.
    """
    if not (listed(remove) or empty or furnish):
        raise UsageError("There is nothing to do. Give --remove, --empty or --furnish.")
    room_type = furnish and one_of("--furnish", "_".join(furnish.lower().replace("-", " ").split()), ROOM_TYPES)
    room = StoredRoom.open(run, photo)
    (folder, name, suffix), scene = picture_file(out, room.row["path"]), room.scene
    kept = scene.without(room.pieces_named(listed(remove)))
    if empty:
        kept = replace(kept, objects=tuple(item for item in kept.objects if item.category in _PART_OF_THE_ROOM))
    added = arrangement(kept, room_type, room.catalog(catalog)) if room_type else ()
    if room_type and not added:
        remedy = "Give another type, or another --catalog." if empty else "Make room with --empty or --remove."
        raise DollhouseError(f"No {furnish} of the catalog has a place in this room. {remedy}")
    if added:
        mitsuba()
    masks = room.masks
    picture = removed(masks, kept, with_clutter=empty) if empty or remove else masks.photo
    if added:
        picture, _ = inserted(replace(masks, scene=kept, photo=picture), added)
    folder.write_alone(name, encode(picture, suffix, quality=97))
    names = {item.name for item in kept.objects}
    return Staged(tuple(item for item in scene.objects if item.name not in names), added)
