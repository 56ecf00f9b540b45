"""Every place at which a piece could stand in a room, and how likely the co-occurrence priors make it (S 4.3)."""

from typing import NamedTuple

import numpy as np

from dollhouse.analysis.doorways import blocked_openings
from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence, kinship
from dollhouse.catalog.fitting import bounding_box
from dollhouse.jit import inner_kernel, kernel, single
from dollhouse.render.cpu import draw
from dollhouse.render.planes import FINE_GRID
from dollhouse.render.records import PIECE, piece_records
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import CARRIERS, CATEGORIES, GIVING_WAY, Surface
from dollhouse.scene.collision import Box, separation
from dollhouse.scene.footprint import reach, turned
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import CEILING_HEIGHTS, Layout

STEP, CLEAR = 0.06, 0.005
"""Metres between places tried, and kept to walls and pieces."""

_HUNG_AT = 1.35  # metres from the floor to the underside of what hangs on a wall
_WALKWAY = 0.5  # metres kept free before a piece, except for its usual companions
_AT_WALL, _IN_THE_OPEN = 0.2, 0.02  # the likelihood of a place with no companion
_BLOCKING_COST = 0.97  # share of that which a place loses if it blocks a front
_SQUARE = np.cos(0.01)  # between a front and the normal of the wall behind it
_WALL_HABIT = 0.7  # how often a kind that the catalog lacks is taken to stand at a wall
_NEAREST = 1.0  # metres from the camera
_BODY = np.array([(x, y, z) for x in (-0.4, 0.4) for y in (-0.4, 0.4) for z in (-0.4, 0, 0.4)])


class Places(NamedTuple):
    """PIECE records that collide with nothing, how likely each is, and how much of each the photo would show."""

    pieces: Array
    likelihood: Array
    visible: Array

    @property
    def appeal(self) -> Array:
        """A place in view is far better than one out of it."""
        return self.likelihood * (0.02 + self.visible**2)


class PlaceFinder:
    """Finds places in one matched room. With its photo's cues, it keeps off things that the room does not model."""

    def __init__(self, scene: Scene, catalog: Catalog) -> None:
        self.habits = Cooccurrence(catalog)
        self._cues = scene.observations[0].cues
        self._buffers = draw(scene, *FINE_GRID)
        self._at_wall = dict(zip((asset.kind for asset in catalog.assets), self.habits.at_wall.tolist(), strict=True))

    def places(self, scene: Scene, asset: Asset) -> Places:
        """`scene` is that room, with any pieces that have been added since."""
        obstacles = () if asset.category == "rug" else scene.obstacles
        everything = [*obstacles, asset.place("", (0, 0, 0), 0)]
        halves = np.array([item.size for item in everything], np.float32) / 2
        categories = np.array([CATEGORIES.index(item.category) for item in everything], np.int32)
        if asset.mount == "top":
            trials, likelihood = _on_tops(scene, asset, self.habits.on_top[categories[-1]])
        else:
            trials = _on_floor(scene, asset)
        trials["asset"] = len(obstacles)
        clear, company, blocks = _judge(self.habits.relations, categories, halves, piece_records(obstacles), trials).T
        if asset.mount != "top":
            at_wall, backed = self._at_wall.get(asset.kind, _WALL_HABIT), _backed(scene, trials, halves[-1])
            alone = _AT_WALL * at_wall * backed + _IN_THE_OPEN * (1 - at_wall) ** 2
            likelihood = company + alone * (1 - _BLOCKING_COST * blocks)
            likelihood *= backed if asset.mount == "wall" else 1
        apart = np.hypot(trials["x"] - scene.camera.position[0], trials["y"] - scene.camera.position[1])
        low_enough = trials["z"] + halves[-1, 2] < max(scene.layout.height, CEILING_HEIGHTS[0])
        kept = (clear > 0) & (likelihood > 0) & (apart > _NEAREST + halves[-1, :2].max() / 2) & low_enough
        visible, unmodelled = self._sight(trials[kept], asset)
        return Places(trials[kept], likelihood[kept] * (1 - unmodelled) ** 3, visible)

    def _sight(self, trials: Array, asset: Asset) -> tuple[Array, Array]:
        """The share of each trial in view; and the share that would cover something which the room does not model."""
        x, y, z = (_BODY * asset.mesh.size).T
        cos, sin = trials["cos"][:, None], trials["sin"][:, None]
        offsets = np.stack(np.broadcast_arrays(*turned(cos, sin, x, y), z), axis=-1)
        u, v, _, hidden = self._buffers.sight(offsets + np.c_[trials["x"], trials["y"], trials["z"]][:, None])
        shown = ~hidden
        if self._cues is None:
            return shown.mean(axis=1), np.zeros(len(trials))
        things = self._cues.classes[Surface.CLUTTER] + self._cues.furniture
        bare = sampled(self._buffers.surfaces, u, v) < Surface.CLUTTER
        return shown.mean(axis=1), (shown * bare * self._cues.at(things, u, v)).mean(axis=1)


