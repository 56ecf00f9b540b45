"""Generating furnished rooms from the definitions in `rooms.toml`."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from dollhouse.catalog.assets import Asset
from dollhouse.catalog.groups import GroupDrawer, Pose, Rule
from dollhouse.catalog.rooms import ROOM_PIECE, Furnished
from dollhouse.render.records import MOST_PIECES
from dollhouse.scene.arrays import Array
from dollhouse.scene.footprint import reach

_TRIES = 30  # places tried for a group before it is left out
_WALKWAY = 0.45  # metres kept free before the first piece of a group, and around a free-standing group
_CORNER = 0.25  # a group this near a second wall follows that wall too when the room stretches


class RoomType(BaseModel, frozen=True, extra="forbid"):
    """One table of `rooms.toml`."""

    count: int
    width: tuple[float, float]
    depth: tuple[float, float]
    groups: list[Rule]


def generate_rooms(definitions: Path, assets: Sequence[Asset], seed: int, share: float = 1.0) -> list[Furnished]:
    """Furnish that `share` of the rooms which the definitions ask for, as far as the assets allow."""
    rng = np.random.default_rng(seed)
    drawer, rooms = GroupDrawer(assets, rng), []
    for name, table in tomllib.loads(definitions.read_text(encoding="utf-8")).items():
        recipe = RoomType(**table)
        for _ in range(round(recipe.count * share)):
            for _ in range(_TRIES):
                size = rng.permutation([rng.uniform(*recipe.width), rng.uniform(*recipe.depth)]).round(2)
                if len(pieces := _furnish(recipe, size, drawer, rng)):
                    rooms.append(Furnished(name, size, pieces))
                    break
            else:
                break
    return rooms


def _furnish(recipe: RoomType, size: Array, drawer: GroupDrawer, rng: np.random.Generator) -> Array:
    """A room's pieces, or none if there is no place for its first group."""
    pieces: list[tuple[float, ...]] = []
    taken = walkways = np.empty((0, 2, 2))
    for rule in recipe.groups:
        for _ in range(rng.binomial(rule.times, rule.chance) if drawer.can_draw(rule) else 0):
            for _ in range(_TRIES):
                wall = 0 if not pieces else 2 if rule.stand == "facing" else int(rng.integers(4))
                group = _stand(drawer.draw(rule), rule, wall, size, drawer, rng)
                outlines = outlines_of(group, drawer.proxies.halves)
                walkway = _walkway(group[0], drawer.proxies.halves)
                inside = (outlines[:, 0] >= -1e-6).all() and (np.r_[outlines, walkway][:, 1] <= size + 1e-6).all()
                blocked = _meet(outlines, np.r_[taken, walkways]) or _meet(walkway, taken)
                if inside and (walkway[:, 0] >= 0).all() and not blocked and len(pieces + group) <= MOST_PIECES:
                    first, anchor = len(pieces), anchor_of(outlines, size)
                    pieces += [_in_room(pose, first, anchor) for pose in group]
                    taken, walkways = np.r_[taken, outlines], np.r_[walkways, walkway]
                    break
        if not pieces:
            break
    return np.array(pieces, ROOM_PIECE)


def _stand(
    group: list[Pose], rule: Rule, wall: int, size: Array, drawer: GroupDrawer, rng: np.random.Generator
) -> list[Pose]:
    """The group in the room's frame, its back to a wall; wall 0 is y_max, and they count counter-clockwise."""
    halves, turn = drawer.proxies.halves, np.radians(rule.turn) * rng.uniform(-1, 1)
    group = [pose.moved(0, 0, turn) for pose in group]
    outlines = outlines_of(group, halves)
    half_room = (size[::-1] if wall % 2 else size) / 2
    low, high = -half_room - outlines[:, 0].min(axis=0), half_room - outlines[:, 1].max(axis=0)
    along, back = rng.beta(2, 2), high[1] - rng.uniform(*rule.gap)
    if rule.stand == "free":
        low, high = low + _WALKWAY, high - _WALKWAY
        back = low[1] + rng.beta(2, 2) * (high[1] - low[1])
    elif rule.stand == "corner" or (rule.stand == "wall" and rng.random() < 0.3):
        along = rng.choice((0.005, 0.995))
    x = low[0] + along * (high[0] - low[0])
    group = [pose.moved(x, back, 0) for pose in group]
    for number, pose in enumerate(group):
        if drawer.on_wall[pose.asset]:  # it keeps to the wall, even over a sofa that stands off it
            group[number] = pose._replace(y=half_room[1] - halves[pose.asset, 1], yaw=0.0)
    return [pose.moved(size[0] / 2, size[1] / 2, wall * np.pi / 2) for pose in group]


def _in_room(pose: Pose, first: int, anchor: Array) -> tuple[float, ...]:
    """The ROOM_PIECE fields of a piece whose group starts at the room's piece `first`."""
    parent = pose.parent + first if pose.parent >= 0 else -1
    return pose.asset, parent, first, pose.x, pose.y, pose.z, pose.yaw, *anchor


def outlines_of(group: Sequence[Pose], halves: Array) -> Array:
    """(N, 2, 2) low and high corners of the axis-aligned rectangles around the pieces."""
    assets, _, x, y, _, yaw = np.array(group).T
    hx, hy, _ = halves[assets.astype(int)].T
    middle, extents = np.c_[x, y], np.transpose(reach(np.cos(yaw), np.sin(yaw), hx, hy))
    return np.stack([middle - extents, middle + extents], axis=1)


def _walkway(leader: Pose, halves: Array) -> Array:
    """(1, 2, 2) corners of the rectangle that must stay free in front of a piece."""
    hx, hy, _ = halves[leader.asset]
    strip = Pose(0, -1, 0, -hy - _WALKWAY / 2, 0, 0).moved(leader.x, leader.y, leader.yaw)
    return outlines_of([strip], np.array([[0.7 * hx, _WALKWAY / 2, 0]]))


def _meet(a: Array, b: Array) -> bool:
    return bool(((a[:, None, 0] < b[:, 1]) & (b[:, 0] < a[:, None, 1])).all(axis=-1).any())


def anchor_of(outlines: Array, size: Array) -> Array:
    """Per axis: 0 or 1 for a group at a wall, else the share of the free length that lies below it."""
    below, above = outlines[:, 0].min(axis=0), size - outlines[:, 1].max(axis=0)
    return np.where(np.minimum(below, above) < _CORNER, below > above, below / (below + above).clip(1e-6))
