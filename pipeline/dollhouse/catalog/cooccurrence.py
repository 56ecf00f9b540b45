"""Where pieces stand relative to each other and to walls, mined from a catalog's rooms (S appendix B).

A *guest* is measured from twelve anchor points of its *host*: either end and the middle of each of four sides. For each
pair of categories and each side, the anchor from which the offsets vary least is kept.
"""

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.jit import inner_kernel, kernel
from dollhouse.render.pixels import Record
from dollhouse.render.records import PIECE
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES, ROOM_TYPES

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

_NEAR = 0.7  # metres within which two pieces are related
_LEAST_SPREAD = 0.1  # real rooms are less tidy than generated ones
_AT_WALL = 0.3


@inner_kernel
def beside(halves: Array, host: Record, guest: Record) -> tuple[int, float, float, float, float, float]:
    """The host's side that the guest is on, or -1 if it is not near.

    Then: the offset of its middle along that side, how far that may go before it overhangs, the gap, and the cosine
    and sine of its yaw less the host's.
    """
    dx, dy = guest.x - host.x, guest.y - host.y
    x, y = host.cos * dx + host.sin * dy, host.cos * dy - host.sin * dx
    cos, sin = host.cos * guest.cos + host.sin * guest.sin, host.cos * guest.sin - host.sin * guest.cos
    hx, hy, gx, gy = halves[host.asset, 0], halves[host.asset, 1], halves[guest.asset, 0], halves[guest.asset, 1]
    reach_x, reach_y = abs(cos) * gx + abs(sin) * gy, abs(sin) * gx + abs(cos) * gy
    gap_x, gap_y = abs(x) - hx - reach_x, abs(y) - hy - reach_y
    stacked = guest.z - halves[guest.asset, 2] > 0.2 or host.z - halves[host.asset, 2] > 0.2
    if max(gap_x, gap_y) > _NEAR or min(gap_x, gap_y) > 0 or stacked:
        return -1, x, x, x, cos, sin
    if gap_y > gap_x:
        return (0, x, hx - reach_x, gap_y, cos, sin) if y < 0 else (2, -x, hx - reach_x, gap_y, cos, sin)
    return (1, y, hy - reach_y, gap_x, cos, sin) if x > 0 else (3, -y, hy - reach_y, gap_x, cos, sin)


@inner_kernel
def kinship(relations: Array, categories: Array, halves: Array, host: Record, guest: Record) -> float:
    """The chance of such a guest on that side of the host, reduced as its place and yaw leave the usual."""
    side, along, play, gap, cos, sin = beside(halves, host, guest)
    if side < 0:
        return 0.0
    usual = relations[categories[host.asset], categories[guest.asset], side]
    miss = ((along - usual.anchor * play - usual.along) / usual.along_spread) ** 2
    miss += ((gap - usual.gap) / usual.gap_spread) ** 2
    return usual.chance * max(cos * usual.cos + sin * usual.sin, 0) ** 2 / (1 + miss / 4) ** 2


@inner_kernel
def wall_behind(halves: Array, piece: Record, bounds: Array) -> tuple[int, float]:
    """The wall that a piece turns its back to most squarely, and the gap to it."""
    hx = halves[piece.asset, 0]
    hy = halves[piece.asset, 1]
    cos = abs(piece.cos)
    sin = abs(piece.sin)
    if cos >= sin:
        wall = 3 if piece.cos > 0 else 2
        return wall, abs(bounds[wall] - piece.y) - sin * hx - cos * hy
    wall = 0 if piece.sin > 0 else 1
    return wall, abs(bounds[wall] - piece.x) - cos * hx - sin * hy


@kernel
def _observe(halves: Array, pieces: Array, starts: Array, bounds: Array) -> tuple[Array, Array]:
    """Rows of host, guest and what `beside` says, for near pairs; and each piece's gap to the wall behind it."""
    pairs, gaps, count = np.empty((8 * len(pieces), 8)), np.empty(len(pieces)), 0
    for room in range(len(bounds)):
        for host in range(starts[room], starts[room + 1]):
            gaps[host] = wall_behind(halves, pieces[host], bounds[room])[1]
            for guest in range(starts[room], starts[room + 1]):
                side, along, play, gap, cos, sin = beside(halves, pieces[host], pieces[guest])
                if side >= 0 and host != guest and count < len(pairs):
                    row = pairs[count]
                    row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = (
                        host,
                        guest,
                        side,
                        along,
                        play,
                        gap,
                        cos,
                        sin,
                    )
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
        self.square = (per_kind(np.abs(pieces["cos"] * pieces["sin"]) < 0.02) + 1) / (uses + 2)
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
