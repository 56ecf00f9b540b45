"""Whether pieces pass through each other."""

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel, single
from dollhouse.render.boxes import half_size, scale_of
from dollhouse.render.pixels import Record
from dollhouse.render.records import Proxies
from dollhouse.render.stretch import TOUCHING
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES, GIVING_WAY
from dollhouse.scene.collision import Box, separation

_TABLES = ("table", "desk", "coffee_table", "side_table")
_NESTING = [(seat, table) for seat in ("chair", "armchair", "stool", "bench") for table in ("table", "desk")] + [
    ("sofa", table) for table in _TABLES[2:]
]
MAY_NEST = np.array([[(a, b) in _NESTING or (b, a) in _NESTING for b in CATEGORIES] for a in CATEGORIES])
"""By category index: whether bounding boxes may overlap, as a chair's with a table's, or a table's with an L-sofa's."""

MAY_OVERLAP = np.array([[a != b and not GIVING_WAY.isdisjoint((a, b)) for b in CATEGORIES] for a in CATEGORIES])
"""By category index: whether one gives way to the other, as cloth does."""


@inner_kernel
def bounding_box(halves: Array, piece: Record) -> Box:
    hx, hy, hz = half_size(halves, piece)
    return piece.x, piece.y, piece.z, piece.cos, piece.sin, hx, hy, hz


@inner_kernel
def _middle_and_half(low: float, high: float) -> tuple[float, float]:
    return (low + high) * single(0.5), (high - low) * single(0.5)


@inner_kernel
def _proxy_box(boxes: Array, row: int, piece: Record) -> Box:
    wide, deep, tall = scale_of(piece)
    x, hx = _middle_and_half(boxes[row, 0, 0] * wide, boxes[row, 1, 0] * wide)
    y, hy = _middle_and_half(boxes[row, 0, 1] * deep, boxes[row, 1, 1] * deep)
    z, hz = _middle_and_half(boxes[row, 0, 2] * tall, boxes[row, 1, 2] * tall)
    cos, sin = piece.cos, piece.sin
    return piece.x + cos * x - sin * y, piece.y + sin * x + cos * y, piece.z + z, cos, sin, hx, hy, hz


@shared_kernel
def collide(proxies: Proxies, categories: Array, a: Record, b: Record) -> bool:
    """Whether two pieces' bounding boxes meet or, for those that may nest, any of their proxy boxes."""
    if MAY_OVERLAP[categories[a.asset], categories[b.asset]]:
        return False
    if separation(bounding_box(proxies.halves, a), bounding_box(proxies.halves, b)) > -TOUCHING:
        return False
    if not MAY_NEST[categories[a.asset], categories[b.asset]]:
        return True
    for i in range(proxies.starts[a.asset], proxies.starts[a.asset + 1]):
        for j in range(proxies.starts[b.asset], proxies.starts[b.asset + 1]):
            if separation(_proxy_box(proxies.boxes, i, a), _proxy_box(proxies.boxes, j, b)) < -TOUCHING:
                return True
    return False
