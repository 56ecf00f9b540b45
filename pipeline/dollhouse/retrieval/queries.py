"""Choosing rooms from a run's index."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.analysis.extents import Extents
from dollhouse.cues.stored import read_cues
from dollhouse.retrieval.index import Index, carried_column, count_column, records_in
from dollhouse.retrieval.similarity import ITEM, SITE, described, similarities
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.store.run import Run
from dollhouse.store.selection import entries_by_id

_SAME_PICTURE = 0.955  # cosine between the embeddings of a photo and its resized, recompressed or trimmed copy


@dataclass(frozen=True)
class Query:
    """Sizes are compared with the low ends of a room's intervals."""

    has: Sequence[str] = ()
    without: Sequence[str] = ()
    room_type: str | None = None
    min_size: tuple[float, float] = (0, 0)
    min_area: float = 0.0
    min_free_area: float = 0.0
    min_confidence: float = 0.0
    like: Scene | None = None
    except_id: str | None = None

    def _test(self) -> pc.Expression:
        field, (short, long) = pc.field, sorted(self.min_size)
        test = (field("confidence") >= self.min_confidence) & (field("free_area") >= self.min_free_area)
        test &= (field("short") >= short) & (field("long") >= long) & (field("area") >= self.min_area)
        for category, count in Counter(self.has).items():
            test &= field(count_column(category)) >= count
        for category in self.without:
            test &= field(count_column(category)) == 0
        test &= (field("room_type") == self.room_type) if self.room_type else pc.scalar(True)
        return test & ((field("id") != self.except_id) if self.except_id else pc.scalar(True))

    def matches(self, index: Index, group_by: str | None) -> pa.Table:
        """Each matching room's `part`, `row` and `rank`, and its `group`. A higher rank is a better answer."""
        wanted = ["confidence", "area", "free_area", "short", "long", *map(count_column, {*self.has, *self.without})]
        optional = {"room_type": self.room_type, "id": self.except_id, "site": self.like, "items": self.like}
        wanted += [column for column, asked in optional.items() if asked]
        grouping = {"group": carried_column(group_by)} if group_by else {}
        query = self.like and described(Extents.of_scene(replace(self.like, observations=self.like.observations[:1])))

        def found_in(part: int) -> pa.Table:
            table = index.read(index.parts[part], [*wanted, *grouping.values()])
            rank = table["confidence"]
            if query:
                rank = similarities(*query, records_in(table["site"], SITE), records_in(table["items"], ITEM))
            added = {"part": np.full(len(table), part), "row": np.arange(len(table)), "rank": rank}
            added |= {name: table[column] for name, column in grouping.items()}
            tested = {name: table[name] for name in wanted if name not in ("site", "items")}
            return pa.table(tested | added).filter(self._test()).select(list(added))

        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            return pa.concat_tables(threads.map(found_in, range(len(index.parts))))


def best_of_groups(matches: pa.Table) -> pa.Table:
    """Each group's best match, with the number of its `photos` that match. A photo of no group stands alone."""
    values = matches["group"].combine_chunks().dictionary_encode()
    groups = values.indices.fill_null(-1).to_numpy().astype(int)
    groups[groups < 0] = len(values.dictionary) + np.arange(values.null_count)
    ranks, best = matches["rank"].to_numpy(), np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, groups, ranks)
    (leading,) = np.nonzero(ranks == best[groups])
    leading = np.sort(leading[np.unique(groups[leading], return_index=True)[1]])
    return matches.take(leading).append_column("photos", pa.array(np.bincount(groups)[groups[leading]]))


def looked_up(index: Index, matches: pa.Table, columns: list[str]) -> pa.Table:
    """The matches, in their order, with those further columns of the index."""
    parts, rows = matches["part"].to_numpy(), matches["row"].to_numpy()
    tables = [
        index.read(index.parts[part], columns).take(rows[parts == part]) for part in np.unique(parts).tolist() or [0]
    ]
    found = pa.concat_tables(tables).take(np.argsort(np.argsort(parts, kind="stable")))
    return pa.table({name: table[name] for table in (matches, found) for name in table.column_names})


def first_copies(run: Run, photos: pa.Table) -> Array:
    """For each row with `id` and `shard`: the first row that shows the same picture, which may be itself."""
    entries, embeddings = entries_by_id(run, photos), dict[str, Any]()
    for name, (slot, entry) in entries.items():
        if cues := read_cues(run, slot, entry.content, ("embedding",)):
            embeddings[name] = cues.embedding / np.linalg.norm(cues.embedding)
    firsts, leaders = np.arange(len(photos)), dict[int, Array]()
    for row, name in enumerate(photos["id"].to_pylist()):
        if name in embeddings:
            cosines = np.array(list(leaders.values()) or [0 * embeddings[name]]) @ embeddings[name]
            if cosines.max() > _SAME_PICTURE:
                firsts[row] = list(leaders)[cosines.argmax()]
            else:
                leaders[row] = embeddings[name]
    return firsts
