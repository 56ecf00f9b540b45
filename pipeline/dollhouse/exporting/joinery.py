"""The frames, leaves and panes that fill a room's openings in a 3D model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Opening, Wall

# Metres. A depth is measured from the wall's face into the room.
_FRAME, _BAR = 0.06, 0.035  # wide
_FRAME_DEPTHS, _LEAF_DEPTHS, _BAR_DEPTHS, _PANE_DEPTHS = (-0.1, 0.012), (-0.05, -0.01), (-0.06, -0.02), (-0.045, -0.035)
_WIDEST_LEAF, _WIDEST_PANE = 1.2, 1.0
_HANDLE_HEIGHT, _GAP = 1.0, 0.004

_CORNERS = np.array(list(np.ndindex(2, 2, 2)))
_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_Range = tuple[float, float]


class Board(NamedTuple):
    """A box in a wall's frame."""

    part: str
    """`frame`, `leaf`, `handle`, `pane`, `bar` or `skirting`."""
    along: _Range
    depths: _Range
    heights: _Range

    def quads(self, wall: Wall) -> Array:
        """(6, 4, 3) world corners, counter-clockwise from outside."""
        along, depth, height = np.take_along_axis(np.array(self[1:]), _CORNERS.T, axis=1)
        return (wall.point_at(along, height) + depth[:, None] * wall.normal)[_QUADS]


def boards(opening: Opening, wall: Wall) -> Iterator[Board]:
    """All lie within the opening's rectangle."""
    (left, right), bottom, top = wall.span(opening), opening.bottom, opening.top
    frame = min(_FRAME, (right - left) / 4, (top - bottom) / 4)
    inner, heights = (left + frame, right - frame), (bottom if opening.is_way_through else bottom + frame, top - frame)
    for along in ((left, inner[0]), (inner[1], right)):
        yield Board("frame", along, _FRAME_DEPTHS, (bottom, top))
    yield Board("frame", inner, _FRAME_DEPTHS, (heights[1], top))
    if opening.kind == "door":
        yield from _leaves(inner, heights)
    elif opening.kind == "window":
        yield Board("frame", inner, _FRAME_DEPTHS, (bottom, heights[0]))
        yield Board("pane", inner, _PANE_DEPTHS, heights)
        for middle in _divided(inner, _WIDEST_PANE)[1:-1]:
            yield Board("bar", (middle - _BAR / 2, middle + _BAR / 2), _BAR_DEPTHS, heights)


def view_through(opening: Opening, wall: Wall) -> Array:
    """(4, 3) corners of a sheet across the far side of an opening, which faces the room."""
    (left, right), heights = wall.span(opening), (opening.bottom, opening.top)
    along, up = np.array([left, left, right, right]), np.array([*heights, *heights[::-1]])
    return wall.point_at(along, up) + _FRAME_DEPTHS[0] * wall.normal


def leaf_spans(along: _Range) -> list[_Range]:
    """For each leaf of a door that spans that much of a wall: where its hinges are, and where its handle is."""
    cuts = _divided(along, _WIDEST_LEAF)
    return [(cuts[i + i % 2], cuts[i + 1 - i % 2]) for i in range(len(cuts) - 1)]


def _leaves(along: _Range, heights: _Range) -> Iterator[Board]:
    for hinge, free in leaf_spans(along):
        yield Board("leaf", (min(hinge, free) + _GAP, max(hinge, free) - _GAP), _LEAF_DEPTHS, heights)
        handle, level = free + 0.14 * (hinge - free), min(heights[0] + _HANDLE_HEIGHT, sum(heights) / 2)
        yield Board("handle", (handle - 0.05, handle + 0.05), (_LEAF_DEPTHS[1], 0.03), (level, level + 0.02))


def _divided(along: _Range, widest: float) -> list[float]:
    return list(np.linspace(*along, int(np.ceil((along[1] - along[0]) / widest)) + 1).tolist())
