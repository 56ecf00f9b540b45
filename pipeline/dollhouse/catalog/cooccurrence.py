"""Where pieces stand relative to each other and to walls, mined from a catalog's rooms (S appendix B).

A *guest* is measured from twelve anchor points of its *host*: either end and the middle of each of four sides. For each
pair of categories and each side, the anchor from which the offsets vary least is kept.
"""

from typing import NamedTuple

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.jit import inner_kernel, kernel
from dollhouse.render.boxes import half_size
from dollhouse.render.pixels import Record
from dollhouse.render.records import PIECE
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import FLOOR
from dollhouse.scene.categories import CATEGORIES, ROOM_TYPES
from dollhouse.scene.collision import reach

SIDES = 4
"""Front, right, back and left: side `s` faces the host's -Y turned by `s` quarter turns."""

RELATION = np.dtype(
    [
        ("anchor", "f4"),  # -1, 0 or 1 along the side
        ("along", "f4"),  # mean metres from the anchor, with the guest's matching edge or middle
        ("gap", "f4"),
        ("along_spread", "f4"),
        ("gap_spread", "f4"),
        ("cos", "f4"),  # the mean of the guest's yaw less the host's, shorter where it varies
        ("sin", "f4"),
        ("chance", "f4"),  # that a host has such a guest on this side
    ]
)

_NOT_NEAR, _FRONT, _RIGHT, _BACK, _LEFT = range(-1, SIDES)
_X_MIN, _X_MAX, _Y_MIN, _Y_MAX = range(FLOOR)

_RAISED = 0.2  # metres above the floor from which a piece stands on another
_NEAR = 0.7  # metres within which two pieces are related
_LEAST_SPREAD = 0.1  # real rooms are less tidy than generated ones
_AT_WALL = 0.3  # metres behind a piece
_SQUARE = 0.02  # cosine times sine of a yaw: about a degree


class Neighbour(NamedTuple):
    """Where a guest stands beside its host."""

    side: int
    """The host's side that it is on, or `_NOT_NEAR`."""
    along: float
    """The offset of its middle along that side."""
    play: float
    """How far that may go before it overhangs."""
    gap: float
    cos: float
    """Of its yaw less the host's."""
    sin: float


@inner_kernel
def beside(halves: Array, host: Record, guest: Record) -> Neighbour:
    dx, dy = guest.x - host.x, guest.y - host.y
    x, y = host.cos * dx + host.sin * dy, host.cos * dy - host.sin * dx
    cos, sin = host.cos * guest.cos + host.sin * guest.sin, host.cos * guest.sin - host.sin * guest.cos
    half_width, half_depth, half_height = half_size(halves, host)
    hx, hy, hz = half_size(halves, guest)
    reach_x, reach_y = reach(cos, sin, hx, hy)
    gap_x, gap_y = abs(x) - half_width - reach_x, abs(y) - half_depth - reach_y
    if gap_y > gap_x:
        side, along = (_FRONT, x) if y < 0 else (_BACK, -x)
        play, gap = half_width - reach_x, gap_y
    else:
        side, along = (_RIGHT, y) if x > 0 else (_LEFT, -y)
        play, gap = half_depth - reach_y, gap_x
    stacked = guest.z - hz > _RAISED or host.z - half_height > _RAISED
    at_a_corner = min(gap_x, gap_y) > 0
    return Neighbour(_NOT_NEAR if gap > _NEAR or at_a_corner or stacked else side, along, play, gap, cos, sin)


@inner_kernel
def kinship(relations: Array, categories: Array, halves: Array, host: Record, guest: Record) -> float:
    """The chance of such a guest on that side of the host, reduced as its place and yaw leave the usual."""
    found = beside(halves, host, guest)
    if found.side == _NOT_NEAR:
        return 0.0
    usual = relations[categories[host.asset], categories[guest.asset], found.side]
    miss = ((found.along - usual.anchor * found.play - usual.along) / usual.along_spread) ** 2
    miss += ((found.gap - usual.gap) / usual.gap_spread) ** 2
    facing = max(found.cos * usual.cos + found.sin * usual.sin, 0)
    return usual.chance * facing**2 / (1 + miss / 4) ** 2


@inner_kernel
def wall_behind(halves: Array, piece: Record, bounds: Array | tuple[float, ...]) -> tuple[int, float]:
    """The face of a room box that a piece turns its back to most squarely, and the gap to it."""
    hx, hy, _ = half_size(halves, piece)
    reach_x, reach_y = reach(piece.cos, piece.sin, hx, hy)
    if abs(piece.cos) >= abs(piece.sin):
        wall = _Y_MAX if piece.cos > 0 else _Y_MIN
        return wall, abs(bounds[wall] - piece.y) - reach_y
    wall = _X_MIN if piece.sin > 0 else _X_MAX
    return wall, abs(bounds[wall] - piece.x) - reach_x


