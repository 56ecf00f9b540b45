"""`RUN/rooms/`: one row for each physical room. It reads like the results, so that commands can take either."""

from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from dollhouse.errors import UsageError
from dollhouse.io.files import short_hash
from dollhouse.scene.furnished import Scene
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.results import CAMERA_FIELDS, SCHEMA, Row, carried_names, scene_from
from dollhouse.store.run import Run

_RECORD = "rooms/_merged.json"  # readers of Parquet datasets pass over such a name

_OF_A_VIEW = {"width": pa.int32(), "height": pa.int32(), "seen": pa.list_(pa.string())}
_ADDED = {
    "photos": pa.list_(pa.string()),
    "photo_ids": pa.list_(pa.string()),
    "slots": pa.list_(pa.int64()),
    "cameras": pa.list_(pa.struct(CAMERA_FIELDS | _OF_A_VIEW)),
    "known": pa.list_(pa.list_(pa.float64())),
    "group_state": pa.string(),
}


class Merged(BaseModel, frozen=True):
    """Written last by a merge."""

    by: str
    results: str
    """A hash of the results that were merged."""


class Rooms(Run):
    """A room's row is its first photo's, with the joint scene. Its file has the number of its group's first shard."""

    TABLE, FIELDS = "rooms", pa.schema([*SCHEMA, *pa.schema(_ADDED)])

    def __init__(self, photos: Run) -> None:
        own = photos.header.carried_names
        renamed = carried_names(list(own.values()), ours=self.FIELDS.names)
        names = {column: renamed[name] for column, name in own.items()}
        super().__init__(photos.folder, photos.header.model_copy(update={"carried_names": names}))
        self._photos = photos

    @classmethod
    def open(cls, location: str | Path) -> Self:
        """As they are, finished or not."""
        return cls(Run.open(location))

    @property
    def photos(self) -> Run:
        return self._photos

    def members(self, shard: int, ids: list[str]) -> dict[str, list[tuple[int, str]]]:
        rows = self.results(shard, ["id", "slots", "photo_ids"]).filter(pc.field("id").isin(ids)).to_pylist()
        shards = ([slot // SHARD_CAPACITY for slot in row["slots"]] for row in rows)
        return {row["id"]: list(zip(next(shards), row["photo_ids"], strict=True)) for row in rows}

    def rows_showing(self, photo_ids: list[str]) -> list[str]:
        rows = pa.concat_tables(self.results(shard, ["id", "photo_ids"]) for shard in self.shards()).combine_chunks()
        places = pc.index_in(pa.array(photo_ids), pc.list_flatten(rows["photo_ids"]))
        return list(rows["id"].take(pc.list_parent_indices(rows["photo_ids"]).take(places)).to_pylist())

    def scene(self, row: Row) -> Scene:
        return scene_from(row, self.mesh, self.folder / "meshes", row["cameras"])

    def results_state(self) -> str:
        done = sorted((shard, record.fingerprint, record.counts) for shard, record in self.done().items())
        return short_hash(repr((done, self.header.carried)).encode())

    def mark_unfinished(self) -> None:
        self.folder.remove(_RECORD)

    def mark_finished(self, record: Merged) -> None:
        self.folder.write(_RECORD, record.model_dump_json().encode())

    def check_finished(self) -> None:
        if (text := self.folder.read(_RECORD)) is None:
            raise UsageError(
                f"{self.folder} has not been merged. Run `dollhouse merge {self.folder} --by COLUMN` first."
            )
        if (record := Merged.model_validate_json(text)).results != self.results_state():
            raise UsageError(
                f"{self.folder} has changed since it was merged. Run `dollhouse merge` again, by {record.by}."
            )


def open_run(location: str | Path, merged: bool) -> Run:
    """A run's photos or, if `merged`, its rooms, which must be up to date."""
    if not merged:
        return Run.open(location)
    (rooms := Rooms.open(location)).check_finished()
    return rooms
