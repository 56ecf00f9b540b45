"""A page of a catalog's pieces and rooms, on which categories and fronts can be corrected."""

from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from dollhouse.catalog.assets import BUILT_IN, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.sheets import SIDES
from dollhouse.drawing.floor_plan import floor_plan
from dollhouse.drawing.maps import encode
from dollhouse.drawing.overlay import lighting
from dollhouse.drawing.pages import fill
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import FACES, Room

_MOST_PIECES, _MOST_ROOMS = 2000, 60
_SIDE = 176


def thumbnail(asset: Asset) -> Array:
    """From the front, a little to the right and above."""
    rotation, reach = rotation_from_angles(-0.5, -0.35), float(np.linalg.norm(asset.mesh.size))
    camera = Camera.centred(2 * _SIDE, 2 * _SIDE, 6 * _SIDE, rotation, -3 * reach * rotation[2])
    scene = Scene(camera, Room((-99, -99, -99), (99, 99, 99)), (asset.place("", (0, 0, 0), 0),))
    buffers = draw(scene, 2 * _SIDE, 2 * _SIDE)
    shades = (30 + 0.8 * asset.mesh.colors) * (0.7 + 0.4 * lighting(buffers)[len(FACES) :])
    colors = np.r_[np.full((len(FACES), 3), 255), shades.clip(0, 240)].astype(np.uint8)
    return cv2.resize(colors.take(buffers.faces, 0), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def catalog_page(catalog: Catalog, name: str, facts: Mapping[str, Any]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content, with `index.html` last. Imported pieces come first, the most doubtful leading."""
    assets = sorted(catalog.assets, key=lambda asset: (asset.source == BUILT_IN, -asset.doubt))[:_MOST_PIECES]
    for number, asset in enumerate(assets):
        yield f"piece-{number}.jpg", encode(thumbnail(asset), ".jpg")
    rooms, shown = catalog.rooms, []
    imported = sorted(
        (i for i, origin in enumerate(rooms.origins) if origin),
        key=lambda i: -getattr(rooms.origins[i], "stand_ins", 0),
    )
    generated = [i for i, origin in enumerate(rooms.origins) if not origin]
    for number in (imported + generated[:: len(generated) // _MOST_ROOMS + 1])[:_MOST_ROOMS]:
        width, depth = rooms.sizes[number].tolist()
        plan = floor_plan(Room((0, 0, 0), (width, depth, 0), FACES), rooms.placements(number, catalog.assets))
        yield f"room-{number}.svg", plan.encode()
        shown.append((number, rooms.types[number], rooms.origins[number]))
    choices = {"categories": (*CATEGORIES, "decor"), "sides": SIDES, "built_in": BUILT_IN}
    yield "index.html", fill("catalog.html", name=name, facts=facts, assets=assets, rooms=shown, **choices).encode()
