"""How likely each piece of a finished room is to be real, and the room's confidence that follows from that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.matching.believed import believed_detections
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ARE_KIN, SURFACE_OF, Surface
from dollhouse.scene.detection import CLASS_OF, CLASSES, areas, boxes_around, overlaps
from dollhouse.scene.furnished import Placement
from dollhouse.scene.odds import logit

_CLAIMED = 0.25  # overlap from which a piece stands for a detection
_SCORE_RANGE = (0.02, 0.98)
_LEAST_SCORE = 0.22  # of a piece that is published
_TYPICAL_AREA = 0.03  # share of the picture
_LITTLE = 0.05  # root of a share of the picture: keeps the confidence meaningful in a room without furniture
_MISSED = 0.5  # score from which a detection without a piece counts against the room
_FITTED = ("counter", "cabinet")  # found by their pixels, so they lose little for lack of a detection
_HAS_PIECES = np.isin(CLASSES, list(CLASS_OF.values()))


class Witnessed(NamedTuple):
    """What a photo says of each piece of a scene."""

    boxes: Array
    """(N, 4) round what shows of it; zeros if nothing does."""
    features: list[dict[str, float]]
    missed: float
    """The summed weight of what the photo shows and no piece explains."""


def witnessed(buffers: Buffers, cues: Cues) -> Witnessed:
    """For a scene drawn on a grid twice as fine as the cues'."""
    objects, pieces, found = buffers.scene.objects, buffers.pieces, believed_detections(cues)
    boxes = boxes_around(pieces, len(objects))
    kinds = np.array([CLASS_OF.get(item.category, "") for item in objects], str)
    overlap = overlaps(boxes, found["box"]) * (kinds[:, None] == np.array(CLASSES)[found["kind"]])
    claims = _claims(overlap, found["score"])

    coarse, surfaces = pieces[::2, ::2], buffers.surfaces[::2, ::2]
    drawn = coarse >= 0
    cells = np.bincount(coarse[drawn], minlength=len(objects)).clip(1)
    same_class = np.einsum("ijk,kij->ij", ARE_KIN[surfaces], cues.classes)
    depth_miss = np.log(buffers.depth[::2, ::2] / cues.depth)
    depth_miss = np.abs(depth_miss - np.median(depth_miss))
    agreement, miss = (
        np.bincount(coarse[drawn], cell[drawn], len(objects)) / cells for cell in (same_class, depth_miss)
    )

    features = []
    for number, claim in enumerate(claims):
        if not (area := float(areas(boxes[number]))):
            features.append({"hidden": 1.0})
            continue
        own = {
            "log_area": np.log(area / _TYPICAL_AREA),
            "class_agreement": agreement[number],
            "depth_miss": miss[number],
        }
        if claim < 0:
            features.append(own | {"fitted": 1.0} if objects[number].category in _FITTED else {"undetected": 1.0})
            continue
        detected = {"detection": logit(found["score"][claim].clip(*_SCORE_RANGE)), "overlap": overlap[number, claim]}
        features.append(own | detected | {"detected": 1.0, f"is_{kinds[number]}": 1.0})

    unclaimed = np.delete(found, claims[claims >= 0])
    unclaimed = unclaimed[_HAS_PIECES[unclaimed["kind"]] & (unclaimed["score"] > _MISSED)]
    bare_furniture = ((surfaces < Surface.CLUTTER) * cues.furniture).mean()
    return Witnessed(boxes, features, float(unclaimed["score"] @ _weights(unclaimed["box"]) + 2 * bare_furniture))


def unlikely(objects: Sequence[Placement], seen: Witnessed, scores: Array) -> Array:
    """The mask of the pieces that show and are most likely wrong, but for those on which a better one stands.

    Storage stays: its units run into each other, so one with the wrong ends still stands where storage does.
    """
    is_storage = ARE_KIN[Surface.CABINET, [SURFACE_OF[item.category] for item in objects]] > 0
    weeds = (scores < _LEAST_SCORE) & (areas(seen.boxes) > 0) & ~is_storage
    kept = [item for item, gone in zip(objects, weeds, strict=True) if not gone]
    return weeds & np.array([not any(other.stands_on(item) for other in kept) for item in objects], bool)


def room_confidence(seen: Witnessed, scores: Array) -> float:
    """The expected share that is right of all that shows or is missed, each piece weighed by its apparent size."""
    weights = _weights(seen.boxes)
    return float((scores @ weights + _LITTLE) / (weights.sum() + seen.missed + _LITTLE))


def _weights(boxes: Array) -> Array:
    return np.sqrt(areas(boxes))


def _claims(overlap: Array, scores: Array) -> Array:
    """Each piece's detection, or -1. The best pairs are made first, and no detection is claimed twice."""
    claims, merit = np.full(len(overlap), -1), (overlap > _CLAIMED) * overlap * np.sqrt(scores)
    while merit.any():
        piece, detection = np.unravel_index(merit.argmax(), merit.shape)
        claims[piece], merit[piece], merit[:, detection] = detection, 0, 0
    return claims
