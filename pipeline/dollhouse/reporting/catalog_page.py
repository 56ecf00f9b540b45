"""A page of a catalog's pieces and rooms, on which categories, fronts and sizes can be corrected."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from dollhouse.catalog.assets import BUILT_IN, DOUBTFUL, Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.names import DECOR
from dollhouse.catalog.importing.remarks import LEFT_OUT, Remark
from dollhouse.catalog.importing.sheets import SIDES
from dollhouse.catalog.rooms import Rooms
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.maps import encode
from dollhouse.exporting.overlay import lighting
from dollhouse.io.files import printable, short_hash
from dollhouse.io.templates import fill
from dollhouse.render.cpu import draw_mesh
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles, turn_about_z
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.mesh import Mesh

_MOST_ROOMS = 60
_SIDE, _BACKGROUND = 176, (255, 255, 255)


def catalog_page(catalog: Catalog, name: str, remarks: Sequence[Remark]) -> dict[str, Callable[[], bytes]]:
    """What makes each file, with `index.html` last. The others are named by their content."""
    assets = sorted(catalog.assets, key=lambda asset: (asset.source == BUILT_IN, -asset.doubt))
    files: dict[str, Callable[[], bytes]] = {_picture(asset): partial(_views, asset) for asset in assets}
    plans, rooms = [], catalog.rooms
    for number in _some_rooms(rooms):
        width, depth = rooms.sizes[number].tolist()
        layout = rooms.layouts[number] or Layout.of_size(width, depth, 0)
        plan = floor_plan(Scene(layout, rooms.placements(number, catalog.assets))).encode()
        files[file := f"room-{short_hash(plan)}.svg"] = partial(bytes, plan)
        plans.append((file, rooms.types[number], rooms.origins[number]))
    left_out = [remark.text for remark in remarks if remark.kind == LEFT_OUT]
    data = {"pieces": list(map(_entry, assets)), "categories": (*CATEGORIES, DECOR), "sides": SIDES}
    values = {"name": printable(name), "data": data, "plans": plans, "rooms": len(catalog.rooms), "left_out": left_out}
    return files | {"index.html": fill("dollhouse.reporting", "catalog.html", **values).encode}


def _some_rooms(rooms: Rooms) -> list[int]:
    """Imported ones first, led by those with the most stand-ins."""
    imported = sorted((-origin.stand_ins, number) for number, origin in enumerate(rooms.origins) if origin)
    generated = [number for number, origin in enumerate(rooms.origins) if not origin]
    return ([number for _, number in imported] + generated[:: len(generated) // _MOST_ROOMS + 1])[:_MOST_ROOMS]


def _entry(asset: Asset) -> dict[str, Any]:
    return {
        "id": asset.id,
        "title": asset.product.title,
        "product": asset.product.product_id,
        "source": asset.source,
        "picture": _picture(asset),
        "isOwn": asset.source != BUILT_IN,
        "isDoubtful": asset.doubt >= DOUBTFUL,
        "notes": asset.notes,
        "category": DECOR if asset.mount == "none" else asset.category,
        "front": SIDES[-asset.correction.turns if asset.correction else 0],
        "size": np.round(asset.mesh.size, 3).tolist(),
    }


def _picture(asset: Asset) -> str:
    return f"piece-{asset.mesh.digest}-{1 if asset.source == BUILT_IN else len(SIDES)}.jpg"


def _views(asset: Asset) -> bytes:
    """Side by side: the piece with its front toward the viewer and, if it can be corrected, with each other side."""
    count = 1 if asset.source == BUILT_IN else len(SIDES)
    return encode(np.hstack([_view(asset.mesh, side * np.pi / 2) for side in range(count)]), ".jpg")


def _view(mesh: Mesh, turn: float) -> Array:
    """From a little to the right and above."""
    rotation, reach = rotation_from_angles(-0.5, -0.35) @ turn_about_z(-turn), float(np.linalg.norm(mesh.size))
    camera = Camera.centred(2 * _SIDE, 2 * _SIDE, 6 * _SIDE, rotation, -3 * reach * rotation[2])
    shades = (30 + 0.8 * mesh.colors) * (0.7 + 0.4 * lighting(mesh.normals @ rotation.T))
    colors = np.r_[shades.clip(0, 240), [_BACKGROUND]].astype(np.uint8)
    picture = colors.take(draw_mesh(mesh, camera, 2 * _SIDE, 2 * _SIDE), axis=0)  # -1 is the last
    return cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
