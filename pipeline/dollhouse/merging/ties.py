"""What two views share: image features, pieces, openings and walls."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dollhouse.merging.adjusting import Ties
from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.views import View, color_gap
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, SURFACE_OF, Surface
from dollhouse.scene.detection import CLASS_OF

# Standard deviations. Those of a point that a camera sees are shares of its distance.
_ACROSS_A_RAY, _ALONG_A_RAY = 0.005, 0.1
_PIECE, _PER_HIDDEN_METRE, _WALL, _CEILING = 0.12, 0.25, 0.025, 0.05  # metres, but for a wall
_FREE = 30.0  # metres along a wall
_INDEPENDENT = 40  # more features than this share their errors of depth
_CONSISTENT = 9.0  # squared standard deviations
_SAME_WALL = 0.6  # metres
_ELBOW_ROOM, _ELBOW_ROOM_SPREAD = 0.35, 0.2  # metres between a camera and the wall behind it
_BACKED_UP = (-0.7, 0.9)  # metres before a wall between which it is taken for that one
_BACKING = 0.3  # cosine between that wall's normal and the line of sight
_KIN = 0.4  # the likeness of pieces of kindred classes


class Landmarks(NamedTuple):
    """A view's pieces and openings that show."""

    numbers: Array
    """Of the pieces among the scene's objects; -1 for an opening."""
    kinds: Array
    surfaces: Array
    centers: Array
    reaches: Array
    yaws: Array
    spreads: Array
    """Metres by which a centre may be off."""
    worths: Array
    """About 1 for a bed that surely is one."""
    colors: Array


class _Face(NamedTuple):
    """A wall or ceiling that shows: the middle of what does, its normal, and its distance from the camera."""

    middle: Array
    normal: Array
    distance: float


@lru_cache(maxsize=32)
def landmarks(view: View) -> Landmarks:
    rows, layout = list[tuple[object, ...]](), view.scene.layout
    for number, item in enumerate(view.scene.objects):
        if item.visible:
            kind, longest = CLASS_OF.get(item.category, item.category), max(item.size[:2])
            spread = _PIECE + _PER_HIDDEN_METRE * longest * (1 - item.visible + (item.category == "rug"))
            worth = (item.score or 0.5) * min(0.2 + longest / 2.5, 1)
            facts = item.center, item.reach, item.yaw, spread, worth, view.piece_colors[number]
            rows.append((number, kind, SURFACE_OF[item.category], *facts))
    for opening in layout.openings:
        ends = np.array([(*opening.start, opening.bottom), (*opening.end, opening.top)])
        shape = ends.mean(axis=0), np.ptp(ends, axis=0) / 2, layout.wall_of(opening).yaw
        rows.append((-1, opening.kind, Surface.WALL, *shape, 2 * _PIECE, opening.score / 2, np.full(3, np.nan)))
    columns = [np.array(column) for column in zip(*rows, strict=True)] or [np.empty(0, int)] * len(Landmarks._fields)
    found = Landmarks(*columns)
    return found._replace(**{name: getattr(found, name).reshape(-1, 3) for name in ("centers", "reaches", "colors")})


def likeness(first: Landmarks, second: Landmarks) -> Array:
    """(N, M) from 0 to 1, by all but their places."""
    kindred = ARE_KIN[first.surfaces[:, None], second.surfaces] * (second.surfaces >= Surface.BED)
    same_kind = np.maximum(first.kinds[:, None] == second.kinds, _KIN * kindred)
    return same_kind * (1 - 0.6 * np.nan_to_num(color_gap(first.colors[:, None], second.colors), nan=0.3))


def agreement(first: Landmarks, second: Landmarks, centers: Array, quarters: Array) -> Array:
    """(H, N, M) from 0 to 1, for H poses that take the second's centres to (H, M, 3) by (H,) quarter turns."""
    reaches = np.where((quarters % 2)[:, None, None], second.reaches[:, [1, 0, 2]], second.reaches)
    apart = np.square(first.centers[:, None] - centers[:, None]).sum(axis=3)
    apart += np.square(first.reaches[:, None] - reaches[:, None]).sum(axis=3) / 2
    near = 1 / (1 + apart / (4 * (first.spreads[:, None] ** 2 + second.spreads**2))) ** 2
    facing = np.cos(first.yaws[:, None] - second.yaws - QUARTER * quarters[:, None, None])
    return likeness(first, second) * near * (0.85 + 0.15 * facing)


