"""How large rooms are known to be, for many rows of results at once.

A wall that the photo does not show stands at an assumed distance. All that is known is that it lies beyond the camera,
beyond what the photo shows, and beyond the pieces that are in view.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import FACES
from dollhouse.store.results import SCHEMA, scene_fields

COLUMNS = ["width", "height", "camera", "room", "objects"]

_RIM = np.array([(u, v) for u in np.linspace(0, 1, 5) for v in np.linspace(0, 1, 5) if {u, v} & {0, 1}])
_STANDING = 0.15  # metres from the floor within which a piece takes up floor


def _numbers(lists: pa.Array, *shape: int) -> Array:
    return pc.list_flatten(lists, recursive=True).to_numpy().reshape(-1, *shape)


def _places(words: pa.Array, among: tuple[str, ...]) -> Array:
    return pc.index_in(words, pa.array(among)).to_numpy()


@dataclass(frozen=True, eq=False)
class Extents:
    """Of `ok` rows. Arrays of pieces run through all rooms; `owner` gives each piece's room."""

    rows: pa.RecordBatch

    @classmethod
    def of_scene(cls, scene: Scene) -> Self:
        return cls(pa.RecordBatch.from_pylist([scene_fields(scene)], pa.schema(map(SCHEMA.field, COLUMNS))))

    @cached_property
    def owner(self) -> Array:
        return pc.list_parent_indices(self.rows["objects"]).to_numpy()

    @cached_property
    def pieces(self) -> dict[str, Array]:
        objects = pc.list_flatten(self.rows["objects"])
        arrays = {name: _numbers(objects.field(name), 3) for name in ("center", "size")}
        arrays |= {name: objects.field(name).to_numpy() for name in ("yaw", "visible")}
        return arrays | {"category": _places(objects.field("category"), CATEGORIES)}

    @cached_property
    def seen(self) -> Array:
        """(N, 6), in the order of `FACES`."""
        names, seen = self.rows["room"].field("seen"), np.zeros((len(self.rows), len(FACES)), bool)
        seen[pc.list_parent_indices(names).to_numpy(), _places(pc.list_flatten(names), FACES)] = True
        return seen

    @cached_property
    def eye(self) -> Array:
        return _numbers(self.rows["camera"].field("position"), 3)

    def rays(self, places: Array) -> Array:
        """(N, P, 3) world directions through (P, 2) places, given as shares of the picture's sides."""
        camera, size = self.rows["camera"], np.c_[self.rows["width"].to_numpy(), self.rows["height"].to_numpy()]
        offsets = places * size[:, None] - _numbers(camera.field("principal_point"), 1, 2)
        local = np.insert(offsets / camera.field("focal_px").to_numpy()[:, None, None], 2, 1, axis=2)
        return local @ _numbers(camera.field("rotation"), 3, 3)

    @cached_property
    def known(self) -> Array:
        """(N, 2, 3) low and high corners of the box that each room is known to fill."""
        box = np.stack([_numbers(self.rows["room"].field(name), 3) for name in ("min", "max")], axis=1)
        rays, eye, pieces = self.rays(_RIM), self.eye[:, None], self.pieces
        with np.errstate(divide="ignore"):
            lengths = np.abs((np.where(rays > 0, box[:, 1:], box[:, :1]) - eye) / rays).min(axis=2, keepdims=True)
        points = np.concatenate([eye, eye + rays * lengths], axis=1)
        low, high, shown = points.min(axis=1), points.max(axis=1), pieces["visible"] > 0
        cos = np.abs(np.cos(pieces["yaw"]))
        sin = np.abs(np.sin(pieces["yaw"]))
        hx, hy, hz = pieces["size"].T / 2
        reach = np.c_[cos * hx + sin * hy, sin * hx + cos * hy, hz]
        np.minimum.at(low, self.owner[shown], (pieces["center"] - reach)[shown])
        np.maximum.at(high, self.owner[shown], (pieces["center"] + reach)[shown])
        low[:, 2] = 0
        reached = np.stack([low, high], axis=1).clip(box[:, :1], box[:, 1:])
        return np.where(self.seen.reshape(-1, 3, 2).swapaxes(1, 2), box, reached)

    @cached_property
    def free_area(self) -> Array:
        """(N,) square metres of the known floor, less the rectangles of the pieces that stand on it."""
        center, size, (low, high) = self.pieces["center"], self.pieces["size"], self.known[self.owner].swapaxes(0, 1)
        standing = (center[:, 2] - size[:, 2] / 2 < _STANDING) & ((low < center) & (center < high))[:, :2].all(axis=1)
        taken = np.bincount(self.owner, standing * size[:, 0] * size[:, 1], len(self.rows))
        return (np.ptp(self.known, axis=1)[:, :2].prod(axis=1) - taken).clip(0)
