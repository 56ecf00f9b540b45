"""What a matched room lacks, and where it would stand."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from dollhouse.analysis.likelihood import likelihood_map
from dollhouse.analysis.placement import Placer, Suggestion
from dollhouse.commands.arguments import category_named, listed, picture_file
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.errors import UsageError
from dollhouse.exporting.maps import encode

_MAP_GRID = (320, 240)


def suggest(
    run: str | Path,
    photo: str | Path,
    *,
    categories: str | Iterable[str] = (),
    catalog: str | Path | None = None,
    map_out: str | Path | None = None,
) -> list[Suggestion]:
    """Pieces that such a room usually has, or those of the given categories, each at a free place.

    With one category, `map_out` gets a grey picture of the photo's size: white where such a piece is likeliest.
    """
    wanted = list(dict.fromkeys(map(category_named, listed(categories))))
    if map_out and len(wanted) != 1:
        raise UsageError("--map shows one category. Give exactly one --category.")
    room = StoredRoom.open(run, photo)
    placer = Placer(room.scene, room.row["room_type"], room.catalog(catalog))
    if map_out:
        folder, name, suffix = picture_file(map_out, room.row["path"])
        heat = np.zeros(_MAP_GRID[::-1], np.float32)
        if placed := placer.place(placer.choices(wanted[0])):
            heat = likelihood_map(placed[1], placed[0].size, room.scene.camera, *_MAP_GRID)
        grey = cv2.resize(cv2.convertScaleAbs(heat, alpha=255), (room.row["width"], room.row["height"]))
        folder.write_alone(name, encode(grey, suffix))
    return placer.suggestions(wanted)
