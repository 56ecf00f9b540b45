"""The detections that stand for real pieces of this room."""

from functools import lru_cache

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.scene.detection import ACCESSORIES, CLASS_OF, CLASSES, areas, overlaps, shared_areas

_BATHROOM = ("toilet", "bathtub", "shower", "vanity")
_LOUNGE = ("bed", "sofa", "desk", "nightstand", "dresser", "wardrobe", "tv_stand", "fireplace", "crib")
_KITCHEN = ("stove", "dishwasher", "refrigerator", "microwave")
_OUT_OF_PLACE = {
    "bedroom": (*_BATHROOM, *_KITCHEN),
    "living_room": _BATHROOM,
    "dining_room": (*_BATHROOM, "bed", "nightstand"),
    "office": _BATHROOM,
    "kitchen": (*_BATHROOM, "bed", "nightstand", "dresser", "wardrobe"),
    "bathroom": (*_LOUNGE, *_KITCHEN, "chair", "table", "tv"),
}
_UNLIKELY = 0.45  # factor on the score of a piece that is out of place: only a very sure one survives it
_SUITS = np.array([np.where(np.isin(CLASSES, _OUT_OF_PLACE.get(room, ())), _UNLIKELY, 1) for room in ROOM_TYPES])

_CONTAINS = np.zeros((len(CLASSES),) * 2, bool)
"""By the outer and the inner class: whether a box inside another is no piece of its own."""
_CONTAINS[CLASSES.index("mirror")] = _CONTAINS[CLASSES.index("picture")] = True  # an image
_CONTAINS[CLASSES.index("vanity"), CLASSES.index("sink")] = True  # a part
for _whole in ("toilet", "bathtub", "shower", "stove", "refrigerator", "bed", "lamp", "tv"):
    _CONTAINS[CLASSES.index(_whole), CLASSES.index(_whole)] = True
_INSIDE = 0.9  # share of the inner box
_SURE = 0.35  # score of the outer one

_RIVALS = 0.2  # share of the other classes' scores that counts for the best one

_TRUST = np.where(np.equal(CLASSES, "rug"), 0.75, 1)  # a fitted carpet round a bed often passes for a rug

_IN_ROWS = np.isin(CLASSES, ("chair", "plant", "picture"))  # one of these often stands within another's box
_IS_FURNITURE = np.isin(CLASSES, [kind for kind in CLASS_OF.values() if kind not in ACCESSORIES])
_MOSTLY_INSIDE, _SAME_PIECE = 0.8, 0.55  # share of the smaller box; overlap
_SECOND_SIGHT = 0.5  # factor on the score of what may be a part, or another name, of a surer piece


@lru_cache(maxsize=1)
def believed_detections(cues: Cues) -> Array:
    """DETECTION records without what mirrors show, doubted where the room or a surer one speaks against them."""
    found = cues.detections.copy()
    found["score"] += np.minimum(_RIVALS * found["rivals"], found["score"] / 2)
    found["score"] *= (cues.room_type_odds @ _SUITS * _TRUST)[found["kind"]]
    found = found[~_contained(found)]
    found["score"] *= np.where(_seen_before(found), _SECOND_SIGHT, 1)
    return found


def _contained(found: Array) -> Array:
    kinds, boxes = found["kind"], found["box"]
    inside = (shared_areas(boxes, boxes) > _INSIDE * areas(boxes)) & (areas(boxes)[:, None] > areas(boxes))
    hidden = inside & _CONTAINS[kinds[:, None], kinds] & (found["score"] > _SURE)[:, None]
    surer_part = (kinds[:, None] == kinds) & (found["score"][:, None] < found["score"])
    return (hidden & ~surer_part).any(axis=0)


def _seen_before(found: Array) -> Array:
    kinds, boxes = found["kind"], found["box"]
    nested = shared_areas(boxes, boxes) > _MOSTLY_INSIDE * np.minimum(areas(boxes)[:, None], areas(boxes))
    parts = nested & (kinds[:, None] == kinds) & ~_IN_ROWS[kinds]
    renamed = (overlaps(boxes, boxes) > _SAME_PIECE) & _IS_FURNITURE[kinds][:, None] & _IS_FURNITURE[kinds]
    return ((parts | renamed) & (found["score"][:, None] > found["score"])).any(axis=0)
