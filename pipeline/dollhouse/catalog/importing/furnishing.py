"""From a plan to a catalog room: a box in which every piece is held up, clear of the others, and tied to a wall."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from dollhouse.catalog.arranging import anchor_of, outlines_of
from dollhouse.catalog.assets import BUILT_IN, Asset, category_indices, pack_proxies
from dollhouse.catalog.fitting import collide
from dollhouse.catalog.groups import Pose
from dollhouse.catalog.importing.names import meaning_of
from dollhouse.catalog.importing.recognition import built_in, usual_counts
from dollhouse.catalog.importing.shells import wall_angle
from dollhouse.catalog.importing.walls import layout_of
from dollhouse.catalog.rooms import ROOM_PIECE, Furnished
from dollhouse.errors import UnusableModelError
from dollhouse.meshes.parts import Plan, Spot
from dollhouse.render.records import MOST_PIECES
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import CARRIERS
from dollhouse.scene.product import Origin

SIDES = (1.0, 16.0)
"""Metres that a room's sides may have."""

_NAMED_FIT, _UNNAMED_FIT = 0.8, 0.25  # how far a stand-in's size may be off
_TOGETHER = 0.12  # metres within which pieces move as one when the room stretches
_AT_WALL = 0.3
_NUDGES = sorted(
    itertools.product((0, -0.04, 0.04, -0.1, 0.1, -0.2, 0.2), repeat=2), key=lambda step: step[0] ** 2 + step[1] ** 2
)
_TELLING = {"bed": "bedroom", "toilet": "bathroom", "bathtub": "bathroom", "sofa": "living_room"}
_TELLING |= {"refrigerator": "kitchen", "desk": "office", "table": "dining_room"}


