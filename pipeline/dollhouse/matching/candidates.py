"""A furnished room while it is being matched."""

from typing import NamedTuple, Self

import numpy as np

from dollhouse.render.records import PIECE
from dollhouse.scene.arrays import Array
from dollhouse.scene.viewpoint import Viewpoint


class Candidate(NamedTuple):
    """PIECE records in a viewpoint's room."""

    viewpoint: Viewpoint
    pieces: Array
    prior: float = 0.0
    """What the plausibility of the viewpoint and the pieces adds to the score."""
    room: int = -1
    """The catalog room that it began as."""

    @classmethod
    def empty(cls, viewpoint: Viewpoint) -> Self:
        return cls(viewpoint, np.empty(0, PIECE))
