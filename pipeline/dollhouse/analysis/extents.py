"""How large rooms are known to be, for many rows of results at once.

A wall that the photo does not show stands at an assumed distance. All that is known is that it lies beyond the camera,
beyond what the photo shows, and beyond the pieces that are in view.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.jit import kernel
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import CATEGORIES, FLAT
from dollhouse.scene.footprint import reach
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import OPENING_KINDS, SIDES, outline_area
from dollhouse.store.results import SCHEMA, Row, outlines_in, scene_fields
from dollhouse.store.run import Run

COLUMNS = ["width", "height", "camera", "room", "objects", "scale_interval", "stated"]
MEMBERS = {
    "objects": ("category", "center", "size", "yaw", "visible"),
    "room": ("min", "max", "seen", "outline", "outline_seen", "openings"),
    "openings": ("kind",),
}
"""Those that it needs of the nested columns: under half, and reading the others takes as long."""

_ENDS = (*SIDES, "floor", "ceiling")  # the low and the high one along each axis
_RIM = np.array([(u, v) for u in np.linspace(0, 1, 5) for v in np.linspace(0, 1, 5) if {u, v} & {0, 1}])
_STANDING = 0.15  # metres from the floor within which a piece takes up floor
_PAST_THE_END = 1e-9  # share of a wall's length, so that no ray slips through a corner


def _numbers(lists: pa.Array, *shape: int) -> Array:
    return pc.list_flatten(lists, recursive=True).to_numpy().reshape(-1, *shape)


def _places(words: pa.Array, among: tuple[str, ...]) -> Array:
    return pc.index_in(words, pa.array(among)).to_numpy()


@kernel
def _reached(eyes: Array, rays: Array, outlines: Array, heights: Array) -> tuple[Array, Array]:
    """(N, 3) low and high corners round each eye and where its rays meet a wall, the floor or the ceiling."""
    low, high = eyes.copy(), eyes.copy()
    for room in range(len(eyes)):
        eye, outline = eyes[room], outlines[room]
        for ray in rays[room]:
            length = abs(((heights[room] if ray[2] > 0 else 0) - eye[2]) / ray[2])
            for corner in range(len(outline)):
                x, y = outline[corner - 1, 0] - eye[0], outline[corner - 1, 1] - eye[1]
                dx, dy = outline[corner, 0] - eye[0] - x, outline[corner, 1] - eye[1] - y
                slant = ray[0] * dy - ray[1] * dx
                to_wall, along = (x * dy - y * dx) / slant, (x * ray[1] - y * ray[0]) / slant
                if 0 < to_wall < length and abs(along - 0.5) <= 0.5 + _PAST_THE_END:
                    length = to_wall
            for axis in range(3):
                place = eye[axis] + ray[axis] * length
                low[room, axis], high[room, axis] = min(low[room, axis], place), max(high[room, axis], place)
    return low, high


@dataclass(frozen=True, eq=False)
class Extents:
    """Of `ok` rows. Arrays of pieces run through all rooms; `owner` gives each piece's room."""

    rows: pa.RecordBatch

    @classmethod
    def of_scene(cls, scene: Scene) -> Self:
        """One row, which knows what any of the observations does."""
        views = cls.of_rows([scene_fields(replace(scene, observations=(view,))) for view in scene.observations])
        known = [views.known[:, 0].min(axis=0).tolist(), views.known[:, 1].max(axis=0).tolist()]
        return cls(cls.of_rows([scene_fields(scene)]).rows.append_column("known", pa.array([known])))

    @classmethod
    def of_rows(cls, rows: list[Row]) -> Self:
        return cls(pa.RecordBatch.from_pylist(rows, pa.schema(map(SCHEMA.field, COLUMNS))))

    @classmethod
    def of_table(cls, rows: pa.Table, names: list[str]) -> Self:
        return cls(pa.record_batch({name: rows[name].combine_chunks() for name in names}))

    @cached_property
    def scale_interval(self) -> Array:
        """(N, 2); NaN in rows of format version 1."""
        column, intervals = self.rows["scale_interval"], np.full((len(self.rows), 2), np.nan)
        intervals[column.is_valid().to_numpy(zero_copy_only=False)] = _numbers(column, 2)
        return intervals

    def stated(self, name: str) -> Array:
        """(N,) one of `StatedSizes`; NaN where it is not stated."""
        return pc.struct_field(self.rows["stated"], name).to_numpy(zero_copy_only=False)

    @cached_property
    def opening_counts(self) -> Array:
        """(N, kinds)."""
        lists, counts = self.rows["room"].field("openings"), np.zeros((len(self.rows), len(OPENING_KINDS)), np.uint8)
        openings, owners = pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
        np.add.at(counts, (owners, _places(openings.field("kind"), OPENING_KINDS)), 1)
        return counts

    @cached_property
    def owner(self) -> Array:
        return pc.list_parent_indices(self.rows["objects"]).to_numpy()

    @cached_property
    def pieces(self) -> dict[str, Array]:
        """`center`, `size`, `yaw`, `visible`, the index of the `category`, and the `reach` along the world's axes."""
        objects = pc.list_flatten(self.rows["objects"])
        arrays = {name: _numbers(objects.field(name), 3) for name in ("center", "size")}
        arrays |= {name: objects.field(name).to_numpy() for name in ("yaw", "visible")}
        half_width, half_depth, half_height = arrays["size"].T / 2
        reach_x, reach_y = reach(np.cos(arrays["yaw"]), np.sin(arrays["yaw"]), half_width, half_depth)
        arrays["reach"] = np.c_[reach_x, reach_y, half_height]
        return arrays | {"category": _places(objects.field("category"), CATEGORIES)}

    @property
    def is_flat(self) -> Array:
        """Per piece: whether it takes up no room."""
        return np.isin(CATEGORIES, list(FLAT))[self.pieces["category"]]

    @cached_property
    def _outlines(self) -> tuple[Array, Array]:
        return outlines_in(self.rows["room"])

    @property
    def all_walls_seen(self) -> Array:
        return np.asarray(self._outlines[1].all(axis=1))

    @cached_property
    def ends_seen(self) -> Array:
        """(N, 2, 3) like `known`: whether the photo shows where the room ends."""
        names, seen = self.rows["room"].field("seen"), np.zeros((len(self.rows), len(_ENDS)), bool)
        seen[pc.list_parent_indices(names).to_numpy(), _places(pc.list_flatten(names), _ENDS)] = True
        return seen.reshape(-1, 3, 2).swapaxes(1, 2)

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
        """(N, 2, 3) low and high corners of the bounds within which each room is known to fill its outline."""
        if "known" in self.rows.column_names:
            return _numbers(self.rows["known"], 2, 3)
        bounds = np.stack([_numbers(self.rows["room"].field(name), 3) for name in ("min", "max")], axis=1)
        low, high = _reached(self.eye.copy(), self.rays(_RIM), self._outlines[0], bounds[:, 1, 2].copy())
        shown = self.pieces["visible"] > 0
        np.minimum.at(low, self.owner[shown], (self.pieces["center"] - self.pieces["reach"])[shown])
        np.maximum.at(high, self.owner[shown], (self.pieces["center"] + self.pieces["reach"])[shown])
        low[:, 2] = 0
        reached = np.stack([low, high], axis=1).clip(bounds[:, :1], bounds[:, 1:])
        is_known = self.ends_seen.copy()
        is_known[..., 0] |= (np.isfinite(self.stated("room_width")) & is_known[..., 0].any(axis=1))[:, None]
        return np.where(is_known, bounds, reached)

    @cached_property
    def area(self) -> Array:
        """(N,) square metres of known floor. Clamping its corners cuts an outline of right angles exactly."""
        return outline_area(self._outlines[0].clip(self.known[:, :1, :2], self.known[:, 1:, :2]))

    @cached_property
    def free_area(self) -> Array:
        """(N,) that area, less the rectangles of the pieces that stand on it."""
        low, high = self.known[self.owner].swapaxes(0, 1)
        on_known_floor = ((low < self.pieces["center"]) & (self.pieces["center"] < high))[:, :2].all(axis=1)
        return (self.area - np.bincount(self.owner, on_known_floor * self._footprints, len(self.rows))).clip(0)

    @property
    def covered_area(self) -> Array:
        """(N,) square metres under all the pieces."""
        return np.bincount(self.owner, self._footprints, len(self.rows))

    @property
    def _footprints(self) -> Array:
        center, size = self.pieces["center"], self.pieces["size"]
        return ((center[:, 2] - size[:, 2] / 2 < _STANDING) & ~self.is_flat) * size[:, 0] * size[:, 1]


def columns_of(run: Run) -> list[str]:
    """Those that `Extents` needs. A merged room's row says how far its photos reach together."""
    return COLUMNS + ["known"] * ("known" in run.FIELDS.names)


def known_bounds(scene: Scene) -> Array:
    """(2, 3): see `Extents.known`."""
    return Extents.of_scene(scene).known[0]
