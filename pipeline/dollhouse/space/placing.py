"""Where a further piece would stand, by a catalog's co-occurrence priors (S 4.3 and 6.3)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence, kinship, wall_behind
from dollhouse.catalog.fitting import bounding_box
from dollhouse.cues.cues import Cues
from dollhouse.errors import UsageError
from dollhouse.jit import kernel, single
from dollhouse.render.cpu import draw
from dollhouse.render.planes import FINE_GRID
from dollhouse.render.records import PIECE, piece_records
from dollhouse.scene.arrays import Array, Vector, sampled, vector
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import CARRIERS, CATEGORIES, FURNITURE, ROOM_TYPES, Surface
from dollhouse.scene.collision import separation
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.room import FACES
from dollhouse.viewpoint.boxes import CEILING_HEIGHTS

HUNG_AT = 1.35
"""Metres from the floor to the underside of what hangs on a wall."""

_STEP, _CLEAR = 0.06, 0.005  # metres between places tried, and kept to walls and pieces
_WALKWAY = 0.5  # metres kept free before a piece, except for its usual companions
_AT_WALL, _IN_THE_OPEN = 0.2, 0.02  # the likelihood of a place with no companion
_NEAREST = 1.0  # metres from the camera
_SIZES_TRIED = 4
_LEAST_NEED = 0.12
_BODY = np.array([(x, y, z) for x in (-0.4, 0.4) for y in (-0.4, 0.4) for z in (-0.4, 0, 0.4)])


class Places(NamedTuple):
    """PIECE records that collide with nothing, how likely each is, and how much of each the photo would show."""

    pieces: Array
    likelihood: Array
    visible: Array

    def best(self) -> int:
        return int((self.likelihood * (0.02 + self.visible**2)).argmax())


@dataclass(frozen=True)
class Suggestion:
    """A piece that the room lacks, at its likeliest place."""

    category: str
    asset: str
    center: Vector
    size: Vector
    yaw: float
    score: float
    """From 0 to 1: how often such a room has one more."""
    visible: float


class Placer:
    """Places pieces in one matched room. With its photo's cues, it keeps off things that the room does not model."""

    def __init__(self, scene: Scene, room_type: str, catalog: Catalog, cues: Cues | None = None) -> None:
        self._scene, self._catalog, self._cues, self._habits = scene, catalog, cues, Cooccurrence(catalog)
        self._usual = self._habits.per_room[ROOM_TYPES.index(room_type)]
        self._buffers = draw(scene, *FINE_GRID)

    def stock(self, category: str) -> list[Asset]:
        """A few pieces of the category's commonest kinds in such a room, from middling to small."""
        numbered = enumerate(self._catalog.assets)
        members = [(self._usual[i], a) for i, a in numbered if a.category == category and a.mount != "none"]
        often = max((count for count, _ in members), default=0)
        usual = sorted((a for count, a in members if count >= 0.4 * often), key=lambda asset: asset.mesh.size[0])
        return list(
            dict.fromkeys(usual[len(usual) * step // (2 * _SIZES_TRIED - 2)] for step in range(_SIZES_TRIED) if usual)
        )[::-1]

    def places(self, asset: Asset) -> Places:
        scene, (at_wall, top_odds) = self._scene, self._habits_of(asset)
        halves = np.array([*(item.size for item in scene.objects), asset.mesh.size], np.float32) / 2
        categories = np.array(
            [CATEGORIES.index(name) for name in (*(item.category for item in scene.objects), asset.category)], np.int32
        )
        trials, carried = (
            self._on_tops(asset, top_odds) if asset.mount == "top" else (self._on_floor(asset), np.empty(0))
        )
        trials["asset"] = len(scene.objects)
        seen = np.array([face in scene.room.seen for face in FACES])
        clear, company, backed, blocks = _judge(
            self._habits.relations, categories, halves, piece_records(scene.objects), trials, scene.room.bounds, seen
        ).T
        likelihood = company + (_AT_WALL * at_wall * backed + _IN_THE_OPEN * (1 - at_wall) ** 2) * (1 - 0.97 * blocks)
        likelihood = carried if asset.mount == "top" else likelihood * (backed if asset.mount == "wall" else 1)
        apart = np.hypot(trials["x"] - scene.camera.position[0], trials["y"] - scene.camera.position[1])
        low_enough = trials["z"] + halves[-1, 2] < max(scene.room.max[2], CEILING_HEIGHTS[0])
        kept = (clear > 0) & (likelihood > 0) & (apart > _NEAREST + halves[-1, :2].max() / 2) & low_enough
        visible, unmodelled = self._sight(trials[kept], asset)
        return Places(trials[kept], likelihood[kept] * (1 - unmodelled) ** 3, visible)

    def place(self, assets: Iterable[Asset]) -> tuple[Placement, Places] | None:
        """The best of those pieces at its best place, the earlier ones favoured; None if none has room."""
        options = []
        for rank, asset in enumerate(assets):
            if len((places := self.places(asset)).pieces):
                best = places.best()
                options.append(
                    (places.likelihood[best] * (0.02 + places.visible[best] ** 2) * 0.9**rank, asset, places)
                )
        if not options:
            return None
        _, asset, places = max(options, key=lambda option: option[0])
        _, *center, cos, sin = places.pieces[places.best()].tolist()
        return asset.place(f"new_{asset.category}", vector(center), float(np.arctan2(sin, cos))), places

    def put(self, asset: Asset, x: float, y: float, yaw: float) -> Placement:
        """At those coordinates: hung, if it hangs; else on the top that is there, if it is small; else on the floor."""
        if not (0 <= x <= self._scene.room.max[0] and 0 <= y <= self._scene.room.max[1]):
            width, depth, _ = self._scene.room.max
            raise UsageError(f"({x:g}, {y:g}) is outside the room. Give x up to {width:.2f} and y up to {depth:.2f} m.")
        base = HUNG_AT * (asset.mount == "wall")
        for host in self._scene.objects if asset.mount in ("top", "none") else ():
            local = np.abs(np.subtract((x, y, 0), host.center) @ turn_about_z(host.yaw))
            if host.category in CARRIERS and (local <= np.add(host.size, 1e-3) / 2).all():
                base = host.size[2] + _CLEAR
        return asset.place(f"new_{asset.category}", (x, y, base + asset.mesh.size[2] / 2), yaw)

    def obstacles(self, item: Placement) -> list[str]:
        """The names of the pieces whose boxes it meets, and "a wall" if it leaves the room."""
        room, corners = self._scene.room, item.world_vertices()
        halves = np.array([other.size for other in (*self._scene.objects, item)], np.float32) / 2
        gaps = _gaps(halves, piece_records([*self._scene.objects, item]))
        names = [other.name for other, gap in zip(self._scene.objects, gaps, strict=True) if gap < -_STEP / 2]
        return names + ["a wall"] * bool(((corners < -_STEP / 2) | (corners > np.add(room.max, _STEP / 2))).any())

    def suggestions(self, categories: Sequence[str] = ()) -> list[Suggestion]:
        """The neediest first. Each is clear of the room's own pieces and of those before it."""
        present = Counter(item.category for item in self._scene.objects)
        kinds = {
            asset.kind: (asset.category, count) for asset, count in zip(self._catalog.assets, self._usual, strict=True)
        }
        usual = {name: sum(count for own, count in kinds.values() if own == name) for name in CATEGORIES}
        needs = {name: 1 - np.exp(min(present[name] - usual[name], 0)) for name in categories or CATEGORIES[:-1]}
        found = []
        for category in sorted(needs, key=lambda name: -needs[name]):
            if (categories or needs[category] > _LEAST_NEED) and (placed := self.place(self.stock(category))):
                item, places = placed
                facts = item.asset, item.center, item.size, item.yaw, round(float(needs[category]), 2)
                found.append(Suggestion(category, *facts, round(float(places.visible[places.best()]), 2)))
                self._scene = replace(self._scene, objects=(*self._scene.objects, item))
        return found

    def _habits_of(self, asset: Asset) -> tuple[float, Array]:
        like = [i for i, other in enumerate(self._catalog.assets) if other.kind == asset.kind]
        return float(self._habits.at_wall[like[0]]) if like else 0.7, self._habits.on_top[
            CATEGORIES.index(asset.category)
        ]

    def _on_floor(self, asset: Asset) -> Array:
        """A grid whose outer rows touch the walls, square to them and to each piece that stands askew."""
        room, (width, depth, height), trials = self._scene.room, asset.mesh.size, []
        askew = {round(item.yaw % (np.pi / 2), 2) for item in self._scene.objects if item.size[0] > 1}
        for yaw in (base + turn * np.pi / 2 for base in {0.0, *askew} - {1.57} for turn in range(4)):
            reach = np.abs(turn_about_z(yaw)[:2, :2]) @ (width / 2, depth / 2) + _CLEAR
            ends = zip(room.min[:2] + reach, room.max[:2] - reach, strict=True)
            x, y = np.meshgrid(*(np.linspace(a, b, int((b - a) / _STEP) + 2 if a <= b else 0) for a, b in ends))
            trials.append(_records(x.ravel(), y.ravel(), height / 2 + HUNG_AT * (asset.mount == "wall"), yaw))
        return np.concatenate(trials)

    def _on_tops(self, asset: Asset, odds: Array) -> tuple[Array, Array]:
        trials, likelihood = [np.empty(0, PIECE)], [np.empty(0)]
        for host in self._scene.objects:
            play = (np.array(host.size[:2]) - asset.mesh.size[:2]) / 2
            if host.category in CARRIERS and (play > -0.03).all() and host.center[2] < 0.51 * host.size[2]:
                shares = np.linspace(-0.8, 0.8, 5)
                x, y = (turn_about_z(host.yaw)[:2, :1] * shares * max(play[0], 0)) + np.array(host.center[:2])[:, None]
                trials.append(_records(x, y, host.size[2] + asset.mesh.size[2] / 2 + _CLEAR, host.yaw))
                likelihood.append((odds[CATEGORIES.index(host.category)] + 0.01) * (1 - 0.2 * shares**2))
        return np.concatenate(trials), np.concatenate(likelihood)

    def _sight(self, trials: Array, asset: Asset) -> tuple[Array, Array]:
        """The share of each trial in view; and the share that would cover something which the room does not model."""
        x, y, z = (_BODY * asset.mesh.size).T
        cos, sin = trials["cos"][:, None], trials["sin"][:, None]
        offsets = np.stack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, z), axis=-1)
        u, v, _, hidden = self._buffers.sight(offsets + np.c_[trials["x"], trials["y"], trials["z"]][:, None])
        shown = ~hidden
        if self._cues is None:
            return shown.mean(axis=1), np.zeros(len(trials))
        things = self._cues.classes[Surface.CLUTTER] + self._cues.classes[FURNITURE].sum(axis=0)
        bare = sampled(self._buffers.faces, u, v) < len(FACES)
        return shown.mean(axis=1), (shown * bare * self._cues.at(things, u, v)).mean(axis=1)


