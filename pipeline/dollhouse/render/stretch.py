"""Fitting a catalog room into a viewpoint's box."""

import numpy as np

from dollhouse.jit import shared_kernel
from dollhouse.render.pixels import Record
from dollhouse.render.records import MOST_PIECES, PIECE, Hypotheses
from dollhouse.scene.arrays import Array

TOUCHING = 0.002  # metres by which things may overlap and still only touch


@shared_kernel
def stretch(hypotheses: Hypotheses, hypothesis: int, view: Record, pieces: Array) -> int:
    """Write slot `i` of a hypothesis to `pieces[i]`, moved with its anchor; return a bit mask of those that stay.

    A piece goes if it leaves the room, stands where the camera does, meets an earlier piece, or lost its parent.
    """
    first, slots, bounds = hypotheses.starts[hypothesis], hypotheses.slots, view.bounds
    kept = 0
    for i in range(hypotheses.starts[hypothesis + 1] - first):
        slot, piece = slots[first + i], pieces[i]
        x = bounds[0] + slot.anchor_x * (bounds[1] - bounds[0]) + slot.x
        y = bounds[2] + slot.anchor_y * (bounds[3] - bounds[2]) + slot.y
        margin_x, margin_y = min(x - bounds[0], bounds[1] - x), min(y - bounds[2], bounds[3] - y)
        stays = min(margin_x - slot.reach_x, margin_y - slot.reach_y, bounds[5] - slot.z - slot.reach_z) > -TOUCHING
        stays &= abs(view.eye[0] - x) > slot.reach_x or abs(view.eye[1] - y) > slot.reach_y
        stays &= slot.parent < 0 or kept >> slot.parent & 1 == 1
        for j in range(i if stays else 0):
            other = slots[first + j]
            apart = max(
                abs(pieces[j].x - x) - other.reach_x - slot.reach_x,
                abs(pieces[j].y - y) - other.reach_y - slot.reach_y,
                abs(other.z - slot.z) - other.reach_z - slot.reach_z,
            )
            stays &= (apart > -TOUCHING) | (other.group == slot.group) | (kept >> j & 1 == 0)
        kept |= int(stays) << i
        piece.asset, piece.cos, piece.sin = slot.asset, slot.cos, slot.sin
        piece.x, piece.y, piece.z = x, y, slot.z
    return kept


def furnish(hypotheses: Hypotheses, hypothesis: int, view: Record) -> Array:
    """The PIECE records of a hypothesis that stay in a view's room."""
    pieces = np.zeros(MOST_PIECES, PIECE)
    return pieces[stretch(hypotheses, int(hypothesis), view, pieces) >> np.arange(MOST_PIECES) & 1 == 1]