def paired(first: Landmarks, second: Landmarks, pose: Pose, least: float = 0.15) -> tuple[Array, Array, Array]:
    """The numbers of the landmarks that agree best with each other, and how well."""
    (table,) = agreement(first, second, pose(second.centers)[None], np.array([pose.quarters]))
    best = (table >= table.max(axis=0, initial=least)) & (table >= table.max(axis=1, initial=least)[:, None])
    return *np.nonzero(best), table[best]


def room_ties(first: View, second: View, pose: Pose) -> Ties:
    """The pieces, openings, walls and ceilings that a pose brings near each other."""
    ours, theirs = landmarks(first), landmarks(second)
    i, j, _ = paired(ours, theirs, pose)
    spreads = np.array([ours.spreads[i], theirs.spreads[j]])
    parts = [Ties(np.array([ours.centers[i], theirs.centers[j]]), spreads[..., None, None] ** 2 * np.eye(3))]
    for own, normal, distance in _seen_faces(first):
        for other, other_normal, other_distance in _seen_faces(second):
            if normal @ pose.turn @ other_normal > 0.9 and abs((own - pose(other)) @ normal) < _SAME_WALL:
                across = (_CEILING, _CEILING) if normal[2] else (_WALL * distance, _WALL * other_distance)
                parts.append(_on_one_plane(own, other, normal, across))
    parts += _photographer_ties(first, second, pose)
    parts += [ties.swapped() for ties in _photographer_ties(second, first, pose.inverse)]
    return Ties.joined(parts)


def _photographer_ties(view: View, other: View, pose: Pose) -> Iterator[Ties]:
    """Where the other's camera is near a wall that this view shows, its photographer has backed up against that."""
    for (middle, normal, distance), gap in walls_behind(view, other, pose):
        if _BACKED_UP[0] < gap < _BACKED_UP[1]:
            spreads = _WALL * distance, _ELBOW_ROOM_SPREAD
            yield _on_one_plane(middle + _ELBOW_ROOM * normal, other.eye, normal, spreads)


def walls_behind(view: View, other: View, pose: Pose) -> list[tuple[_Face, float]]:
    """This view's walls that the other's camera looks away from, each with the metres back to it."""
    eye, ahead = pose(other.eye), pose.turn @ other.camera.rotation[2]
    walls = (face for face in _seen_faces(view) if not face.normal[2] and ahead @ face.normal > _BACKING)
    return [(wall, float((eye - wall.middle) @ wall.normal)) for wall in walls]


def _on_one_plane(own: Array, other: Array, normal: Array, spreads: tuple[float, float]) -> Ties:
    """Only the first end may slide along it, since two views' normals never quite agree."""
    sliding = _FREE**2 * (np.eye(3) - np.outer(normal, normal))
    covariances = np.square(spreads)[:, None, None] * np.eye(3) + [sliding, 0 * sliding]
    return Ties(np.array([[own], [other]]), covariances[:, None])


@lru_cache(maxsize=32)
def _seen_faces(view: View) -> list[_Face]:
    layout, faces = view.scene.layout, []
    for face, middle in view.face_middles.items():
        if face != layout.floor_face and layout.face_names[face] in view.scene.seen:
            normal = layout.face_normals[face]
            faces.append(_Face(middle, normal, abs(float((middle - view.eye) @ normal))))
    return faces


def feature_ties(first: View, second: View, matches: tuple[Array, Array], pose: Pose, slack: float) -> Ties:
    """Those of the matched features that agree with a pose, give or take that share of their distance."""
    points = np.array([first.keypoint_points[matches[0]], second.keypoint_points[matches[1]]])
    ours, theirs = points[0], pose(points[1])
    covariances = _ray_covariances(np.array([ours - first.eye, theirs - pose(second.eye)]), slack).sum(axis=0)
    misses = np.vecdot(ours - theirs, np.linalg.solve(covariances, (ours - theirs)[..., None])[..., 0])
    kept = points[:, misses < _CONSISTENT]
    rays = kept - np.array([[first.eye], [second.eye]])
    return Ties(kept, _ray_covariances(rays, 0, max(kept.shape[1] / _INDEPENDENT, 1)))


def _ray_covariances(rays: Array, slack: float, sharing: float = 1.0) -> Array:
    """For (..., 3) rays to features, of which so many share each error of depth."""
    across = (_ACROSS_A_RAY**2 + slack**2) * np.square(rays).sum(axis=-1)[..., None, None] * np.eye(3)
    return across + sharing * _ALONG_A_RAY**2 * rays[..., None] * rays[..., None, :]
