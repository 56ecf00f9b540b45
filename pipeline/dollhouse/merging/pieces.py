"""The furniture of several views as one set, fitted against all their photos."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.matching.refinement.draft import MOST_FITTED
from dollhouse.merging.poses import Pose
from dollhouse.merging.standing import Floor, Hold
from dollhouse.merging.views import View, together
from dollhouse.render.canvas import Canvas
from dollhouse.render.records import pack_triangles, piece_record
from dollhouse.scene.arrays import Array, Vector, vector
from dollhouse.scene.categories import ARE_KIN, FLAT, SURFACE_OF, Surface
from dollhouse.scene.detection import CLASS_OF
from dollhouse.scene.furnished import Placement

_BLUR = 0.15  # metres added to each side of two boxes before they are compared
_SAME_KIND, _KINDRED = 0.25, 0.5  # share of the smaller box that they must have in common to be one piece
_OPTIONS = 3  # sightings of one piece that are tried
_STRIDES = (0.12, 0.05)  # metres
_MOST_GROWTH = 0.2  # of a side, in its logarithm
_RULED_OUT = 1.0  # what the other photos must say against a piece, over what its own say for it
_DOUBTED = 0.7  # factor on the score of a piece that another photo speaks against
_NOTHING = 2e-4  # a gain that says nothing


class _Sighting(NamedTuple):
    view: int
    item: Placement
    hold: Hold

    @property
    def weight(self) -> float:
        return (self.item.score or 0.5) * (0.2 + self.item.visible)


def joint_pieces(
    views: Sequence[View], poses: Sequence[Pose], floor: Floor, canvases: Mapping[int, Canvas]
) -> tuple[Placement, ...]:
    """From the views that have a canvas. A piece seen twice is one piece, and one that another view rules out goes."""
    sightings = [
        _Sighting(number, poses[number].piece(item), Hold.of(item, views[number].scene))
        for number in canvases
        for item in views[number].scene.objects
    ]
    counts = Counter[str]()
    for alike in sorted(_same_pieces(sightings), key=_urgency):
        if len(floor.objects) < MOST_FITTED and (item := _fitted(alike, floor, canvases)):
            floor.add(replace(item, name=f"{item.category}_{counts[item.category]}"))
            counts[item.category] += 1
    return tuple(floor.objects)


def _same_pieces(sightings: list[_Sighting]) -> list[list[_Sighting]]:
    """Each piece's sightings, the weightiest first; no two are of one view."""
    pieces: list[list[_Sighting]] = []
    for new in sorted(sightings, key=lambda sighting: -sighting.weight):
        matches = [_match(new.item, old[0].item) * all(it.view != new.view for it in old) for old in pieces]
        if max(matches, default=0) >= 1:
            pieces[int(np.argmax(matches))].append(new)
        else:
            pieces.append([new])
    return pieces


def _match(one: Placement, other: Placement) -> float:
    """1 or more for two sightings of one piece."""
    same_kind = CLASS_OF.get(one.category, one.category) == CLASS_OF.get(other.category, other.category)
    surfaces = SURFACE_OF[one.category], SURFACE_OF[other.category]
    if not (same_kind or (min(surfaces) >= Surface.BED and ARE_KIN[surfaces])):
        return 0.0
    reaches = np.add((one.reach, other.reach), _BLUR)
    shared = (reaches.sum(axis=0) - np.abs(np.subtract(one.center, other.center))).clip(0, 2 * reaches.min(axis=0))
    return float(shared.prod() / (2 * reaches).prod(axis=1).min() / (_SAME_KIND if same_kind else _KINDRED))


def _urgency(alike: list[_Sighting]) -> tuple[bool, bool, float]:
    """What stands on the floor chooses its place first, and of that the sure and large pieces."""
    item = alike[0].item
    return alike[0].hold.mount != "floor", not item.visible, -sum(it.weight for it in alike) * max(item.size[:2])


def _fitted(alike: list[_Sighting], floor: Floor, canvases: Mapping[int, Canvas]) -> Placement | None:
    """At its best place, and drawn into the canvases."""
    trials = [_Trial(item, hold, canvases) for each, hold in _options(alike) if (item := floor.squeezed(each, hold))]
    if not trials:
        return None
    best, seen_by = max(trials, key=lambda trial: trial.gains.sum()), [it for it in alike if it.item.visible]
    if seen_by and best.item.category not in FLAT and best.hold.mount == "floor":
        best.climb(floor)
    is_own = np.isin(list(canvases), [it.view for it in seen_by])
    against = -best.gains[~is_own].sum()
    if best.item.category not in FLAT and against > _RULED_OUT * max(best.gains[is_own].sum(), 0) + _NOTHING:
        return None
    best.draw()
    scores = [it.item.score for it in seen_by or alike[:1] if it.item.score is not None]
    score = round(together(scores) * (_DOUBTED if against > _NOTHING else 1), 3) if scores else None
    return replace(best.item, score=score, visible=max(it.item.visible for it in alike))


def _options(alike: list[_Sighting]) -> Iterator[tuple[Placement, Hold]]:
    """Each sighting where it is, and where they are on average."""
    x, y, _ = np.average([it.item.center for it in alike], axis=0, weights=[it.weight + 1e-6 for it in alike])
    for _, item, hold in alike[:_OPTIONS]:
        yield item, hold
        if len(alike) > 1:
            yield replace(item, center=vector((x, y, item.center[2]))), hold


class _Trial:
    """One mesh at one place, and what it earns in each photo."""

    def __init__(self, item: Placement, hold: Hold, canvases: Mapping[int, Canvas]) -> None:
        self.item, self.hold, self._canvases = item, hold, canvases
        self._triangles, self._size = pack_triangles([item.mesh]), item.size
        self.gains = self._gains_at(item.center, item.size)

    def _gains_at(self, center: Vector, size: Vector, keep: bool = False) -> Array:
        piece = piece_record(0, center, self.item.yaw)
        piece["stretch"] = np.divide(size, self._size) - 1
        return np.array([canvas.gain(self._triangles, piece, keep) for canvas in self._canvases.values()])

    def climb(self, floor: Floor) -> None:
        """Slide it, and move each side of a built-in piece, as long as that pays."""
        for stride in _STRIDES:
            for way in np.r_[np.eye(2, 3), -np.eye(2, 3)] * stride:
                self._consider(floor, way, np.zeros(3))
                for sign in (-1, 1) if self.item.source == BUILT_IN else ():
                    if self._consider(floor, sign * way / 2, sign * np.abs(way)):
                        break

    def _consider(self, floor: Floor, shift: Array, growth: Array) -> bool:
        """Along its own axes; say whether the change was kept."""
        size = np.add(self.item.size, growth)
        if (np.abs(np.log(size.clip(1e-3) / self._size)) > _MOST_GROWTH).any():
            return False
        center = vector(self.item.to_world(shift))
        if not (gains := self._gains_at(center, vector(size))).sum() > self.gains.sum() + _NOTHING:
            return False
        placed = floor.settled(replace(self.item, center=center).stretched(size.tolist()), self.hold)
        if placed and placed.center != center:
            gains = self._gains_at(placed.center, placed.size)
        if not placed or gains.sum() <= self.gains.sum():
            return False
        self.item, self.gains = placed, gains
        return True

    def draw(self) -> None:
        self._gains_at(self.item.center, self.item.size, keep=True)
