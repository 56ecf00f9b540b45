"""Borrowing room boxes from similar photos that are already solved (K 6.2.2)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.stored import read_cues
from dollhouse.io.files import Folder
from dollhouse.io.packing import pack_arrays, unpack_arrays
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import RoomBox
from dollhouse.scene.furnished import Scene
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries
from dollhouse.viewpoint.calibration import Calibration

_COPY = "layouts.npz"
_MOST_SOLVED = 2000  # photos of a run whose layouts are offered; reading one takes a millisecond or two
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
            boxes.append(
                _for_heading((RoomBox.around(scene.layout).bounds - eye.repeat(2)) / eye[2], scene.camera.heading)
            )
        return cls(np.array(embeddings), np.array(boxes))

    @classmethod
    def load(cls, run: str, copied_to: str | None = None) -> Self:
        """From a sample of a run's photos or, if that run is gone, from the copy in another."""
        if copied_to and not Run.is_at(run) and (copy := Folder(copied_to).read(_COPY)):
            return cls(**unpack_arrays(copy))
        return cls.of(_solved_photos(Run.open(run)))

    def copy_to(self, run: Run) -> None:
        run.folder.write(_COPY, pack_arrays(vars(self)))

    def boxes_like(self, cues: Cues, calibration: Calibration) -> Array:
        """(N, 6) boxes of the most similar photos, in camera heights."""
        nearest = np.argsort(-(self.embeddings @ cues.embedding), kind="stable")[:_NEIGHBOURS]
        return _for_heading(self.boxes[nearest], calibration.camera(cues, np.zeros(3)).heading)


def _solved_photos(run: Run) -> Iterator[tuple[Cues, Scene]]:
    rows = lru_cache(maxsize=1)(lambda shard: {row["id"]: row for row in run.results(shard).to_pylist()})
    for slot, entry in sample_entries(run, _MOST_SOLVED):
        if cues := read_cues(run, slot, entry.content, ("embedding",)):
            yield cues, run.scene(rows(slot // SHARD_CAPACITY)[entry.id])


def _for_heading(boxes: Array, heading: float) -> Array:
    return boxes if heading >= 0 else boxes[..., _MIRRORED[0]] * _MIRRORED[1]
