"""A run's folder."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pydantic import BaseModel

from dollhouse.errors import DollhouseError, UsageError
from dollhouse.files import OUTPUT_MARKER, SCRATCH, Folder
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.mesh import Mesh
from dollhouse.store.cue_store import CueStore
from dollhouse.store.locking import LOCK_FILE, locked
from dollhouse.store.packing import pack_arrays, pack_table, unpack_arrays, unpack_table
from dollhouse.store.results import SCHEMA, Row, carried_names, scene_from

FORMAT_VERSION = 1

HEADER = "run.json"
_HARMLESS = {LOCK_FILE, SCRATCH, OUTPUT_MARKER, ".DS_Store"}


class Header(BaseModel, frozen=True):
    """What `run.json` holds."""

    format_version: int = FORMAT_VERSION
    identity: dict[str, Any]
    """The settings, and hashes of the catalog and models: everything that the results depend on."""
    catalog: str | None
    """Where the catalog was; None for the built-in one."""
    carried: str
    """The Arrow schema of the manifests' other columns, in base 64."""


class Done(BaseModel, frozen=True):
    """Written last for a shard. Without it, whatever else the shard has written counts as unfinished."""

    fingerprint: str
    counts: dict[str, int]
    reasons: dict[str, int]
    seconds: dict[str, float]
    """Of processor time, by stage, for the photos that were matched when this record was written."""
    matched: int
    finished_at: float


@lru_cache(maxsize=2048)  # meshes are named by content, so a kept one is never stale
def _mesh(folder: Folder, digest: str) -> Mesh:
    return Mesh(**unpack_arrays(folder.require(f"meshes/{digest}.npz")))


class Run:
    """Reads and writes one run. Shards are numbered from 0, and each is only ever replaced whole."""

    def __init__(self, folder: Folder, header: Header) -> None:
        self.folder, self.header = folder, header
        self.cues = CueStore(folder / "cues.zarr")

    @classmethod
    def open(cls, location: str | Path) -> Self:
        """An existing run."""
        folder = Folder.at(location)
        if (text := folder.read(HEADER)) is None:
            raise UsageError(f"{folder} is not a run: it has no {HEADER}. Name the --out folder of `dollhouse match`.")
        if json.loads(text)["format_version"] > FORMAT_VERSION:
            raise DollhouseError(f"The run {folder} was written by a newer Dollhouse. Upgrade to open it.")
        return cls(folder, Header.model_validate_json(text))

    @classmethod
    @contextmanager
    def claim(
        cls, location: str | Path, identity: Mapping[str, Any], catalog: str | None, carried: pa.Schema
    ) -> Iterator[Self]:
        """Start a run, or resume one that was made in the same way, and hold it against other commands."""
        folder = Folder.at(location)
        if folder.local and folder.local.is_file():
            raise UsageError(f"{folder} is a file. Give --out a new or empty folder.")
        if HEADER not in (names := folder.names()) and (others := set(names) - _HARMLESS):
            raise UsageError(f"{folder} holds other files, such as {min(others)}. Give --out a new or empty folder.")
        with locked(folder):
            if not (folder / "manifest").names():  # also where an earlier command stopped before listing anything
                schema = base64.b64encode(carried.serialize()).decode()
                folder.write(OUTPUT_MARKER, b"")
                header = Header(identity=dict(identity), catalog=catalog, carried=schema)
                folder.write(HEADER, header.model_dump_json(indent=1).encode())
            run = cls.open(location)
            run._check(identity, carried)
            folder.remove(SCRATCH)
            yield run

    def _check(self, identity: Mapping[str, Any], carried: pa.Schema) -> None:
        old = self.header.identity
        differences = [f"{key} was {old.get(key)}, now {new}" for key, new in identity.items() if old.get(key) != new]
        differences += [f"it has no {f.type} column {f.name!r}" for f in carried if f not in list(self.carried)]
        if differences:
            raise UsageError(
                f"{self.folder} was made differently: {'; '.join(differences)}. Repeat the first command, or give "
                f"--out a new folder, with --cues-from {self.folder} to reuse its cues."
            )

    @cached_property
    def carried(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.header.carried)))

    @cached_property
    def schema(self) -> pa.Schema:
        """Of the results: explicit, so that a column that is all null in one shard keeps its type."""
        names = carried_names(self.carried)
        return pa.schema([*SCHEMA, *(field.with_name(names[field.name]) for field in self.carried)])

    def done(self) -> dict[int, Done]:
        """The records of finished shards."""
        texts = (self.folder / "done").read_all()
        return {int(name.partition(".")[0]): Done.model_validate_json(text) for name, text in texts.items()}

    def mark_done(self, shard: int, record: Done) -> None:
        self.folder.write(f"done/{shard:06}.json", record.model_dump_json().encode())

    def shards(self) -> list[int]:
        """Those that have results."""
        return [int(name.partition(".")[0]) for name in (self.folder / "results").names() if name.endswith(".parquet")]

    def results(self, shard: int, columns: list[str] | None = None) -> pa.Table:
        """A shard's rows; none if it has not been written."""
        content = self.folder.read(f"results/{shard:06}.parquet")
        return (
            unpack_table(content, columns)
            if content
            else self.schema.empty_table().select(columns or self.schema.names)
        )

    def rows(self, columns: list[str] | None = None) -> Iterator[Row]:
        """All results, a shard at a time."""
        for shard in self.shards():
            yield from self.results(shard, columns).to_pylist()

    def write_results(self, shard: int, rows: list[Row]) -> None:
        self.folder.write(f"results/{shard:06}.parquet", pack_table(pa.Table.from_pylist(rows, self.schema)))

    def keep_shapes(self, objects: Sequence[Placement]) -> None:
        """Store the meshes and models that the run does not have yet."""
        kept = set((self.folder / "meshes").names()) if objects else set()
        for name, mesh in {f"{item.mesh.digest}.npz": item.mesh for item in objects}.items():
            if name not in kept:
                self.folder.write(f"meshes/{name}", pack_arrays(mesh.arrays()))
        for model in {item.model for item in objects if item.model and item.model.file not in kept}:
            self.folder.write(f"meshes/{model.file}", model.read())

    def mesh(self, digest: str) -> Mesh:
        return _mesh(self.folder, digest)

    def scene(self, row: Row) -> Scene:
        """The scene of an `ok` row, with the meshes that it was matched with."""
        return scene_from(row, self.mesh, self.folder / "meshes")
