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
_ROUNDS = ((0.02, (0.015, 0.01)), (0.01, (0.006, 0.003)))
_EXACT, _FEW = 0.003, 5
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
    """(N, N) for each pair: the higher, the likelier it is of one room. Below 0 it is not worth aligning."""
    embeddings, colors = np.array([view.embedding for view in views]), np.array([view.shell_colors for view in views])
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

    def verified(pose: Pose) -> Proposal:
        pose, ties, agreeing = _refined(first, second, matches, pose)
        counts = {"features": np.log1p(agreeing), "of_matches": agreeing / (len(matches[0]) + 5)}
        return Proposal(pose, ties, looks | counts | geometry(first, second, pose))

    found = list(map(verified, by_features(first, second, matches)))
    if found and found[0].features["features"] > np.log(_CONCLUSIVE):
        return found
    poses = by_landmarks(first, second, _BY_LANDMARKS)
    return found + [verified(pose) for pose in poses if not any(_are_alike(pose, it.pose, second) for it in found)]


def further_ties(first: View, second: View, pose: Pose) -> Ties | None:
    """For two views that are in one room already, by way of others: what ties them, if their features agree."""
    matches = first.keypoints.matches(second.keypoints)
    for own in by_features(first, second, matches):
        if _are_alike(own, pose, second, 2 * _SAME_PLACE):
            _, ties, agreeing = _refined(first, second, matches, own)
            return ties if agreeing > _CONCLUSIVE / 2 else None
    return None


def _refined(first: View, second: View, matches: tuple[Array, Array], pose: Pose) -> tuple[Pose, Ties, int]:
    """A better pose, its ties, and the number of matched features that agree with it."""
    poses = [Pose.unmoved(), pose]
    for gate, slacks in _ROUNDS:
        features = feature_ties(first, second, matches, pose, gate)
        ties = Ties.joined([features, room_ties(first, second, pose)])
        poses = adjusted([first, second], poses, {(0, 1): ties}, slacks)
        before, pose = pose, poses[0].inverse.after(poses[1])
        if len(features.points[0]) < _FEW and _are_alike(before, pose, second, _SETTLED):
            break
    return pose, ties, len(feature_ties(first, second, matches, pose, _EXACT).points[0])


def _are_alike(one: Pose, other: Pose, view: View, metres: float = _SAME_PLACE) -> bool:
    apart = np.linalg.norm(one(view.eye) - other(view.eye))
    return bool((one.quarters - other.quarters) % 4 == 0 and apart < metres)
