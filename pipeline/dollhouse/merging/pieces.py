"""The furniture of several views as one set, fitted against all their photos."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from dollhouse.matching.refinement.draft import MOST_FITTED
from dollhouse.merging.standing import Floor, Hold
from dollhouse.merging.views import together
from dollhouse.merging.witnesses import Witness
from dollhouse.render.canvas import Canvas
from dollhouse.render.records import pack_triangles, piece_record
from dollhouse.scene.arrays import Array, Vector, vector
from dollhouse.scene.categories import ARE_KIN, FLAT, SURFACE_OF, Surface
from dollhouse.scene.detection import CLASS_OF
from dollhouse.scene.furnished import Placement

_BLUR = 0.15  # metres added to each side of two boxes before they are compared
_SAME_KIND, _KINDRED = 0.25, 0.8  # share of the smaller box that they must have in common to be one piece
_OPTIONS = 3  # sightings of one piece that are tried
_STRIDES = (0.12, 0.05)  # metres
_RULED_OUT = 1.5  # what the other photos must say against a piece, over what its own say for it
_NOTHING = 2e-4  # a gain that says nothing


class _Sighting(NamedTuple):
    view: int
    item: Placement
    hold: Hold

    @classmethod
    def of(cls, number: int, witness: Witness, item: Placement) -> Self:
        hold = Hold.of(item, witness.view.scene)
        return cls(number, witness.pose.piece(item, witness.view.eye, hold.mount == "floor"), hold)

    @property
    def weight(self) -> float:
        return (self.item.score or 0.5) * (0.2 + self.item.visible)


def joint_pieces(witnesses: Sequence[Witness], floor: Floor) -> tuple[Placement, ...]:
    """A piece seen twice is one piece, and one that another view rules out goes."""
    sightings = [
        _Sighting.of(number, witness, item)
        for number, witness in enumerate(witnesses)
        for item in witness.view.scene.objects
    ]
    canvases = [witness.canvas(floor.layout) for witness in witnesses]
    counts = Counter[str]()
    for alike in sorted(_same_pieces(sightings), key=_urgency):
        if len(floor.objects) < MOST_FITTED and (item := _fitted(alike, floor, canvases)):
            name, visible = f"{item.category}_{counts[item.category]}", max(it.item.visible for it in alike)
            floor.add(replace(item, name=name, visible=visible, score=_score(item, alike, witnesses)))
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


def _kind(item: Placement) -> str:
    return CLASS_OF.get(item.category, item.category)


def _match(one: Placement, other: Placement) -> float:
    """1 or more for two sightings of one piece."""
    same_kind = _kind(one) == _kind(other)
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


def _fitted(alike: list[_Sighting], floor: Floor, canvases: Sequence[Canvas]) -> Placement | None:
    """At its best place, and drawn into the canvases."""
    trials = [_Trial(item, hold, canvases) for each, hold in _options(alike) if (item := floor.squeezed(each, hold))]
    if not trials:
        return None
    best, seen_by = max(trials, key=lambda trial: trial.gains.sum()), [it for it in alike if it.item.visible]
    if seen_by and best.item.category not in FLAT and best.hold.mount == "floor":
        best.slide(floor)
    is_own = np.isin(range(len(canvases)), [it.view for it in seen_by])
    against = -best.gains[~is_own].sum()
    if best.item.category not in FLAT and against > _RULED_OUT * max(best.gains[is_own].sum(), 0) + _NOTHING:
        return None
    best.draw()
    return best.item


def _score(item: Placement, alike: list[_Sighting], witnesses: Sequence[Witness]) -> float | None:
    """It rises with each photo that shows such a piece, and falls with each that should and does not."""
    scores = {
        it.view: it.item.score for it in alike if it.item.score and it.item.visible and _kind(it.item) == _kind(item)
    }
    if not scores:
        return item.score
    against = sum(witness.would_show(item) for number, witness in enumerate(witnesses) if number not in scores)
    return round(together(list(scores.values())) * len(scores) / (len(scores) + against), 3)


def _options(alike: list[_Sighting]) -> Iterator[tuple[Placement, Hold]]:
    """Each sighting where it is, and where they are on average."""
    x, y, _ = np.average([it.item.center for it in alike], axis=0, weights=[it.weight + 1e-6 for it in alike])
    for _, item, hold in alike[:_OPTIONS]:
        yield item, hold
        if len(alike) > 1:
            yield replace(item, center=vector((x, y, item.center[2]))), hold


class _Trial:
    """One mesh at one place, and what it earns in each photo."""

    def __init__(self, item: Placement, hold: Hold, canvases: Sequence[Canvas]) -> None:
        self.item, self.hold, self._canvases = item, hold, canvases
        self._triangles = pack_triangles([item.mesh])
        self.gains = self._gains_at(item.center)

    def _gains_at(self, center: Vector, keep: bool = False) -> Array:
        piece = piece_record(0, center, self.item.yaw)
        return np.array([canvas.gain(self._triangles, piece, keep) for canvas in self._canvases])

    def slide(self, floor: Floor) -> None:
        """Along its own axes, as long as that pays. It keeps its size: stretching fits pixels, but spoils its box."""
        for shift in (stride * way for stride in _STRIDES for way in np.r_[np.eye(2, 3), -np.eye(2, 3)]):
            center = vector(self.item.to_world(shift))
            if self._gains_at(center).sum() > self.gains.sum() + _NOTHING:
                placed = floor.settled(replace(self.item, center=center), self.hold)
                if placed and (gains := self._gains_at(placed.center)).sum() > self.gains.sum():
                    self.item, self.gains = placed, gains

    def draw(self) -> None:
        self._gains_at(self.item.center, keep=True)
