"""The photo x viewpoint x hypothesis x feature tensor in Zarr: filled block by block, read as a Dask array."""

import itertools
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import zarr

from dollhouse.batch.blocks import Block, score_block
from dollhouse.batch.job import Job
from dollhouse.cues.arrays import SEARCHED
from dollhouse.cues.stored import read_cues
from dollhouse.dataflow.pool import Pool
from dollhouse.dataflow.spreading import HYPOTHESES_PER_BLOCK
from dollhouse.errors import DollhouseError, UsageError
from dollhouse.io.files import Folder, short_hash
from dollhouse.matching.ordering import handedness
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.photos.entries import Entry
from dollhouse.pipeline import viewpoints_for
from dollhouse.render.evidence import weigh
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import pack_views
from dollhouse.store.run import Run
from dollhouse.store.version_1 import IMPLIED_IDENTITY
from dollhouse.viewpoint.seen_through import walled_up

_VIEWPOINTS_PER_BLOCK = 10
_DTYPE = np.dtype(np.float16)  # three digits, against noise in the second


class _Task(NamedTuple):
    corner: tuple[int, ...]
    slot: int
    entry: Entry

    @property
    def name(self) -> str:
        return ".".join(map(str, self.corner))


@dataclass(frozen=True)
class Tensor:
    """Gains over each viewpoint's empty room. Hypotheses are numbered as the ordering has them: see `handedness`."""

    folder: Folder
    job: Job
    viewpoints: tuple[int, ...]
    """Which of each photo's viewpoints, by rank."""
    features: Mapping[str, Mapping[str, float]]
    """Each layer's weights of the table features."""

    def shape(self, photos: int) -> tuple[int, int, int, int]:
        return photos, len(self.viewpoints), self.job.models.catalog.hypothesis_count, len(self.features)

    def size_bytes(self, photos: int) -> int:
        return int(np.prod(self.shape(photos))) * _DTYPE.itemsize

    def fill(self, photos: Sequence[tuple[int, Entry]], pool: Pool, progress: Callable[[int, int], None]) -> None:
        """Score the blocks that have no done record, for entries given with their slots in the job's run."""
        shape, block = self.shape(len(photos)), (1, _VIEWPOINTS_PER_BLOCK, HYPOTHESES_PER_BLOCK)
        corners = itertools.product(*(range(0, length, step) for length, step in zip(shape, block, strict=False)))
        every = [_Task(corner, *photos[corner[0]]) for corner in corners]
        done = set((self.folder / "done").names())
        self._check_space(self.size_bytes(len(photos)) * (1 - min(len(done) / len(every), 1)))
        self._create(shape, (*block, shape[3]), [entry for _, entry in photos])
        tasks = [task for task in every if task.name not in done]
        for count, _ in enumerate(pool.map(partial(_fill_block, self), tasks), 1):
            progress(count, len(tasks))

    def _check_space(self, needed: float) -> None:
        if local := self.folder.local:
            free = shutil.disk_usage(next(folder for folder in (local, *local.parents) if folder.exists())).free
            if needed > free:
                raise DollhouseError(
                    f"The scores need {needed / 1e9:.1f} GB, but {free / 1e9:.1f} are free. Use --sample."
                )

    def _create(self, shape: tuple[int, ...], shards: tuple[int, ...], entries: list[Entry]) -> None:
        identity = self.job.identity()
        # What an older run does not state is left out, so that its scores can still be resumed.
        identity = {key: value for key, value in identity.items() if IMPLIED_IDENTITY.get(key, ...) != value}
        facts = [identity, self.viewpoints, self.features, [(entry.content, entry.focal_px) for entry in entries]]
        fingerprint = short_hash(json.dumps(facts).encode())
        if self.folder.read("zarr.json"):
            if zarr.open_array(self.folder.location, mode="r").attrs["fingerprint"] != fingerprint:
                raise UsageError(f"{self.folder} holds scores of other photos or another catalog. Move or delete it.")
            return
        attributes: dict[str, Any] = {"fingerprint": fingerprint, "catalog": identity["catalog"]}
        zarr.create_array(
            self.folder.location,
            shape=shape,
            dtype=_DTYPE,
            chunks=(1, 1, *shards[2:]),
            shards=shards,
            fill_value=np.nan,  # so that a block which is missing cannot be taken for zeros
            dimension_names=("photo", "viewpoint", "hypothesis", "feature"),
            attributes=attributes | {"photos": [entry.id for entry in entries], "features": list(self.features)},
        )

    def array(self) -> Any:
        """The tensor as a Dask array."""
        import dask.array

        stored = zarr.open_array(self.folder.location, mode="r")
        return dask.array.from_zarr(stored, chunks=stored.shards)


def _fill_block(tensor: Tensor, task: _Task) -> None:
    (photo, first_view, first), job = task.corner, tensor.job
    stored = partial(read_cues, Run.open(job.run), task.slot, task.entry.content)
    if (cues := stored() or stored(SEARCHED)) is None:
        advice = f"Match its photos into a new run, with --cues-from {job.run}."
        raise DollhouseError(f"The run lacks some of the cues that matching needs for {task.entry.path}. {advice}")
    cues = walled_up(cues)
    proposed = viewpoints_for(cues, job.models, job.settings.for_photo(task.entry.focal_px))
    viewpoints = [proposed[rank] for rank in tensor.viewpoints[first_view:][:_VIEWPOINTS_PER_BLOCK]]
    hypotheses = range(job.models.catalog.hypothesis_count)[first:][:HYPOTHESES_PER_BLOCK]
    evidence = [weigh(cues, TABLE_FEATURES, weights) for weights in tensor.features.values()]
    gains = score_block(job.source, Block(evidence, pack_views(viewpoints, *COARSE_GRID), hypotheses))
    for row, viewpoint in zip(gains, viewpoints, strict=True):
        row[:] = row[np.arange(len(row)) ^ handedness(viewpoint)]
    array = zarr.open_array(tensor.folder.location, mode="r+")
    array[photo, first_view : first_view + len(viewpoints), first : first + len(hypotheses)] = gains
    tensor.folder.write(f"done/{task.name}", b"")
