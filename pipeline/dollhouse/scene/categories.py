"""What furniture is called, and the classes of surface that the cue network tells apart."""

from enum import IntEnum

import numpy as np


class Surface(IntEnum):
    """A class of visible surface. The values index the stored class probabilities."""

    WALL = 0  # and what lies flat on it: doors, windows, pictures, curtains
    FLOOR = 1
    CEILING = 2
    CLUTTER = 3  # people, clothes, boxes: things that no catalog piece stands for
    BED = 4
    PILLOW = 5
    SOFA = 6
    CHAIR = 7
    TABLE = 8
    DESK = 9
    NIGHTSTAND = 10
    DRESSER = 11
    CABINET = 12
    SHELF = 13
    COUNTER = 14
    REFRIGERATOR = 15
    TV = 16
    LAMP = 17
    TOILET = 18
    SINK = 19
    BATHTUB = 20


SHELL = slice(Surface.WALL, Surface.CLUTTER)
FURNITURE = slice(Surface.BED, None)

SURFACE_OF = {
    "bed": Surface.BED,
    "sofa": Surface.SOFA,
    "chair": Surface.CHAIR,
    "armchair": Surface.CHAIR,
    "stool": Surface.CHAIR,
    "table": Surface.TABLE,
    "coffee_table": Surface.TABLE,
    "side_table": Surface.TABLE,
    "desk": Surface.DESK,
    "nightstand": Surface.NIGHTSTAND,
    "dresser": Surface.DRESSER,
    "wardrobe": Surface.CABINET,
    "shelf": Surface.SHELF,
    "cabinet": Surface.CABINET,
    "counter": Surface.COUNTER,
    "tv_stand": Surface.CABINET,
    "refrigerator": Surface.REFRIGERATOR,
    "tv": Surface.TV,
    "lamp": Surface.LAMP,
    "toilet": Surface.TOILET,
    "sink": Surface.SINK,
    "bathtub": Surface.BATHTUB,
    "other": Surface.CLUTTER,
    "stove": Surface.CABINET,
    "dishwasher": Surface.CABINET,
    "microwave": Surface.CLUTTER,
    "vanity": Surface.COUNTER,
    "shower": Surface.WALL,
    "crib": Surface.CABINET,
    "bench": Surface.CHAIR,
    "ottoman": Surface.CHAIR,
    "fireplace": Surface.WALL,
    "plant": Surface.CLUTTER,
    "picture": Surface.WALL,
    "mirror": Surface.WALL,
    "rug": Surface.FLOOR,
    "curtain": Surface.WALL,
}
"""The surface class that a piece of each category shows, unless one of its parts says otherwise.

Exports number the categories in this order, so new ones go last.
"""

CATEGORIES = tuple(SURFACE_OF)

CARRIERS = {"table", "coffee_table", "side_table", "desk", "nightstand", "dresser", "cabinet", "counter", "tv_stand"}
CARRIERS |= {"vanity", "fireplace", "shelf", "bench", "ottoman"}
"""The categories that other pieces may stand on."""

FLAT = {"picture", "mirror", "rug", "curtain"}
"""The categories that take up no room: nothing has to keep clear of them."""

GIVING_WAY = {"rug", "curtain"}
"""Those of them that may lie under another piece, or before an opening."""

ROOM_TYPES = ("bedroom", "living_room", "dining_room", "office", "kitchen", "bathroom", "other")

FITTED_ROOMS = ("kitchen", "bathroom")
"""The types of room whose cupboards are fitted ones, which are not detected."""

_KIN = (
    (Surface.BED, Surface.PILLOW),
    (Surface.SOFA, Surface.PILLOW),
    (Surface.TABLE, Surface.DESK),
    (Surface.NIGHTSTAND, Surface.DRESSER, Surface.CABINET, Surface.SHELF, Surface.COUNTER),
)
ARE_KIN = np.array([[a == b or any(a in kin and b in kin for kin in _KIN) for b in Surface] for a in Surface], "f4")
"""By two surface classes: 1 if one is easily taken for the other, and else 0."""
