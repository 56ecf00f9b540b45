"""Furnishing a room with one of the catalog's whole arrangements."""

from typing import Any

import numpy as np

from dollhouse.analysis.doorways import blocked_openings
from dollhouse.analysis.places import underside
from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.rooms import VARIANTS
from dollhouse.render.cpu import draw, view_of
from dollhouse.render.interface import Buffers
from dollhouse.render.pixels import Record
from dollhouse.render.planes import FINE_GRID
from dollhouse.render.records import MOST_PIECES, PIECE
from dollhouse.render.stretch import stretch
from dollhouse.scene.categories import GIVING_WAY
from dollhouse.scene.furnished import Placement, Scene

_ROOMS_TRIED = 80  # the nearest in size
_NEAREST = 0.7  # metres from the camera to a piece
_UNSEEN = 0.1  # what a piece out of view is worth
_OWN_PRODUCT = 2.0  # and one of the user's
_MAIN = 4.0  # and the one that a room is built round
_BODY = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-0.8, 0.8)])


def arrangement(scene: Scene, room_type: str, catalog: Catalog) -> tuple[Placement, ...]:
    """The one that shows best in the photo, less what has no place. Empty if no room's main piece has one."""
    rooms, (width, depth, _) = catalog.rooms, np.subtract(scene.layout.max, scene.layout.min)
    misses = np.abs(np.log(np.sort(rooms.sizes) / sorted((width, depth)))).sum(axis=1)
    nearest = [room for room in np.argsort(misses, kind="stable").tolist() if rooms.types[room] == room_type]
    buffers, view = draw(scene, *FINE_GRID), view_of(scene, *FINE_GRID)
    hypotheses = (VARIANTS * room + variant for room in nearest[:_ROOMS_TRIED] for variant in range(VARIANTS))
    _, pieces = max((_tried(it, catalog, view, buffers) for it in hypotheses), key=lambda it: it[0], default=(0, []))
    placed = []
    for number, (asset, x, y, z, cos, sin, _) in enumerate(pieces):
        own = catalog.assets[asset]
        z = underside(own, scene.layout) + own.mesh.size[2] / 2 if own.mount == "ceiling" else z
        placed.append(own.place(f"new_{own.category}_{number}", (x, y, z), float(np.arctan2(sin, cos))))
    return tuple(placed)


def _tried(hypothesis: int, catalog: Catalog, view: Record, buffers: Buffers) -> tuple[float, list[Any]]:
    """Its worth, and the PIECE records that stay."""
    table, scene, pieces = catalog.hypotheses, buffers.scene, np.zeros(MOST_PIECES, PIECE)
    slots = table.slots[table.starts[hypothesis] : table.starts[hypothesis + 1]]
    stays = stretch(table, hypothesis, view, pieces) >> np.arange(len(slots)) & 1 == 1
    pieces, assets = pieces[: len(slots)], [catalog.assets[number] for number in slots["asset"].tolist()]
    centers = np.c_[pieces["x"], pieces["y"], pieces["z"]]
    reaches = np.c_[slots["reach_x"], slots["reach_y"], slots["reach_z"]]
    gives_way = np.array([asset.category in GIVING_WAY for asset in assets])
    corners = centers[:, None] + 0.99 * _BODY * reaches[:, None]
    stays &= scene.layout.contains(corners).all(axis=1) & [asset.category != "curtain" for asset in assets]
    is_clear = ~blocked_openings(scene.layout, centers, reaches).any(axis=1)
    is_clear &= (np.abs(centers - scene.camera.position) - reaches)[:, :2].max(axis=1) > _NEAREST
    for other in scene.obstacles:
        is_clear &= (np.abs(centers - other.center) >= reaches + other.reach).any(axis=1)
    stays &= is_clear | gives_way
    for number, parent in enumerate(slots["parent"].tolist()):
        stays[number] &= parent < 0 or stays[parent]
    if not stays[0]:
        return 0.0, []
    shown = 1 - buffers.sight(corners)[3].mean(axis=1)
    worths = np.sqrt(reaches[:, :2].max(axis=1)) * [1 if it.source == BUILT_IN else _OWN_PRODUCT for it in assets]
    worths[0] *= _MAIN
    return float((worths * (_UNSEEN + shown**2))[stays].sum()), pieces[stays].tolist()
