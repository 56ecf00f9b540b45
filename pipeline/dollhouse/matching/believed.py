"""The detections that stand for real pieces of this room."""

from functools import lru_cache

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.scene.detection import CLASSES, areas, shared_areas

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

_RIVALS = 0.35  # share of the other classes' scores that counts for the best one


@lru_cache(maxsize=1)
def believed_detections(cues: Cues) -> Array:
    """DETECTION records without what mirrors show, their scores lowered where the room's type speaks against them."""
    found = cues.detections.copy()
    kinds, boxes = found["kind"], found["box"]
    found["score"] += np.minimum(_RIVALS * found["rivals"], found["score"] / 2)
    found["score"] *= (cues.room_type_odds @ _SUITS)[kinds]
    inside = (shared_areas(boxes, boxes) > _INSIDE * areas(boxes)) & (areas(boxes)[:, None] > areas(boxes))
    hidden = inside & _CONTAINS[kinds[:, None], kinds] & (found["score"] > _SURE)[:, None]
    surer_part = (kinds[:, None] == kinds) & (found["score"][:, None] < found["score"])
    return found[~(hidden & ~surer_part).any(axis=0)]
