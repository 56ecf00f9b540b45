"""One opinion from several looks at a photo: by two networks, at two sizes, and in a mirror."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.cues import architecture as net
from dollhouse.cues.detections import as_records, decode
from dollhouse.scene.arrays import Array
from dollhouse.scene.detection import CLASSES, overlaps, unsuppressed

_SAME_PIECE = 0.6  # overlap of two looks' boxes


class Look(NamedTuple):
    """One pass of a network over a photo."""

    larger_network: bool
    more_patches: bool
    mirrored: bool
    weight: float
    """They sum to one."""


LOOKS = (
    Look(larger_network=False, more_patches=False, mirrored=False, weight=0.3),
    Look(larger_network=True, more_patches=True, mirrored=False, weight=0.4),
    Look(larger_network=True, more_patches=False, mirrored=True, weight=0.3),
)
"""More patches find more small things, but judge depth worse. The first look gives the gate its embedding."""
_WEIGHTS = np.array([look.weight for look in LOOKS])


def unmirrored(look: net.Outputs) -> net.Outputs:
    """From the outputs for a mirror image, those for the picture."""
    maps, summary, dense = look.maps[..., ::-1].copy(), look.summary.copy(), look.detections[..., ::-1].copy()
    maps[net.NORMAL.start] *= -1
    summary[[net.UP.start, net.OFF_CENTRE.start]] *= -1
    dense[net.FACING.start] *= -1
    left, right = net.LOG_REACHES.start, net.LOG_REACHES.start + 2
    dense[[left, right]] = dense[[right, left]]
    return look._replace(maps=maps, summary=summary, detections=dense)


def pooled_maps(looks: Sequence[net.Outputs]) -> net.Outputs:
    """The first of the outputs for `LOOKS`, with the mean maps and summary of all."""
    maps, summaries = [look.maps for look in looks], [look.summary for look in looks]
    return looks[0]._replace(maps=np.average(maps, 0, _WEIGHTS), summary=np.average(summaries, 0, _WEIGHTS))


def pooled_detections(looks: Sequence[net.Outputs]) -> Array:
    """DETECTION records, the best first. A piece has its mean score, so one that few looks find is doubtful.

    Looks are compared by their boxes and not cell by cell, since each peaks at another cell of a piece.
    """
    own = [as_records(decode(look.detections)) for look in looks]
    found, look_of = np.concatenate(own), np.repeat(range(len(own)), list(map(len, own)))
    votes = found["score"] * _WEIGHTS[look_of]
    order = np.argsort(-votes, kind="stable")
    found, look_of, votes = found[order], look_of[order], votes[order]
    same = (overlaps(found["box"], found["box"]) > _SAME_PIECE) & (look_of[:, None] != look_of)
    same |= np.eye(len(found), dtype=bool)
    leaders = unsuppressed(same)
    pieces = found[leaders]
    if not len(pieces):
        return pieces
    shares = (same[leaders].argmax(axis=0) == np.arange(len(leaders))[:, None]) * votes
    by_class = shares @ np.eye(len(CLASSES))[found["kind"]]
    pieces["kind"], pieces["score"] = by_class.argmax(axis=1), by_class.max(axis=1).clip(max=1)
    pieces["rivals"] = shares @ (1 + found["rivals"] / found["score"]) - pieces["score"]
    for name in ("box", "facing"):
        pieces[name] = shares @ found[name] / shares.sum(axis=1, keepdims=True)
    return pieces[np.argsort(-pieces["score"], kind="stable")]
