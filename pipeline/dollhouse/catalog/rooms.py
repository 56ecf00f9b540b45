"""Catalog rooms, and the eight hypotheses that each becomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.render.records import SLOT, Hypotheses, starts_of
from dollhouse.scene.arrays import Array
from dollhouse.scene.footprint import reach
from dollhouse.scene.furnished import Placement
from dollhouse.scene.layout import Layout
from dollhouse.scene.product import Origin

VARIANTS = 8
"""Hypothesis `8 r + v` is room `r` turned `v // 2` quarter turns, then, if `v` is odd, reflected in x."""

ROOM_PIECE = np.dtype(
    [
        ("asset", "i4"),
        ("parent", "i4"),  # the earlier piece of the room that this one stands on or beside, or -1
        ("group", "i4"),  # the first piece of those that move together
        ("x", "f4"),  # the centre, from the room's low corner
        ("y", "f4"),
        ("z", "f4"),
        ("yaw", "f4"),
        ("anchor_x", "f4"),  # the share of the room's growth that the piece follows: 0 low wall, 1 high wall
        ("anchor_y", "f4"),
    ]
)


class Furnished(NamedTuple):
    """One room: its type, its width and depth, and ROOM_PIECE records."""

    type: str
    size: Array
    pieces: Array
    origin: Origin | None = None
    layout: Layout | None = None


@dataclass(frozen=True, eq=False)
class Rooms:
    """Furnished rooms end to end. Room `r` has pieces `starts[r]` to `starts[r + 1]`, the most important first."""

    types: list[str]
    sizes: Array
    """(R, 2) float32 width and depth."""
    starts: Array
    pieces: Array
    origins: list[Origin | None]
    """None for a generated room."""
    layouts: list[Layout | None]
    """The true walls of an imported room. Matching stretches the box around them."""

    @classmethod
    def of(cls, rooms: Sequence[Furnished]) -> Self:
        sizes = np.array([room.size for room in rooms], np.float32).reshape(-1, 2)
        starts = starts_of([len(room.pieces) for room in rooms])
        pieces = np.concatenate([np.empty(0, ROOM_PIECE), *(room.pieces for room in rooms)])
        return cls(
            [room.type for room in rooms],
            sizes,
            starts,
            pieces,
            [room.origin for room in rooms],
            [room.layout for room in rooms],
        )

    def __iter__(self) -> Iterator[Furnished]:
        return map(
            Furnished,
            self.types,
            self.sizes,
            np.split(self.pieces, self.starts[1:])[:-1],
            self.origins,
            self.layouts,
            strict=True,
        )

    def __len__(self) -> int:
        return len(self.types)

    def placements(self, room: int, assets: Sequence[Asset]) -> tuple[Placement, ...]:
        """A room's furniture, at the room's own size."""
        pieces = self.pieces[self.starts[room] : self.starts[room + 1]][["asset", "x", "y", "z", "yaw"]].tolist()
        return tuple(
            assets[asset].place(f"{assets[asset].category}_{i}", (x, y, z), yaw)
            for i, (asset, x, y, z, yaw) in enumerate(pieces)
        )

    def hypotheses(self, halves: Array, mirrors: Array) -> Hypotheses:
        """All variants of all rooms, from the assets' (A, 3) half sizes and the (A,) indices of their mirror images."""
        counts = np.diff(self.starts)
        room_of = np.repeat(np.arange(len(self)), counts)
        slots = np.zeros(len(self.pieces), SLOT)
        for name in ("asset", "parent", "group", "z", "anchor_x", "anchor_y"):
            slots[name] = self.pieces[name]
        for axis, name in enumerate("xy"):
            slots[name] = self.pieces[name] - slots[f"anchor_{name}"] * self.sizes[room_of, axis]
        slots["cos"], slots["sin"] = np.cos(self.pieces["yaw"]).round(6), np.sin(self.pieces["yaw"]).round(6)
        hx, hy, slots["reach_z"] = halves[slots["asset"]].T
        slots["reach_x"], slots["reach_y"] = reach(slots["cos"], slots["sin"], hx, hy)

        table = np.zeros(len(slots) * VARIANTS, SLOT)
        first_row = np.arange(len(slots)) + self.starts[room_of] * (VARIANTS - 1)
        for variant in range(0, VARIANTS, 2):
            table[first_row + variant * counts[room_of]] = slots
            table[first_row + (variant + 1) * counts[room_of]] = _reflected(slots, mirrors)
            slots = _quarter_turned(slots)
        return Hypotheses(starts_of(np.repeat(counts, VARIANTS)), table)


def _quarter_turned(slots: Array) -> Array:
    turned = slots.copy()
    turned["x"], turned["y"], turned["cos"], turned["sin"] = -slots["y"], slots["x"], -slots["sin"], slots["cos"]
    turned["anchor_x"], turned["anchor_y"] = 1 - slots["anchor_y"], slots["anchor_x"]
    turned["reach_x"], turned["reach_y"] = slots["reach_y"], slots["reach_x"]
    return turned


def _reflected(slots: Array, mirrors: Array) -> Array:
    reflected = slots.copy()
    reflected["x"], reflected["sin"], reflected["anchor_x"] = -slots["x"], -slots["sin"], 1 - slots["anchor_x"]
    reflected["asset"] = mirrors[slots["asset"]]
    return reflected
