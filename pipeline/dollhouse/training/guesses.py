"""What a teacher thinks of a photo's pieces, and the cue network as such a teacher."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.detection import CLASSES

_CUE_SCORES = (0.15, 0.38)


class Guesses(NamedTuple):
    """Everything that a teacher considered."""

    boxes: Array
    """(N, 4) as shares of the picture's sides."""
    scores: Array
    """(N, classes) in the order of `CLASSES`."""
    limits: tuple[float, float]
    """The scores from which a box is doubtful, and from which it is sure."""


class Teachers(Protocol):
    """Where the boxes come from that no data set labels."""

    def broad(self, photo: Path) -> Guesses:
        """For every class."""

    def expert(self, photo: Path) -> Guesses:
        """Better ones, for the classes that COCO has."""


class CueTeacher:
    """A trained cue network passes on what the published detectors taught it, in a fifth of their time."""

    def __init__(self, cues_of: Callable[[Path], Cues]) -> None:
        self._cues_of = cues_of

    def broad(self, photo: Path) -> Guesses:
        found = self._cues_of(photo).detections
        return Guesses(found["box"], np.eye(len(CLASSES))[found["kind"]] * found["score"][:, None], _CUE_SCORES)

    expert = broad
