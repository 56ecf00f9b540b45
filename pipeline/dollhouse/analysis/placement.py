"""Choosing further pieces for a room, and a place for each (S 6.3)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from dollhouse.analysis.doorways import blocked_openings
from dollhouse.analysis.places import CLEAR, STEP, PlaceFinder, Places, underside
from dollhouse.catalog.assets import Asset
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.fitting import bounding_box
from dollhouse.errors import UsageError
from dollhouse.jit import kernel
from dollhouse.render.cpu import draw
from dollhouse.render.records import piece_records
from dollhouse.scene.arrays import Array, Point, Vector, vector
from dollhouse.scene.categories import CARRIERS, CATEGORIES, FLAT, GIVING_WAY, ROOM_TYPES
from dollhouse.scene.collision import separation
from dollhouse.scene.furnished import Placement, Scene

_SUGGESTED = [category for category in CATEGORIES if category not in {*FLAT, "other"}]
_SIZES_TRIED = 4
_PER_RANK = 0.9  # of its appeal is left to each further size
_COMMON = 0.4  # a kind counts as common from this share of the commonest one's count
_NEAR_A_WALL = 0.25  # metres
_LEAST_NEED = 0.12  # the score below which a piece is not suggested unasked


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
    """Places pieces in one matched room."""

    def __init__(self, scene: Scene, room_type: str, catalog: Catalog) -> None:
        self._scene, self._catalog, self._finder = scene, catalog, PlaceFinder(scene, catalog)
        self._usual = self._finder.habits.per_room[ROOM_TYPES.index(room_type)]

    def choices(self, category: str) -> list[Asset]:
        """A few pieces of the category's commonest kinds in such a room, from middling to small."""
        numbered = enumerate(self._catalog.assets)
        members = [(self._usual[i], a) for i, a in numbered if a.category == category and a.mount != "none"]
        often = max((count for count, _ in members), default=0)
        usual = sorted((a for count, a in members if count >= _COMMON * often), key=lambda asset: asset.mesh.size[0])
        picks = [usual[len(usual) * step // (2 * _SIZES_TRIED - 2)] for step in range(_SIZES_TRIED) if usual]
        return list(dict.fromkeys(picks))[::-1]

    def place(self, assets: Iterable[Asset]) -> tuple[Placement, Places] | None:
        """The best of those pieces at its best place, the earlier ones favoured; None if none has room."""
        options = []
        for rank, asset in enumerate(assets):
            if len((places := self._finder.places(self._scene, asset)).pieces):
                options.append((places.appeal.max() * _PER_RANK**rank, asset, places))
        if not options:
            return None
        _, asset, places = max(options, key=lambda option: option[0])
        _, *center, cos, sin, _ = places.pieces[places.appeal.argmax()].tolist()
        return asset.place(f"new_{asset.category}", vector(center), float(np.arctan2(sin, cos))), places

    def put(self, asset: Asset, x: float, y: float, yaw: float) -> Placement:
        """At those coordinates: hung, if it hangs; else on the top that is there, if it is small; else on the floor."""
        if not self._scene.layout.contains((x, y)):
            width, depth, _ = self._scene.layout.max
            raise UsageError(f"({x:g}, {y:g}) is outside the room. Give x up to {width:.2f} and y up to {depth:.2f} m.")
        base = underside(asset, self._scene.layout)
        for host in self._scene.objects if asset.mount in ("top", "none") else ():
            local = np.abs(host.to_local(np.array([x, y, 0])))
            if host.category in CARRIERS and (local <= np.add(host.size, 1e-3) / 2).all():
                base = host.size[2] + CLEAR
        return asset.place(f"new_{asset.category}", (x, y, base + asset.mesh.size[2] / 2), yaw)

    def put_at_pixel(self, asset: Asset, pixel: Point) -> Placement:
        """On what the photo shows there: with its back to a wall that is near, or else square and facing the camera."""
        scene, camera = self._scene, self._scene.camera
        if not (0 <= pixel[0] <= camera.width and 0 <= pixel[1] <= camera.height):
            raise UsageError(
                f"The pixel is outside the photo. Give x up to {camera.width} and y up to {camera.height}."
            )
        x, y = np.subtract(camera.principal_point, pixel) + 0.5
        there = draw(scene.from_camera(replace(camera, width=1, height=1, principal_point=(x, y))), 1, 1).points()[0, 0]
        wall = min(scene.layout.walls, key=lambda wall: float(wall.distance(there)))
        width, depth, height = asset.mesh.size
        if asset.mount == "wall" or (asset.mount == "floor" and wall.distance(there) < depth / 2 + _NEAR_A_WALL):
            along = np.clip(wall.local(there)[0], width / 2, max(wall.length - width / 2, wall.length / 2))
            x, y, _ = wall.point_at(along, 0) + (depth / 2 + CLEAR) * wall.normal
            level = np.clip(there[2], height / 2, scene.layout.height - height / 2)
            item = self.put(asset, x, y, wall.yaw)
            return replace(item, center=vector((x, y, level))) if asset.mount == "wall" else item
        ahead = there - camera.position
        x, y, _ = there - CLEAR * ahead / np.linalg.norm(ahead)
        return self.put(asset, x, y, round(np.arctan2(-ahead[0], ahead[1]) / (np.pi / 2)) * np.pi / 2)

    def put_instead(self, asset: Asset, old: Placement) -> Placement:
        """Facing the same way, with its back where the old one's was if that stood at a wall, and on the same top."""
        back = old.to_world(np.array([0, old.size[1] / 2, 0]))
        is_backed = self._scene.layout.wall_distances(back).min() < _NEAR_A_WALL
        x, y, z = old.to_world(np.array([0, is_backed * (old.size[1] - asset.mesh.size[1]) / 2, 0]))
        item = self.put(asset, x, y, old.yaw)
        x, y, _ = np.clip(
            item.center, np.add(self._scene.layout.min, item.reach), np.subtract(self._scene.layout.max, item.reach)
        )
        return replace(item, center=vector((x, y, z if asset.mount == "wall" and is_backed else item.center[2])))

    def obstacles(self, item: Placement) -> list[str]:
        """The names of the pieces whose boxes it meets, and "a wall", "a doorway" or "a window's light"."""
        layout, corners = self._scene.layout, item.world_vertices()
        others = () if item.category == "rug" else self._scene.obstacles
        halves = np.array([other.size for other in (*others, item)], np.float32) / 2
        gaps = _gaps(halves, piece_records([*others, item]))
        names = [other.name for other, gap in zip(others, gaps, strict=True) if gap < -STEP / 2]
        if not layout.contains(corners, margin=STEP / 2).all() or corners[:, 2].max() > layout.height + STEP / 2:
            names.append("a wall")
        blocked = blocked_openings(layout, np.array(item.center), np.array(item.reach))
        for opening in compress(layout.openings, blocked & (item.category not in GIVING_WAY)):
            names.append("a doorway" if opening.is_way_through else "a window's light")
        return list(dict.fromkeys(names))

    def suggestions(self, categories: Sequence[str] = ()) -> list[Suggestion]:
        """The neediest first. Each is clear of the room's own pieces and of those before it."""
        present = Counter(item.category for item in self._scene.objects)
        kinds = {
            asset.kind: (asset.category, count) for asset, count in zip(self._catalog.assets, self._usual, strict=True)
        }
        usual = {name: sum(count for own, count in kinds.values() if own == name) for name in CATEGORIES}
        needs = {name: 1 - np.exp(min(present[name] - usual[name], 0)) for name in categories or _SUGGESTED}
        found = []
        for category in sorted(needs, key=lambda name: -needs[name]):
            if (categories or needs[category] > _LEAST_NEED) and (placed := self.place(self.choices(category))):
                item, places = placed
                facts = item.asset, item.center, item.size, item.yaw, round(float(needs[category]), 2)
                found.append(Suggestion(category, *facts, round(float(places.visible[places.appeal.argmax()]), 2)))
                self._scene = replace(self._scene, objects=(*self._scene.objects, item))
        return found


@kernel
def _gaps(halves: Array, pieces: Array) -> Array:
    """From the last piece to each of the others."""
    gaps = np.empty(len(pieces) - 1)
    for i in range(len(gaps)):
        gaps[i] = separation(bounding_box(halves, pieces[i]), bounding_box(halves, pieces[-1]))
    return gaps
