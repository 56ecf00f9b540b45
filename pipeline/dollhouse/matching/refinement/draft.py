"""A room under refinement, and all that its pieces are judged by."""

from typing import NamedTuple

import numpy as np

from dollhouse.jit import inner_kernel
from dollhouse.matching.refinement.tables import AssetTables
from dollhouse.render.pixels import Record
from dollhouse.render.records import PIECE, VIEW
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import MOST_BLOCKS

MOST_FITTED = 48
TRIAL, BEST = MOST_FITTED, MOST_FITTED + 1
"""Two slots of working space follow a draft's pieces."""

NOBODY = -1
"""In place of the number of a piece, or of a detection."""

DRAFT = np.dtype(
    [
        ("stage", VIEW),  # Numba reserves the attribute `view`
        ("pieces", PIECE, MOST_FITTED + 2),
        ("claims", "i4", MOST_FITTED + 2),  # the target that each piece explains
        ("boxes", "f4", (MOST_FITTED + 2, 4)),  # round what showed of each piece when it was last visited
        ("count", "i4"),
        ("blocks", "f4", (MOST_BLOCKS, 4)),  # see `RoomBox`
        ("block_count", "i4"),
        ("held", "i4", 6),  # faces whose distance the user has given; for the floor, the camera's height
        ("open", "i4", 6),  # faces out of view: they stand far off, and are closed in afterwards
        ("first_height", "f4"),  # the camera height that the viewpoint proposed
        ("stiffness", "f4"),  # score lost per squared log ratio to that height
    ]
)


class Weights(NamedTuple):
    """In units of the score, where a piece that explains a hundredth of the picture gains about 0.02.

    Those before `least_area` count per share of the picture that a piece's box covers, plus that area.
    """

    presence: float = 1.5  # per unit of a detection's score above `doubt`
    doubt: float = 0.42  # the score at which a detection speaks neither for nor against its piece
    overlap: float = 1.0  # per unit of overlap with the detection's box
    facing: float = 0.12  # per unit of cosine with the detected facing
    distance: float = 0.4  # for standing far from the depth at which the detection shows
    makeshift: float = 0.18  # for a lamp or plant on a wall, which fits any box but is seldom what is there
    least_area: float = 0.015
    most_area: float = 0.12  # a larger piece has pixels enough to speak for it
    accessory_area: float = 0.15  # added for a lamp, plant or the like, of which the maps know little
    accessory_doubt: float = 0.35  # in place of `doubt`
    off_wall: float = 0.04  # for a piece of a kind that always stands at a wall
    askew: float = 0.03  # for a piece of a kind that always stands square
    built_in: float = 3.0  # factor on those two for a plumbed or fitted piece
    facing_wall: float = 0.03  # for a front that nobody could reach
    second: float = 0.02  # for a second bed: two can nearly always cover one's pixels a little better
    second_fixture: float = 0.18  # for a second stove, toilet or tub
    strain: float = 0.002  # for a side that is stretched to its limit
    unfitted: float = 0.25  # how detectable a counter or cupboard is outside kitchens and bathrooms
    kinship: float = 0.008  # for a piece in its usual place beside a visible one
    twin: float = 0.002  # for being of one set with another piece
    piece: float = 0.003  # for any piece that is not detected
    rarity: float = 0.0015  # for each factor e by which its kind is rare in this type of room
    detected_rarity: float = 0.4  # the share of that which a detected piece pays


class Fit(NamedTuple):
    """One photo's evidence on one grid. `base` holds the room with whichever pieces are not being moved."""

    tables: AssetTables
    weights: Weights
    targets: Array
    options: Array  # see `Options.table`
    rarities: Array  # (assets,) the logarithm of how rare its kind is in this photo's type of room
    unfitted_odds: float  # that the room is neither a kitchen nor a bathroom
    evidence: Array
    base: Array
    layer: Array
    points: Array
    meshes: bool  # whether pieces are drawn with real meshes, or with proxies


@inner_kernel
def copy_slot(draft: Record, source: int, slot: int) -> None:
    draft.pieces[slot], draft.claims[slot] = draft.pieces[source], draft.claims[source]
    for side in range(4):
        draft.boxes[slot, side] = draft.boxes[source, side]


@inner_kernel
def remove(draft: Record, index: int) -> None:
    draft.count -= 1
    copy_slot(draft, draft.count, index)


@inner_kernel
def shown_area(draft: Record, slot: int) -> float:
    """The share of the picture that a piece's box covers; 0 if it is hidden."""
    box = draft.boxes[slot]
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
