"""The doors, windows and passages of several views, in the walls of their joint layout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dollhouse.merging.poses import Pose
from dollhouse.merging.views import View, together
from dollhouse.scene.arrays import point
from dollhouse.scene.layout import Layout, Opening, Wall

# Metres.
_ITS_WALL = 0.6  # from an opening
_JAMB, _SMALLEST = 0.03, 0.25


def joint_openings(views: Sequence[View], poses: Sequence[Pose], layout: Layout) -> tuple[Opening, ...]:
    """Of those that overlap, the surest stays, and gains from the others of its kind."""
    found = [each for view, pose in zip(views, poses, strict=True) for each in _moved(view, pose, layout)]
    kept: list[Opening] = []
    for wall, new in sorted(found, key=lambda each: -each[1].score):
        rivals = [number for number, old in enumerate(kept) if wall.holds(old) and _overlap(wall, old, new)]
        for number in (number for number in rivals if kept[number].kind == new.kind):
            kept[number] = replace(kept[number], score=together([kept[number].score, new.score]))
        if not rivals:
            kept.append(new)
    return tuple(kept)


def _moved(view: View, pose: Pose, layout: Layout) -> Iterator[tuple[Wall, Opening]]:
    for own in view.scene.layout.openings:
        ends = pose(np.array([(*own.start, 0), (*own.end, 0)]))
        normal, middle = pose.turn @ view.scene.layout.wall_of(own).normal, ends.mean(axis=0)
        wall = min((it for it in layout.walls if it.normal @ normal > 0.7), key=lambda it: float(it.distance(middle)))
        left, right = np.sort(wall.local(ends)[0]).clip(_JAMB, wall.length - _JAMB)
        bottom, top = pose.scale * own.bottom, min(pose.scale * own.top, layout.height - _JAMB)
        if wall.distance(middle) < _ITS_WALL and min(right - left, top - bottom) > _SMALLEST:
            start, end = point(wall.point_at(left, 0)), point(wall.point_at(right, 0))
            yield wall, replace(own, start=start, end=end, bottom=float(bottom), top=float(top))


def _overlap(wall: Wall, one: Opening, other: Opening) -> bool:
    (left, right), (start, end) = wall.span(one), wall.span(other)
    return left < end and start < right
