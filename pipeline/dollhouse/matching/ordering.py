"""What is precomputed for a catalog so that few hypotheses need scoring (S 3.6).

Both parts describe a camera that heads to the right of +Y. One that heads left sees the mirror image, in which
every hypothesis trades places with its reflection, so each training view serves both.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy  # its parts load when first used

from dollhouse.catalog.catalog import Catalog
from dollhouse.errors import UsageError
from dollhouse.io.files import Folder
from dollhouse.io.packing import pack_arrays, unpack_arrays
from dollhouse.scene.arrays import Array
from dollhouse.scene.viewpoint import Viewpoint

RANK = 96
_LEADERS = 1024  # hypotheses per view that the greedy sequence considers
_SEQUENCE_LENGTH = 1024


def handedness(viewpoint: Viewpoint) -> int:
    """What to XOR a hypothesis's index with, to go between this viewpoint and the ordering."""
    return int(viewpoint.camera.heading < 0)


@dataclass(frozen=True, eq=False)
class Ordering:
    """A viewpoint's gains are modelled as `mean + z @ basis` plus noise, with z standard normal."""

    sequence: Array
    """Hypotheses in the greedy order of S 3.6.1: each adds most to the best gain found so far."""
    mean: Array
    basis: Array
    noise: float

    @cached_property
    def loadings(self) -> Array:
        """The basis transposed in memory, for picking out hypotheses."""
        return np.ascontiguousarray(self.basis.T)

    def save(self, folder: Folder, catalog: Catalog) -> None:
        """Store the basis in eight bits, in a file named by the catalog that it describes."""
        steps = np.abs(self.basis).max(axis=1, keepdims=True).clip(1e-12) / 127
        arrays = asdict(self) | {"basis": np.round(self.basis / steps).astype(np.int8), "steps": steps}
        folder.write(catalog.ordering_file, pack_arrays(arrays))

    @classmethod
    def load(cls, folder: Folder, catalog: Catalog) -> Self:
        """The ordering in a catalog's folder. One made for other contents is never used."""
        if content := folder.read(catalog.ordering_file):
            file = unpack_arrays(content)
            return cls(file["sequence"], file["mean"], file["basis"] * file["steps"], float(file["noise"]))
        raise UsageError(
            f"The catalog {folder} has no ordering for its present contents. Build it again, or run "
            "`dollhouse catalog order RUN --catalog DIR`."
        )


def leaders(gains: Array) -> scipy.sparse.csr_array:
    """(views, hypotheses) gains with all but each view's highest set to zero."""
    count = min(_LEADERS, gains.shape[1])
    return scipy.sparse.csr_array(
        np.where(gains >= np.partition(gains, -count, axis=1)[:, -count, None], gains.clip(0), 0)
    )


def greedy_sequence(blocks: Sequence[scipy.sparse.csr_array]) -> Array:
    """S equation 3.2, on the `leaders` of blocks of views. When nothing adds any more, it starts afresh on the rest."""
    gains = scipy.sparse.vstack(blocks).tocoo()
    best, sequence = np.zeros(gains.shape[0], np.float32), list[int]()
    views, hypotheses, values = gains.row, gains.col, gains.data
    while len(sequence) < min(_SEQUENCE_LENGTH, gains.shape[1]):
        useful = values > best[views]
        views, hypotheses, values = views[useful], hypotheses[useful], values[useful]
        if not len(values):
            left = ~np.isin(gains.col, sequence)
            best, views, hypotheses, values = 0 * best, gains.row[left], gains.col[left], gains.data[left]
        benefits = np.bincount(hypotheses, values - best[views], gains.shape[1])
        benefits[sequence] = -1
        sequence.append(int(benefits.argmax()))
        best[views[hypotheses == sequence[-1]]] = values[hypotheses == sequence[-1]]
    return np.array(sequence, np.int32)