def _records(x: Array, y: Array, z: float, yaw: float) -> Array:
    records = np.zeros(len(x), PIECE)
    records["x"], records["y"], records["z"], records["cos"], records["sin"] = x, y, z, np.cos(yaw), np.sin(yaw)
    return records


@kernel
def _gaps(halves: Array, pieces: Array) -> Array:
    """From the last piece to each of the others."""
    gaps = np.empty(len(pieces) - 1)
    for i in range(len(gaps)):
        gaps[i] = separation(bounding_box(halves, pieces[i]), bounding_box(halves, pieces[-1]))
    return gaps


@kernel
def _judge(
    relations: Array, categories: Array, halves: Array, pieces: Array, trials: Array, bounds: Array, seen: Array
) -> Array:
    """Per trial: whether it is clear, its best kinship, whether it backs on a seen wall, whether a front is blocked."""
    verdicts = np.zeros((len(trials), 4))
    for i in range(len(trials)):
        trial, row = trials[i], verdicts[i]
        wall, gap = wall_behind(halves, trial, bounds)
        box, row[0], row[2] = (
            bounding_box(halves, trial),
            1,
            seen[wall] and gap < _STEP / 2 and abs(trial.cos * trial.sin) < 0.01,
        )
        for piece in pieces:
            other = bounding_box(halves, piece)
            if separation(box, other) < 0.5 * _CLEAR:
                row[0] = 0
                break
            row[1] = max(row[1], kinship(relations, categories, halves, piece, trial))
            for a, b in ((box, other), (other, box)):
                reach = a[6] + single(_WALKWAY / 2)
                front = (
                    a[0] + a[4] * reach,
                    a[1] - a[3] * reach,
                    a[2],
                    a[3],
                    a[4],
                    single(0.7) * a[5],
                    single(_WALKWAY / 2),
                    a[7],
                )
                row[3] = max(row[3], separation(front, b) < 0)
    return verdicts
