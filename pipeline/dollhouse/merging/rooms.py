"""From a group's photos to its rooms."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dollhouse.appearance.colors import colored
from dollhouse.matching.finishing import seen_faces
from dollhouse.matching.ranker import Ranker
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.merging.adjusting import adjusted
from dollhouse.merging.grouping import Cluster, clusters
from dollhouse.merging.layouts import joint_layouts
from dollhouse.merging.merger import Merger
from dollhouse.merging.openings import joint_openings
from dollhouse.merging.pieces import joint_pieces
from dollhouse.merging.poses import Pose
from dollhouse.merging.standing import Floor
from dollhouse.merging.views import View
from dollhouse.merging.witnesses import Witness
from dollhouse.render.cpu import draw
from dollhouse.render.evidence import weigh
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.observation import Observation
from dollhouse.scene.stated import StatedSizes

METHOD_VERSION = 4
"""It must be raised with any change that gives a group other rooms."""
MOST_PHOTOS = 250
"""In one group."""

_MOST_FITTED = 8  # views that shape a room; further ones only get their cameras
_ANOTHER_VIEW = 0.25  # the least novelty of such a view: in metres, or in radians of its heading
_COMMON_ERROR = 0.85  # share of the scale's variance that views of one room have in common
_SLACKS = (0.01, 0.005, 0.002, 0, 0)
_FREE_SPACE = 5.0  # factor on the weight of depth: one view's pieces must not stand in another's way
_PER_CORNER = 0.0003  # what one costs in each view's score
_HEADROOM = 0.1  # metres


@dataclass(frozen=True)
class Room:
    """One physical room."""

    photos: tuple[int, ...]
    """Their places in the group, in the order of the scene's observations."""
    scene: Scene


def rooms_of(views: Sequence[View], merger: Merger, ranker: Ranker) -> list[Room]:
    """Each view is in exactly one. They are in the order of their first photos."""
    rooms = []
    for cluster in clusters(views, merger):
        members = tuple(sorted(cluster.poses))
        scene = len(members) > 1 and _joint_scene([views[i] for i in members], _joint_poses(views, cluster), ranker)
        rooms += [Room(members, scene)] if scene else [Room((i,), views[i].scene) for i in members]
    return sorted(rooms, key=lambda room: room.photos)


def joint_verdict(room_types: Sequence[str], confidences: Sequence[float]) -> tuple[str, float]:
    """A room's type and confidence, from those of its photos. Of types named equally often, the surer photo's wins."""
    surest_first = [room_types[number] for number in np.argsort(confidences, kind="stable")[::-1]]
    return statistics.mode(surest_first), float(np.mean(confidences))


def _joint_poses(views: Sequence[View], cluster: Cluster) -> list[Pose]:
    """Along the first view's axes. Where the user has fixed some views' scale, it is theirs."""
    members = sorted(cluster.poses)
    own, into_first = [views[i] for i in members], cluster.poses[members[0]].inverse
    ties = {(members.index(a), members.index(b)): shared for (a, b), shared in cluster.ties.items()}
    poses = adjusted(own, [into_first.after(cluster.poses[i]) for i in members], ties, _SLACKS)
    fixed = [np.log(pose.scale) for view, pose in zip(own, poses, strict=True) if view.scene.scale_is_stated]
    rescaling = Pose.upright(0.0, float(np.exp(-np.mean(fixed or [0]))), np.zeros(3))
    return [_at_stated_height(view, rescaling.after(pose)) for view, pose in zip(own, poses, strict=True)]


def _at_stated_height(view: View, pose: Pose) -> Pose:
    x, y, z = pose(view.eye)
    return Pose.taking(view.eye, np.array([x, y, view.scene.stated.camera_height or z]), pose.matrix)


def _joint_scene(views: list[View], poses: list[Pose], ranker: Ranker) -> Scene | None:
    """None if the views make no one room after all."""
    cameras = [pose.camera(view.scene.camera) for view, pose in zip(views, poses, strict=True)]
    chosen = _most_different(cameras)
    eyes = np.array([camera.position for camera in cameras])
    stated = next((view.scene.stated.ceiling_height for view in views if view.scene.stated.ceiling_height), None)
    height = stated or max(_ceiling(views, poses), eyes[:, 2].max() + _HEADROOM)
    if not (layouts := joint_layouts([views[i] for i in chosen], [poses[i] for i in chosen], eyes, height)):
        return None
    weights = ranker.coarse | {"depth": _FREE_SPACE * ranker.coarse.get("depth", 0)}
    witnesses = [Witness(views[i], poses[i], cameras[i], weigh(views[i].cues, TABLE_FEATURES, weights)) for i in chosen]
    bare = max(layouts, key=lambda it: sum(each.canvas(it).score - _PER_CORNER * len(it.outline) for each in witnesses))
    scene = Scene(bare, joint_pieces(witnesses, Floor(bare, eyes)), stated=StatedSizes(ceiling_height=stated))
    observations = [Observation(camera) for camera in cameras]
    for number, witness in zip(chosen, witnesses, strict=True):
        observations[number] = Observation(witness.resected(scene), _seen(witness.view, witness.pose, bare))
    layout = replace(bare, openings=joint_openings([views[i] for i in chosen], [poses[i] for i in chosen], bare))
    scene = replace(scene, layout=layout, scale_interval=_interval([views[i] for i in chosen]))
    cues = (view.scene.observations[0].cues for view in views)
    scene = replace(scene, observations=tuple(replace(it, cues=next(cues)) for it in observations))
    scene = colored(scene, [view.cues if number in chosen else None for number, view in enumerate(views)])
    return scene.moved(-np.array(layout.min))


def _most_different(cameras: list[Camera]) -> list[int]:
    """The first, and then each time the one that is least like those before it."""
    places: Array = np.array([np.r_[camera.position, camera.rotation[2]] for camera in cameras])
    chosen, novelty = [0], np.linalg.norm(places - places[0], axis=1)
    while len(chosen) < _MOST_FITTED and novelty.max() > _ANOTHER_VIEW:
        chosen.append(int(novelty.argmax()))
        novelty = np.minimum(novelty, np.linalg.norm(places - places[chosen[-1]], axis=1))
    return chosen


def _ceiling(views: list[View], poses: list[Pose]) -> float:
    heights = np.array([pose.scale * view.scene.layout.height for view, pose in zip(views, poses, strict=True)])
    seen = np.array(["ceiling" in view.scene.seen for view in views])
    return float(heights[seen].mean() if seen.any() else heights.max())


def _seen(view: View, pose: Pose, layout: Layout) -> tuple[str, ...]:
    return seen_faces(draw(Scene.seen_by(pose.camera(view.camera), layout), *FINE_GRID), view.cues)


def _interval(views: list[View]) -> tuple[float, float]:
    """Only the part of the error that is each view's own averages out."""
    precisions = np.array([view.scale_doubt**-2 for view in views])
    half_width = np.sqrt(_COMMON_ERROR / precisions.max() + (1 - _COMMON_ERROR) / precisions.sum())
    return round(float(np.exp(-half_width)), 3), round(float(np.exp(half_width)), 3)
