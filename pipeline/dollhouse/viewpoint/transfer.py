"""Borrowing room boxes from similar photos that are already solved (K 6.2.2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.viewpoint.calibration import Calibration

_NEIGHBOURS = 8
_MIRRORED = np.array([1, 0, 2, 3, 4, 5]), np.array([-1, -1, 1, 1, 1, 1])


@dataclass(frozen=True, eq=False)
class SolvedLayouts:
    """Unit embeddings, and boxes in camera heights as a camera heading right of +Y would have them."""

    embeddings: Array
    boxes: Array

    @classmethod
    def of(cls, solved: Iterable[tuple[Cues, Scene]]) -> Self:
        embeddings, boxes = [], []
        for cues, scene in solved:
            eye = scene.camera.position
            embeddings.append(cues.embedding / np.linalg.norm(cues.embedding))
            boxes.append(_for_heading((scene.room.bounds - eye.repeat(2)) / eye[2], scene.camera.heading))
        return cls(np.array(embeddings), np.array(boxes))

    def boxes_like(self, cues: Cues, calibration: Calibration) -> Array:
        """(N, 6) boxes of the most similar photos, in camera heights."""
        nearest = np.argsort(-(self.embeddings @ cues.embedding), kind="stable")[:_NEIGHBOURS]
        return _for_heading(self.boxes[nearest], calibration.camera(cues, np.zeros(3)).heading)


def _for_heading(boxes: Array, heading: float) -> Array:
    return boxes if heading >= 0 else boxes[..., _MIRRORED[0]] * _MIRRORED[1]
