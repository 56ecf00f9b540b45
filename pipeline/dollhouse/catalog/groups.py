"""Drawing a group at random: one piece and its companions, as `rooms.toml` describes them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from dollhouse.catalog.assets import Asset, category_indices, pack_proxies
from dollhouse.catalog.fitting import collide
from dollhouse.catalog.furniture import families
from dollhouse.render.records import piece_record
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import FLAT

_ELBOW_ROOM = 0.62  # metres of table edge per chair
_LOW_CEILING = 2.3  # metres
_RUG_MARGIN = 0.7  # metres, at most, before and behind what stands on it
_DRAWS = 8  # tries at a companion that suits its piece

Where = Literal["left", "right", "front", "opposite", "flank", "around", "on", "above", "over", "under"]


class Rule(BaseModel, frozen=True, extra="forbid"):
    """A group, or one companion in it. The fields are explained in `rooms.toml`."""

    of: list[str]
    chance: float = 1.0
    times: int = 1
    stand: Literal["wall", "corner", "free", "facing"] = "wall"
    where: Where | None = None
    gap: tuple[float, float] = (0.0, 0.03)
    turn: float = 0.0
    companions: list[Rule] = Field([], alias="with")


class Pose(NamedTuple):
    """A piece in its group's frame, where the first piece stands on the origin and faces -Y."""

    asset: int
    parent: int
    x: float
    y: float
    z: float
    yaw: float

    def moved(self, x: float, y: float, yaw: float) -> Pose:
        """This pose, turned about the origin and then shifted."""
        cos, sin = np.cos(yaw), np.sin(yaw)
        return self._replace(x=x + cos * self.x - sin * self.y, y=y + sin * self.x + cos * self.y, yaw=self.yaw + yaw)

    @property
    def record(self) -> Array:
        """As the kernels read it."""
        return piece_record(self.asset, (self.x, self.y, self.z), self.yaw)


class GroupDrawer:
    """Draws groups from a set of assets."""

    def __init__(self, assets: Sequence[Asset], rng: np.random.Generator) -> None:
        self.proxies = pack_proxies(assets)
        self.on_wall = [asset.mount == "wall" for asset in assets]
        self._categories = category_indices(assets)
        self._is_flat = [asset.category in FLAT for asset in assets]
        self._rng = rng
        self._named: dict[str, list[int]] = {}
        for index, asset in enumerate(assets):
            names = {"floor": {asset.kind, asset.category}, "none": set()}.get(asset.mount, {asset.kind})
            for name in names:
                self._named.setdefault(name, []).append(index)
        for kind, (category, mount) in families().items():  # where a family has no member, its category serves
            if like := [i for i, asset in enumerate(assets) if (asset.category, asset.mount) == (category, mount)]:
                self._named.setdefault(kind, like if category != "other" else [])

    def can_draw(self, rule: Rule) -> bool:
        return any(map(self._named.get, rule.of))

    def draw(self, rule: Rule) -> list[Pose]:
        """The group's pieces, none passing through another, parents before children."""
        leader = self._pick(rule)
        group = [Pose(leader, -1, 0.0, 0.0, self.proxies.halves[leader, 2], 0.0)]
        self._accompany(group, 0, rule)
        return group

    def _pick(self, rule: Rule) -> int:
        stocked = [members for members in map(self._named.get, rule.of) if members]
        options = stocked[self._rng.integers(len(stocked))]
        return options[self._rng.integers(len(options))]

    def _accompany(self, group: list[Pose], parent: int, rule: Rule) -> None:
        host = group[parent]
        pairs: dict[tuple[str, ...], int] = {}  # the two nightstands of a bed are the same model
        for companion in filter(self.can_draw, rule.companions):
            for _ in range(self._rng.binomial(companion.times, companion.chance)):
                for attempt in range(_DRAWS):
                    twin = None if attempt else pairs.get(tuple(companion.of))
                    asset = pairs[tuple(companion.of)] = twin or self._pick(companion)
                    if spots := list(self._spots(host, asset, companion)):
                        break
                for x, y, z, yaw in spots:
                    turn = np.radians(companion.turn) * self._rng.uniform(-1, 1)
                    pose = Pose(asset, parent, x, y, z, yaw + turn).moved(host.x, host.y, host.yaw)
                    if not any(collide(self.proxies, self._categories, pose.record, o.record) for o in group):
                        group.append(pose)
                        self._accompany(group, len(group) - 1, companion)

    def _spots(self, host: Pose, asset: int, rule: Rule) -> Iterator[tuple[float, float, float, float]]:
        """Where a companion goes, as x and y in its host's frame, height, and yaw; nowhere if it does not suit."""
        (host_x, host_y, host_z), (hx, hy, hz) = self.proxies.halves[[host.asset, asset]].tolist()
        gap, side = self._rng.uniform(*rule.gap), int(self._rng.choice((-1, 1)))
        match rule.where:
            case "left" | "right":
                yield (host_x + hx + gap) * (1 if rule.where == "right" else -1), host_y - hy, hz, 0.0
            case "front" | "opposite":
                yield 0.0, -host_y - hy - gap, hz, np.pi if rule.where == "opposite" else 0.0
            case "flank":
                yield side * (host_x + hy * self._rng.uniform(0, 1)), -host_y - hx - gap, hz, -side * np.pi / 2
            case "on" if hx <= host_x and hy <= host_y:
                yield side * (host_x - hx) * self._rng.uniform(0, 0.8), 0.0, host.z + host_z + hz, 0.0
            case "above" if self._is_flat[asset] and hx <= host_x and host.z + host_z < gap < _LOW_CEILING - 2 * hz:
                yield 0.0, host_y - hy, gap + hz, 0.0
            case "above" if not self._is_flat[asset] and 0.6 * host_x <= hx <= host_x:
                yield side * (host_x - hx), host_y - hy, gap + hz, 0.0
            case "over":
                yield 0.0, 0.0, gap - hz, 0.0
            case "under" if hx > host_x and host_y < hy < host_y + _RUG_MARGIN:
                yield 0.0, 0.0, hz, 0.0
            case "around":
                seats = max(int(2 * host_x / _ELBOW_ROOM), 1)
                for side in (-1, 1):
                    for seat in range(seats):
                        x = (seat - (seats - 1) / 2) * _ELBOW_ROOM
                        yield x, side * (host_y + hy + gap), hz, np.pi if side < 0 else 0.0
                    if self._rng.random() < 0.6:
                        yield side * (host_x + hy + gap), 0.0, hz, -side * np.pi / 2