def underside(asset: Asset, layout: Layout) -> float:
    """Metres from the floor to a piece that stands on no other."""
    highest = max(layout.height - asset.mesh.size[2] - CLEAR, 0)
    return {"wall": min(_HUNG_AT, highest), "ceiling": highest}.get(asset.mount, 0.0)


def _on_floor(scene: Scene, asset: Asset) -> Array:
    """Grids that are square to the walls, and to each large piece that stands askew."""
    askew = {round(item.yaw % (np.pi / 2), 2) for item in scene.obstacles if item.size[0] > 1}
    yaws = [base + turn * np.pi / 2 for base in {0.0, *askew} - {round(np.pi / 2, 2)} for turn in range(4)]
    return np.concatenate([_grid(scene.layout, asset, yaw) for yaw in yaws])


def _grid(layout: Layout, asset: Asset, yaw: float) -> Array:
    """Within the outline and clear of the openings. Along every wall, one of its rows touches that wall."""
    width, depth, height = asset.mesh.size
    extents = np.add(reach(np.cos(yaw), np.sin(yaw), width / 2, depth / 2), CLEAR)
    inner_walls, lines = [wall for wall in layout.walls if not layout.is_outermost(wall)], []
    for axis in range(2):
        low, high = layout.min[axis] + extents[axis], layout.max[axis] - extents[axis]
        touching = [wall.offset - wall.outward * extents[axis] for wall in inner_walls if wall.axis == axis]
        even = np.linspace(low, high, int((high - low) / STEP) + 2 if low <= high else 0)
        lines.append(np.r_[even, [line for line in touching if low <= line <= high]])
    centers = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
    level, free = underside(asset, layout) + height / 2, layout.contains(centers)
    if asset.category not in GIVING_WAY:
        free &= ~blocked_openings(layout, np.insert(centers, 2, level, axis=1), np.r_[extents, height / 2]).any(axis=1)
    for wall in inner_walls:
        along, ahead = wall.local(centers)
        reach_along, reach_ahead = reach(np.cos(yaw - wall.yaw), np.sin(yaw - wall.yaw), width / 2, depth / 2)
        free &= (np.abs(ahead) >= reach_ahead) | (np.abs(along - wall.length / 2) >= wall.length / 2 + reach_along)
    return _records(centers[free, 0], centers[free, 1], level, yaw)


def _backed(scene: Scene, trials: Array, halves: Array) -> Array:
    """Whether each trial stands square with its back against a wall that is seen."""
    centers, backed = np.c_[trials["x"], trials["y"]], np.zeros(len(trials), bool)
    for wall in (wall for wall in scene.layout.walls if wall.name in scene.seen):
        along, ahead = wall.local(centers)
        facing_away = trials["sin"] * wall.normal[0] - trials["cos"] * wall.normal[1] > _SQUARE
        backed |= facing_away & (np.abs(ahead - halves[1]) < STEP / 2) & (along > 0) & (along < wall.length)
    return backed


def _on_tops(scene: Scene, asset: Asset, odds: Array) -> tuple[Array, Array]:
    trials, likelihood = [np.empty(0, PIECE)], [np.empty(0)]
    for host in scene.objects:
        play = (np.array(host.size[:2]) - asset.mesh.size[:2]) / 2
        if host.category in CARRIERS and (play > -0.03).all() and host.center[2] < 0.51 * host.size[2]:
            shares = np.linspace(-0.8, 0.8, 5)
            x, y = (turn_about_z(host.yaw)[:2, :1] * shares * max(play[0], 0)) + np.array(host.center[:2])[:, None]
            trials.append(_records(x, y, host.size[2] + asset.mesh.size[2] / 2 + CLEAR, host.yaw))
            likelihood.append((odds[CATEGORIES.index(host.category)] + 0.01) * (1 - 0.2 * shares**2))
    return np.concatenate(trials), np.concatenate(likelihood)


def _records(x: Array, y: Array, z: float, yaw: float) -> Array:
    records = np.zeros(len(x), PIECE)
    records["x"], records["y"], records["z"], records["cos"], records["sin"] = x, y, z, np.cos(yaw), np.sin(yaw)
    return records


@inner_kernel
def _walkway(box: Box) -> Box:
    """The space before a piece."""
    x, y, z, cos, sin, wide, deep, high = box
    ahead = deep + single(_WALKWAY / 2)
    return x + sin * ahead, y - cos * ahead, z, cos, sin, single(0.7) * wide, single(_WALKWAY / 2), high


@kernel
def _judge(relations: Array, categories: Array, halves: Array, pieces: Array, trials: Array) -> Array:
    """Per trial: whether it is clear, its best kinship, and whether a front is blocked."""
    verdicts = np.zeros((len(trials), 3))
    for i, trial in enumerate(trials):
        box, clear, company, blocks = bounding_box(halves, trial), True, 0.0, False
        for piece in pieces:
            other = bounding_box(halves, piece)
            if separation(box, other) < 0.5 * CLEAR:
                clear = False
                break
            company = max(company, kinship(relations, categories, halves, piece, trial))
            blocks |= min(separation(_walkway(box), other), separation(_walkway(other), box)) < 0
        verdicts[i] = 1.0 * clear, company, 1.0 * blocks
    return verdicts
