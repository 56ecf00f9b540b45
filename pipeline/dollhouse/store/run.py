"""A run's folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

import pyarrow as pa

from dollhouse.errors import DollhouseError, UsageError
from dollhouse.io.files import Folder
from dollhouse.io.packing import pack_arrays, pack_table, unpack_arrays, unpack_table
from dollhouse.io.tables.columns import Columns, column_of, plain, storable, values_of
from dollhouse.io.tables.nesting import Members, narrowed
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.store import version_1
from dollhouse.store.cue_store import CueStore
from dollhouse.store.records import FORMAT_VERSION, Done, Header
from dollhouse.store.results import SCHEMA, Row, scene_from

HEADER = "run.json"

_VERSION_KEY = b"dollhouse_format"  # in the metadata of a file of results, from version 2 on


@lru_cache(maxsize=2048)  # meshes are named by content, so a kept one is never stale
def _mesh(folder: Folder, digest: str) -> Mesh:
    return Mesh(**unpack_arrays(folder.require(f"meshes/{digest}.npz")))


class Run:
    """Reads and writes one run. Shards are numbered from 0, and each is only ever replaced whole."""

    TABLE, FIELDS = "results", SCHEMA
    """The subfolder that holds its rows, and their columns before the carried ones."""

    def __init__(self, folder: Folder, header: Header) -> None:
        self.folder, self.header = folder, header
        self.cues = CueStore(folder)

    @classmethod
    def open(cls, location: str | Path) -> Self:
        """An existing run of any format. An older one reads like a new one, and is not changed."""
        folder = Folder.at(location)
        if (text := folder.read(HEADER)) is None:
            raise UsageError(f"{folder} is not a run: it has no {HEADER}. Name the --out folder of `dollhouse match`.")
        if json.loads(text)["format_version"] > FORMAT_VERSION:
            raise DollhouseError(f"The run {folder} was written by a newer Dollhouse. Upgrade to open it.")
        header = Header.model_validate_json(text)
        return cls(folder, version_1.header(header) if header.format_version == 1 else header)

    @property
    def opener(self) -> Callable[[], Self]:
        """Opens it again in another process."""
        return partial(type(self).open, self.folder.location)

    @property
    def photos(self) -> Run:
        """The same run with a row for each photo."""
        return self

    def members(self, shard: int, ids: list[str]) -> dict[str, list[tuple[int, str]]]:
        """For some of a shard's rows, by id: the shard and the id of each of their photos."""
        return {name: [(shard, name)] for name in ids}

    def rows_showing(self, photo_ids: list[str]) -> list[str]:
        """The id of the row that each of some `ok` photos belongs to."""
        return photo_ids

    @staticmethod
    def is_at(location: str | Path) -> bool:
        return Folder.at(location).read(HEADER) is not None

    def write_header(self, header: Header) -> None:
        self.folder.write(HEADER, header.model_dump_json(indent=1).encode())
        self.header = header

    @property
    def carried(self) -> pa.Schema:
        """The sources' other columns, under their own names."""
        return self.header.carried_schema

    @property
    def schema(self) -> pa.Schema:
        """Of the results: explicit, so that a column that is all null in one shard keeps its type."""
        names = self.header.carried_names
        carried = [pa.field(names[field.name], storable(field.type)) for field in self.carried]
        return pa.schema([*self.FIELDS, *carried], {_VERSION_KEY: str(FORMAT_VERSION)})

    def carry(self, columns: pa.Schema) -> None:
        """Make room for those columns. `align_results` must follow."""
        union = Columns([*self.carried, *columns]).schema
        if union != self.carried:
            self.write_header(self.header.carrying(union).model_copy(update={"results_lag": True}))

    def align_results(self) -> None:
        """Give all files of results the same columns, since other programs take them from the first file."""
        if self.header.results_lag:
            for shard in self.shards():
                self.write_results(shard, self.results(shard).to_pylist())
            self.write_header(self.header.model_copy(update={"results_lag": False}))

    def done(self) -> dict[int, Done]:
        """The records of the shards that were finished once. `Plan` knows which of them still hold."""
        texts = (self.folder / "done").read_all()
        return {int(name.partition(".")[0]): Done.model_validate_json(text) for name, text in texts.items()}

    def mark_done(self, shard: int, record: Done) -> None:
        self.folder.write(f"done/{shard:06}.json", record.model_dump_json().encode())

    def mark_undone(self, shard: int) -> None:
        self.folder.remove(f"done/{shard:06}.json")

    def shards(self) -> list[int]:
        """Those that have results."""
        return [int(name.partition(".")[0]) for name in (self.folder / self.TABLE).names() if name.endswith(".parquet")]

    def results(self, shard: int, columns: list[str] | None = None, members: Members | None = None) -> pa.Table:
        """A shard's rows; none if it has not been written. Carried columns have their `plain` types."""
        schema = self.schema
        fields = [schema.field(name) for name in columns or schema.names]
        if members:
            fields, columns = narrowed(fields, members)
        content = self.folder.read(f"{self.TABLE}/{shard:06}.parquet")
        if not content:
            return pa.Table.from_batches([], pa.schema([field.with_type(plain(field.type)) for field in fields]))
        table = unpack_table(content, columns)
        if _VERSION_KEY not in (table.schema.metadata or {}):
            table = version_1.results(content, [field.name for field in fields], self.header)
        return pa.table({field.name: _conformed(table, field) for field in fields})

    def rows(self, columns: list[str] | None = None) -> Iterator[Row]:
        """All results, a shard at a time."""
        for shard in self.shards():
            yield from self.results(shard, columns).to_pylist()

    def write_results(self, shard: int, rows: list[Row]) -> None:
        schema = self.schema
        columns = [column_of([row.get(field.name) for row in rows], field.type) for field in schema]
        self.folder.write(f"{self.TABLE}/{shard:06}.parquet", pack_table(pa.table(columns, schema=schema)))

    def keep_shapes(self, objects: Sequence[Placement]) -> None:
        """Store the meshes and models that the run does not have yet."""
        kept = set((self.folder / "meshes").names()) if objects else set()
        for name, mesh in {f"{item.shared_mesh.digest}.npz": item.shared_mesh for item in objects}.items():
            if name not in kept:
                self.folder.write(f"meshes/{name}", pack_arrays(mesh.arrays()))
        for model in {item.model for item in objects if item.model and item.model.file not in kept}:
            self.folder.write(f"meshes/{model.file}", model.read())

    def mesh(self, digest: str) -> Mesh:
        return _mesh(self.folder, digest)

    def scene(self, row: Row) -> Scene:
        """The scene of an `ok` row, with the meshes that it was matched with."""
        return scene_from(row, self.mesh, self.folder / "meshes")


_plain = lru_cache(maxsize=256)(plain)


def _conformed(table: pa.Table, field: pa.Field) -> pa.ChunkedArray | pa.Array:
    """A column that a file may lack, or have in an earlier type."""
    kind = _plain(field.type)
    if field.name not in table.column_names:
        return pa.nulls(len(table), kind)
    column = table[field.name]
    return column if column.type == kind else column_of(values_of(column), kind)