@kernel
def _observe(halves: Array, pieces: Array, starts: Array, bounds: Array) -> tuple[Array, Array]:
    """Rows of host, guest and what `beside` says, for near pairs; and each piece's gap to the wall behind it."""
    pairs, gaps, count = np.empty((8 * len(pieces), 8)), np.empty(len(pieces)), 0
    for room in range(len(bounds)):
        for host in range(starts[room], starts[room + 1]):
            gaps[host] = wall_behind(halves, pieces[host], bounds[room])[1]
            for guest in range(starts[room], starts[room + 1]):
                found = beside(halves, pieces[host], pieces[guest])
                if found.side != _NOT_NEAR and host != guest and count < len(pairs):
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = host, guest, found.side
                    for column, value in enumerate((found.along, found.play, found.gap, found.cos, found.sin), 3):
                        pairs[count, column] = value
                    count += 1
    return pairs[:count], gaps


class Cooccurrence:
    """A catalog's habits. Per-asset figures are pooled over the asset's kind."""

    def __init__(self, catalog: Catalog) -> None:
        rooms = catalog.rooms
        pieces = np.zeros(len(rooms.pieces), PIECE)
        for name in ("asset", "x", "y", "z"):
            pieces[name] = rooms.pieces[name]
        pieces["cos"], pieces["sin"] = np.cos(rooms.pieces["yaw"]), np.sin(rooms.pieces["yaw"])
        bounds = np.insert(rooms.sizes, (0, 1), 0, axis=1)
        pairs, gaps = _observe(catalog.proxies.halves, pieces, rooms.starts, bounds)
        self.relations = _relations(pairs, catalog.categories[pieces["asset"]])
        """RELATION records by host category, guest category and side."""

        (raised,) = np.nonzero(np.array([asset.mount == "top" for asset in catalog.assets])[pieces["asset"]])
        hosts = rooms.pieces["parent"][raised] + rooms.starts[np.searchsorted(rooms.starts, raised, "right") - 1]
        categories = catalog.categories[pieces["asset"]]
        self.on_top = np.zeros((len(CATEGORIES),) * 2)
        """By guest and host category: the chance that a host carries such a guest."""
        np.add.at(self.on_top, (categories[raised], categories[hosts]), 1 / np.bincount(categories)[categories[hosts]])

        kinds = np.unique([asset.kind for asset in catalog.assets], return_inverse=True)[1]
        kind_of = kinds[pieces["asset"]]

        def per_kind(values: Array) -> Array:
            return np.bincount(kind_of, values, kinds.max() + 1)[kinds]

        uses = per_kind(np.ones(len(pieces)))
        self.at_wall = (per_kind(gaps < _AT_WALL) + 1) / (uses + 2)
        """(assets,) shares that stand with their back to a wall."""
        self.square = (per_kind(np.abs(pieces["cos"] * pieces["sin"]) < _SQUARE) + 1) / (uses + 2)
        """(assets,) shares that stand square to the walls."""
        types = np.array(rooms.types)
        type_of = np.repeat(types, np.diff(rooms.starts))
        counts = [per_kind(type_of == name) / max((types == name).sum(), 1) for name in ROOM_TYPES[:-1]]
        self.per_room = np.array([*counts, uses / len(rooms)])
        """(room types, assets) mean counts in one room; for "other", over all rooms."""


def _relations(pairs: Array, categories: Array) -> Array:
    host, guest, side = pairs[:, :3].T.astype(int)
    along, play, gap, cos, sin = pairs[:, 3:].T
    shape = (len(CATEGORIES), len(CATEGORIES), SIDES)
    key = np.ravel_multi_index((categories[host], categories[guest], side), shape)
    counts = np.bincount(key, minlength=np.prod(shape))

    def mean(values: Array) -> Array:
        return np.bincount(key, values, len(counts)) / counts.clip(1)

    def spread(values: Array) -> Array:
        return np.sqrt((mean(values**2) - mean(values) ** 2).clip(0) + _LEAST_SPREAD**2)

    relations = np.zeros(len(counts), RELATION)
    relations["anchor"] = np.argmin([spread(along - anchor * play) for anchor in (-1, 0, 1)], axis=0) - 1
    offset = along - relations["anchor"][key] * play
    relations["along"], relations["along_spread"] = mean(offset), spread(offset)
    relations["gap"], relations["gap_spread"] = mean(gap), spread(gap)
    relations["cos"], relations["sin"] = mean(cos), mean(sin)
    hosts = np.bincount(categories, minlength=len(CATEGORIES)).clip(1)
    relations["chance"] = (counts.reshape(shape) / hosts[:, None, None]).clip(0, 1).ravel()
    return relations.reshape(shape)
