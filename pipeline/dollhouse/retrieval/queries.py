"""Choosing rooms from a run's index."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.analysis.extents import Extents
from dollhouse.retrieval.index import Index, Mapper, carried_column, count_column, records_in
from dollhouse.retrieval.looks import looks, resemblances
from dollhouse.retrieval.similarity import ITEM, SITE, described, similarities
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.store.run import Run

type Ranking = Callable[[int], Array]
"""From the number of a part of the index: how good an answer each of its rows is."""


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
    ranking: Ranking | None = None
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
        wanted += [column for column, asked in {"room_type": self.room_type, "id": self.except_id}.items() if asked]
        grouping = {"group": carried_column(group_by)} if group_by else {}

        def found_in(part: int) -> pa.Table:
            table = index.read(index.parts[part], [*wanted, *grouping.values()])
            rank = self.ranking(part) if self.ranking else table["confidence"]
            added = {"part": np.full(len(table), part), "row": np.arange(len(table)), "rank": rank}
            added |= {name: table[column] for name, column in grouping.items()}
            tested = {name: table[name] for name in wanted}
            return pa.table(tested | added).filter(self._test()).select(list(added))

        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            return pa.concat_tables(threads.map(found_in, range(len(index.parts))))


def by_arrangement(index: Index, scene: Scene) -> Ranking:
    query = described(Extents.of_scene(scene))

    def ranking(part: int) -> Array:
        table = index.read(index.parts[part], ["site", "items"])
        return similarities(*query, records_in(table["site"], SITE), records_in(table["items"], ITEM))

    return ranking


def by_appearance(run: Run, mapper: Mapper, embeddings: Array) -> Ranking:
    index = Index(run, mapper, looks(embeddings.shape[1]))
    return lambda part: resemblances(embeddings, index.read(index.parts[part], ["looks", "count"]))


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