class Furnisher:
    """Takes a room in two steps, so that corrected pieces can be placed again without the room's source."""

    def __init__(self, assets: Sequence[Asset]) -> None:
        self._assets, self._index = assets, {asset.id: number for number, asset in enumerate(assets)}
        self._proxies, self._categories = pack_proxies(assets), category_indices(assets)

    def survey(self, plan: Plan, origin: Origin, known: Mapping[str, tuple[int, int]]) -> tuple[Furnished, list[str]]:
        """The room square to its walls, with its pieces where they stood; and the names of those that no asset serves.

        `known` maps a spot's key to an asset's index, or -1 for a prop, and the quarter turns that it was given.
        """
        angle = wall_angle(np.diff(plan.outline, axis=0, append=plan.outline[:1]))
        outline = plan.outline @ turn_about_z(angle)[:2, :2]
        size, (left, near) = np.ptp(outline, axis=0), outline.min(axis=0)
        if not SIDES[0] <= size.min() <= size.max() <= SIDES[1]:
            verdict = "small" if size.min() < SIDES[0] else "large"
            raise UnusableModelError(f"At {size[0]:.1f} x {size[1]:.1f} m it is too {verdict} for a room.")
        named = max(meaning_of(plan.name, "rooms").allowed, default="other")
        poses = [(spot, self._pose(spot, named, known)) for spot in plan.spots]
        found = [pose.moved(-left, -near, -angle) for _, pose in poses if pose]
        pieces = np.array([(*pose[:2], 0, *pose[2:], 0, 0) for pose in found], ROOM_PIECE)
        origin = replace(origin, stand_ins=sum(spot.key not in known for spot, pose in poses if pose))
        layout = layout_of(plan, turn_about_z(angle), np.array([left, near]))
        return Furnished(named, size, pieces, origin, layout), [spot.name for spot, pose in poses if not pose]

    def furnish(self, survey: Furnished) -> Furnished | None:
        """None for a room without furniture."""
        poses = [Pose(asset, -1, *place) for asset, *place in survey.pieces[["asset", "x", "y", "z", "yaw"]].tolist()]
        placed, size = list[Pose](), survey.size.astype(float)
        for pose in sorted(poses, key=lambda pose: self._importance(pose.asset)):
            is_wanted = len(placed) < MOST_PIECES and self._assets[pose.asset].mount != "none"
            if is_wanted and (settled := self._settled(pose, placed, size)):
                placed.append(settled)
        if not (own := [self._assets[pose.asset] for pose in placed]) or not survey.origin:
            return None
        guessed = next((room for kind, room in _TELLING.items() if kind in {it.category for it in own}), "other")
        stand_ins = min(survey.origin.stand_ins, sum(asset.source == BUILT_IN for asset in own))
        return survey._replace(
            type=guessed if survey.type == "other" else survey.type,
            pieces=self._anchored(placed, size),
            origin=replace(survey.origin, stand_ins=stand_ins),
        )

    def _importance(self, asset: int) -> tuple[bool, float]:
        return self._assets[asset].mount != "floor", -float(self._proxies.halves[asset].prod())

    def _pose(self, spot: Spot, room_type: str, known: Mapping[str, tuple[int, int]]) -> Pose | None:
        x, y, z = spot.center
        if spot.key in known:
            index, turns = known[spot.key]
            return Pose(index, -1, x, y, z, spot.yaw - turns * np.pi / 2) if index >= 0 else None
        meaning, bottom = meaning_of(spot.name), z - np.nan_to_num(spot.size[2]) / 2
        if not meaning.head & meaning.categories and (meaning.allowed or np.isnan(spot.size).any() or bottom > 0.1):
            return None
        asset, miss = built_in().stand_in(spot.size, meaning.categories, usual_counts(room_type))
        lifted = asset.mount == "floor" and bottom > 0.5 and not np.isnan(spot.size).any()
        if lifted or miss > (_NAMED_FIT if meaning.categories else _UNNAMED_FIT):
            return None
        backward = np.nan_to_num(spot.size[1] - asset.mesh.size[1]) / 2  # its back stays where the original's was
        return Pose(self._index[asset.id], -1, 0, backward, z, 0).moved(x, y, spot.yaw)

    def _settled(self, pose: Pose, placed: list[Pose], size: Array) -> Pose | None:
        halves, mount = self._proxies.halves, self._assets[pose.asset].mount
        reach = np.ptp(outlines_of([pose], halves)[0], axis=0) / 2
        if (2 * reach > size).any():
            return None
        for nudge in _NUDGES:
            x, y = np.clip(np.add((pose.x, pose.y), nudge), reach, size - reach)
            trial: Pose | None = pose._replace(x=x, y=y, z=halves[pose.asset, 2])
            if mount != "floor" and trial:
                trial = self._on_top(trial, placed) if mount == "top" else _hung(trial, pose.z, reach, size)
            if trial and not any(
                collide(self._proxies, self._categories, trial.record, other.record) for other in placed
            ):
                return trial
        return None

    def _on_top(self, pose: Pose, placed: list[Pose]) -> Pose | None:
        for number, host in enumerate(placed):
            local = np.subtract((pose.x, pose.y, 0), (host.x, host.y, 0)) @ turn_about_z(host.yaw)
            asset, half = self._assets[host.asset], self._proxies.halves[host.asset]
            if asset.category in CARRIERS and asset.mount == "floor" and (np.abs(local) < half).all():
                return pose._replace(parent=number, z=pose.z + 2 * half[2])
        return None

    def _anchored(self, placed: list[Pose], size: Array) -> Array:
        low, high = (outlines := outlines_of(placed, self._proxies.halves)).swapaxes(0, 1)
        near = ((low[:, None] < high + _TOGETHER) & (low < high[:, None] + _TOGETHER)).all(axis=-1)
        groups = sparse.csgraph.connected_components(near)[1]
        rows = [
            (*pose[:2], (groups == group).argmax(), *pose[2:], *anchor_of(outlines[groups == group], size))
            for pose, group in zip(placed, groups, strict=True)
        ]
        return np.array(rows, ROOM_PIECE)


def _hung(pose: Pose, height: float, reach: Array, size: Array) -> Pose | None:
    """Against the wall behind it, if that is near."""
    back, place = turn_about_z(pose.yaw)[:2, 1], np.array([pose.x, pose.y])
    axis = np.abs(back).argmax()
    wanted = size[axis] - reach[axis] if back[axis] > 0 else reach[axis]
    near, place[axis] = abs(wanted - place[axis]) < _AT_WALL, wanted
    return pose._replace(x=place[0], y=place[1], z=max(height, pose.z)) if near else None
