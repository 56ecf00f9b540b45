"""Whether two photos show one room, and how they lie to each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.merging.adjusting import Ties, adjusted
from dollhouse.merging.merger import Merger
from dollhouse.merging.poses import Pose
from dollhouse.merging.proposing import by_features, by_landmarks
from dollhouse.merging.ties import feature_ties, room_ties
from dollhouse.merging.verifying import appearance, geometry
from dollhouse.merging.views import View, color_gap
from dollhouse.scene.arrays import Array
from dollhouse.scene.odds import softmax

_BY_LANDMARKS = 4
_PER_COLOR_GAP, _LEAST_LIKENESS = 0.3, 0.2  # against the cosine between two embeddings
_CONCLUSIVE = 16  # features that agree: no other pose is then tried
_SAME_PLACE = 0.6  # metres between the places that two poses give the second camera
_NO_CHANCE = 6  # fewer may agree by accident
_NARROWING = (0.02, 0.008)  # slacks, as `adjusted` takes them
_SETTLED = 0.25  # metres: a pose that moves less keeps its ties


class Proposal(NamedTuple):
    """The second view's pose in the first's frame, what ties them under it, and what speaks for it."""

    pose: Pose
    ties: Ties
    features: dict[str, float]


class Link(NamedTuple):
    """The best proposal, and the chance that it is right."""

    pose: Pose
    ties: Ties
    chance: float


def looks_alike(views: Sequence[View]) -> Array:
    """(N, N) for each pair: the higher, the likelier it is of one room. Below 0 it seldom is."""
    embeddings = np.array([view.embedding for view in views])
    colors = np.array([view.shell_colors[:2] for view in views])
    gaps = np.nan_to_num(color_gap(colors[:, None], colors), nan=0.4).mean(axis=2)
    return embeddings @ embeddings.T - _PER_COLOR_GAP * gaps - _LEAST_LIKENESS


def link(first: View, second: View, merger: Merger) -> Link | None:
    """A rival pose takes from the chance, as in a room that looks alike from both ends."""
    if not (found := proposals(first, second)):
        return None
    logits = [merger.logit(each.features) for each in found]
    best = found[int(np.argmax(logits))]
    rivals = [logit for logit, each in zip(logits, found, strict=True) if not _are_alike(each.pose, best.pose, second)]
    return Link(best.pose, best.ties, float(softmax([max(logits), *rivals, 0])[0]))


def proposals(first: View, second: View) -> list[Proposal]:
    matches, looks = first.keypoints.matches(second.keypoints), appearance(first, second)

    def verified(pose: Pose, ties: Ties, agreeing: int) -> Proposal:
        counts = {"features": np.log1p(agreeing), "of_matches": agreeing / (len(matches[0]) + 5)}
        return Proposal(pose, ties, looks | counts | geometry(first, second, pose))

    found = [verified(*_by_features(first, second, matches, pose)) for pose in by_features(first, second, matches)]
    if found and found[0].features["features"] > np.log(_CONCLUSIVE):
        return found
    poses = by_landmarks(first, second, _BY_LANDMARKS)
    others = [pose for pose in poses if not any(_are_alike(pose, it.pose, second) for it in found)]
    return found + [verified(*_by_rooms(first, second, matches, pose)) for pose in others]


def further_ties(first: View, second: View, pose: Pose) -> Ties | None:
    """For two views that are in one room already, by way of others: what ties them, if their features agree."""
    matches = first.keypoints.matches(second.keypoints)
    for own in by_features(first, second, matches):
        if _are_alike(own, pose, second, 2 * _SAME_PLACE):
            _, ties, agreeing = _by_features(first, second, matches, own)
            return ties if agreeing >= _NO_CHANCE else None
    return None


def _by_features(first: View, second: View, matches: tuple[Array, Array], pose: Pose) -> tuple[Pose, Ties, int]:
    """A better pose, its ties, and the number of matched features that agree with it."""
    poses, rough = [Pose.unmoved(), pose], pose
    for slack in _NARROWING:
        features = feature_ties(first, second, matches, pose, slack)
        if features.size < _NO_CHANCE:
            return _by_rooms(first, second, matches, rough)
        ties = Ties.joined([features, room_ties(first, second, pose)])
        poses = adjusted([first, second], poses, {(0, 1): ties}, (slack, slack / 2))
        pose = poses[0].inverse.after(poses[1])
    return pose, ties, feature_ties(first, second, matches, pose, 0).size


def _by_rooms(first: View, second: View, matches: tuple[Array, Array], pose: Pose) -> tuple[Pose, Ties, int]:
    """The same without the features' pull, for a pose that too few of them agree with."""
    for _ in range(2):
        ties = room_ties(first, second, pose)
        here, there = adjusted([first, second], [Pose.unmoved(), pose], {(0, 1): ties}, (0,))
        before, pose = pose, here.inverse.after(there)
        if _are_alike(before, pose, second, _SETTLED):
            break
    return pose, ties, feature_ties(first, second, matches, pose, _NARROWING[-1]).size


def _are_alike(one: Pose, other: Pose, view: View, metres: float = _SAME_PLACE) -> bool:
    apart = np.linalg.norm(one(view.eye) - other(view.eye))
    return bool((one.quarters - other.quarters) % 4 == 0 and apart < metres)
