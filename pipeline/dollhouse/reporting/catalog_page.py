"""A page of a catalog's pieces and rooms, on which categories and fronts can be corrected."""

from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from dollhouse.catalog.assets import BUILT_IN, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.sheets import SIDES
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import encode
from dollhouse.exporting.overlay import lighting
from dollhouse.io.templates import fill
from dollhouse.render.cpu import draw_mesh
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout

_MOST_PIECES, _MOST_ROOMS = 2000, 60
_SIDE, _BACKGROUND = 176, (255, 255, 255)


def thumbnail(asset: Asset) -> Array:
    """From the front, a little to the right and above."""
    rotation, reach = rotation_from_angles(-0.5, -0.35), float(np.linalg.norm(asset.mesh.size))
    camera = Camera.centred(2 * _SIDE, 2 * _SIDE, 6 * _SIDE, rotation, -3 * reach * rotation[2])
    shades = (30 + 0.8 * asset.mesh.colors) * (0.7 + 0.4 * lighting(asset.mesh.normals @ rotation.T))
    colors = np.r_[shades.clip(0, 240), [_BACKGROUND]].astype(np.uint8)
    picture = colors[draw_mesh(asset.mesh, camera, 2 * _SIDE, 2 * _SIDE)]  # -1 is the last
    return cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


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
        layout = rooms.layouts[number] or Layout.of_size(width, depth, 0)
        plan = floor_plan(Scene(layout, rooms.placements(number, catalog.assets)))
        yield f"room-{number}.svg", plan.encode()
        shown.append((number, rooms.types[number], rooms.origins[number]))
    choices = {"categories": (*CATEGORIES, "decor"), "sides": SIDES, "built_in": BUILT_IN}
    page = fill("dollhouse.reporting", "catalog.html", name=name, facts=facts, assets=assets, rooms=shown, **choices)
    yield "index.html", page.encode()
