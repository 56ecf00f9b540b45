"""How alike photos look, by the cosine between the backbone's embeddings."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from dollhouse.cues.stored import read_cues
from dollhouse.retrieval.index import Contents, packed, records_in
from dollhouse.scene.arrays import Array
from dollhouse.store.run import Run
from dollhouse.store.selection import Matched, photos_of

_SAME_PICTURE = 0.955  # for a photo and its resized, recompressed or trimmed copy
_LARGEST = 127  # a stored embedding has one byte for each number


def embeddings_of(run: Run, photos: Sequence[Matched]) -> list[Array]:
    """Of length one, for those of the photos whose cues the run has."""
    stored = (read_cues(run, slot, entry.content, ("embedding",)) for slot, entry in photos)
    return [cues.embedding / np.linalg.norm(cues.embedding) for cues in stored if cues]


def looks(width: int) -> Contents:
    """An index with each row's embeddings of that width. It takes reading all cues, so it is apart from the other."""
    return Contents(f"looks-{width}", partial(_rows, width))


def _rows(width: int, run: Run, shards: list[int]) -> pa.Table:
    tables = [run.results(shard, ["id"]) for shard in shards]
    rows = pa.concat_tables(tables).append_column("shard", pa.array(np.repeat(shards, list(map(len, tables)))))
    found = {name: embeddings_of(run, photos) for _, own in photos_of(run, rows) for name, photos in own.items()}
    each = [[item for item in found[name] if len(item) == width] for name in rows["id"].to_pylist()]
    every = np.reshape([item for own in each for item in own], (-1, width))
    coded = np.round(_LARGEST * every / np.abs(every).max(axis=1, keepdims=True)).astype(np.int8)
    counts = np.array(list(map(len, each)), int)
    return pa.table({"looks": packed(coded.ravel(), counts * width), "count": counts})


def resemblances(examples: Array, part: pa.Table) -> Array:
    """For each row of a part of `looks`: the highest cosine between its photos and (N, width) examples, or else 0."""
    stored = records_in(part["looks"], np.dtype(np.int8)).reshape(-1, examples.shape[1]).astype(np.float32)
    cosines = (stored @ examples.T).max(axis=1) / np.sqrt(np.einsum("nw,nw->n", stored, stored))
    best = np.zeros(len(part), np.float32)
    np.maximum.at(best, np.arange(len(part)).repeat(part["count"].to_numpy()), cosines.clip(max=1))
    return best


def first_copies(run: Run, rows: pa.Table) -> Array:
    """For each row with `id` and `shard`: the first row that shows the same picture, which may be itself."""
    found = {name: embeddings_of(run, photos[:1]) for _, own in photos_of(run, rows) for name, photos in own.items()}
    return first_alike([found[name] for name in rows["id"].to_pylist()])


def first_alike(embeddings: Sequence[list[Array]]) -> Array:
    """The same, from each row's one embedding or none."""
    firsts, leaders = np.arange(len(embeddings)), dict[int, Array]()
    for row, own in enumerate(embeddings):
        for embedding in own:
            cosines = np.array(list(leaders.values()) or [0 * embedding]) @ embedding
            if cosines.max() > _SAME_PICTURE:
                firsts[row] = list(leaders)[cosines.argmax()]
            else:
                leaders[row] = embedding
    return firsts
