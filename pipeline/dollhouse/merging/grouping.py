"""Sorting a group's photos into rooms. When in doubt, they stay apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dollhouse.merging.adjusting import Ties
from dollhouse.merging.linking import Link, further_ties, link, looks_alike
from dollhouse.merging.merger import Merger
from dollhouse.merging.poses import Pose
from dollhouse.merging.views import View

# Of each photo's likest others, so many are tried, and so many more if they have many features in common. The work thus
# grows no faster than the group.
_NEIGHBOURS, _FURTHER = 3, 4
_MANY_MATCHES = 50  # 3% of the pairs from different rooms have as many

# The chances of a right pose from which a link is made, by how many of its ends are rooms of several photos already.
# A wrong pose is mostly a wrong one in the right room, so they are stricter than they look.
_LIKELY = (0.25, 0.35, 0.85)
_CERTAIN = 0.97  # from which it is made before the others are heard


@dataclass
class Cluster:
    """Views of one room, by their numbers in the group."""

    poses: dict[int, Pose]
    """In the frame of any one of them."""
    ties: dict[tuple[int, int], Ties] = field(default_factory=dict)


def clusters(views: Sequence[View], merger: Merger) -> list[Cluster]:
    """The surest links are made first. Each view is in one cluster, and these are in the order of their first views."""
    cluster_of = [Cluster({number: Pose.unmoved()}) for number in range(len(views))]
    waiting = []
    for a, b in _worth_trying(views):
        if (cluster := cluster_of[a]) is cluster_of[b]:
            if ties := further_ties(views[a], views[b], cluster.poses[a].inverse.after(cluster.poses[b])):
                cluster.ties[a, b] = ties
        elif (found := link(views[a], views[b], merger)) and found.chance >= _CERTAIN:
            _join(cluster_of, a, b, found)
        elif found:
            waiting.append((a, b, found))
    for a, b, found in sorted(waiting, key=lambda each: -each[2].chance):
        rooms = sum(len(cluster_of[end].poses) > 1 for end in (a, b))
        if cluster_of[a] is not cluster_of[b] and found.chance >= _LIKELY[rooms]:
            _join(cluster_of, a, b, found)
    return list({id(cluster): cluster for cluster in cluster_of}.values())


def _worth_trying(views: Sequence[View]) -> list[tuple[int, int]]:
    """Pairs, the most alike first."""
    likeness = looks_alike(views)
    np.fill_diagonal(likeness, -np.inf)
    order = np.argsort(-likeness, axis=1, kind="stable")[:, :-1]

    def nearest(count: int) -> set[tuple[int, int]]:
        return {(min(a, b), max(a, b)) for a, others in enumerate(order[:, :count].tolist()) for b in others}

    pairs = {pair for pair in nearest(_NEIGHBOURS) if likeness[pair] > 0}
    for a, b in nearest(_NEIGHBOURS + _FURTHER) - pairs:
        if len(views[a].keypoints.matches(views[b].keypoints)[0]) >= _MANY_MATCHES:
            pairs.add((a, b))
    return sorted(pairs, key=lambda pair: (-likeness[pair], pair))


def _join(cluster_of: list[Cluster], a: int, b: int, found: Link) -> None:
    ours, theirs = cluster_of[a], cluster_of[b]
    into_ours = ours.poses[a].after(found.pose).after(theirs.poses[b].inverse)
    ours.ties |= theirs.ties | {(a, b): found.ties}
    for number, pose in theirs.poses.items():
        ours.poses[number], cluster_of[number] = into_ours.after(pose), ours
