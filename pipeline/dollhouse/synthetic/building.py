"""Giving a rectangular room what real ones have: further corners, doors, windows and passages."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from dollhouse.analysis.doorways import blocked_openings
from dollhouse.scene.arrays import Array, point
from dollhouse.scene.categories import GIVING_WAY
from dollhouse.scene.furnished import Placement
from dollhouse.scene.layout import Layout, Opening, OpeningKind, Wall
from dollhouse.scene.polygons import outline_of

_SHAPES = ("wing", "wing", "alcove", "corner", "chimney_breast", "partition")
_TRIALS = 8  # places, of which the one that displaces least furniture is taken
_BACKED = 0.1  # metres from a change to the walls within which a piece has to go
_KINDS: tuple[OpeningKind, ...] = ("door", "door", "window", "window", "window", "passage")
_WIDTHS = {"door": (0.7, 0.95), "window": (0.6, 2.2), "passage": (0.8, 1.7)}
_JAMB = 0.2  # metres between an opening and a corner, or another opening
_OPENINGS_PER_METRE = 0.6  # of wall, that are tried


def reshaped(box: Layout, objects: Sequence[Placement], rng: np.random.Generator) -> tuple[Layout, list[Placement]]:
    """A room with one wing, alcove, chimney breast or the like, and the pieces that still have their place in it."""
    shape, floor = str(rng.choice(_SHAPES)), shapely.Polygon(box.outline)
    bulk = np.array([np.prod(np.add(item.size, 0.2)) for item in objects])
    changes = [_change(shape, box.walls[rng.integers(len(box.walls))], box, rng) for _ in range(_TRIALS)]
    change = min(changes, key=lambda change: bulk @ _displaced(change, objects))
    floor = floor - change if floor.contains(change.centroid) else floor | change
    kept = [item for item, gone in zip(objects, _displaced(change, objects), strict=True) if not gone]
    return Layout(outline_of(floor), box.height), kept


def _change(shape: str, wall: Wall, box: Layout, rng: np.random.Generator) -> shapely.Polygon:
    """The floor that a shape adds behind a wall, or takes before it."""
    across = box.area / wall.length
    width, depth = {
        "wing": (wall.length * rng.uniform(0.35, 0.65), -rng.uniform(1.0, 2.5)),
        "alcove": (min(rng.uniform(1.0, 2.2), 0.6 * wall.length), -rng.uniform(0.5, 1.0)),
        "corner": (wall.length * rng.uniform(0.2, 0.45), across * rng.uniform(0.2, 0.45)),
        "chimney_breast": (min(rng.uniform(0.9, 1.8), 0.5 * wall.length), min(rng.uniform(0.3, 0.6), across / 4)),
        "partition": (0.12, across * rng.uniform(0.25, 0.45)),
    }[shape]
    share = rng.integers(2) if shape in ("wing", "corner") else rng.uniform(0.25, 0.75)
    ends = wall.point_at(share * (wall.length - width) + np.array([0, width]), 0)
    return shapely.MultiPoint(np.r_[ends, ends + depth * wall.normal][:, :2].round(6)).envelope


def _displaced(change: shapely.Polygon, objects: Sequence[Placement]) -> Array:
    """The mask of the pieces that are in the way or lose their wall, and of all that is above those."""
    centers, reaches = (np.array([getattr(item, name)[:2] for item in objects]) for name in ("center", "reach"))
    low, high = np.reshape(change.bounds, (2, 2))
    gone = ((centers + reaches + _BACKED > low) & (centers - reaches - _BACKED < high)).all(axis=1)
    is_raised = np.array([item.center[2] > 0.6 * item.size[2] for item in objects])
    return gone | (is_raised & (np.abs(centers[:, None] - centers[gone]) < reaches[gone]).all(axis=2).any(axis=1))


def with_openings(layout: Layout, objects: Sequence[Placement], rng: np.random.Generator) -> Layout:
    """With openings wherever the furniture leaves a wall free."""
    door_top, sill = rng.uniform(1.98, 2.12), rng.uniform(0.6, 1.1)
    window_top = min(door_top + rng.uniform(-0.05, 0.25), layout.height - 0.1)
    for wall in filter(layout.is_outermost, layout.walls):
        for _ in range(round(_OPENINGS_PER_METRE * wall.length)):
            kind = _KINDS[rng.integers(len(_KINDS))]
            width = rng.uniform(*_WIDTHS[kind])
            left = _JAMB + rng.random() * (wall.length - width - 2 * _JAMB)
            spans = map(wall.span, layout.openings_in(wall))
            if left < _JAMB or any(low < left + width + _JAMB and left - _JAMB < high for low, high in spans):
                continue
            levels = (sill, window_top) if kind == "window" else (0.0, door_top)
            opening = Opening(kind, point(wall.point_at(left, 0)), point(wall.point_at(left + width, 0)), *levels)
            if not any(_covers(item, replace(layout, openings=(opening,))) for item in objects):
                layout = replace(layout, openings=(*layout.openings, opening))
    return layout


def _covers(item: Placement, layout: Layout) -> bool:
    blocks = blocked_openings(layout, np.array(item.center), np.array(item.reach)).any()
    return bool(blocks) and item.category not in GIVING_WAY
