"""One photo's room, out of a stored run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from dollhouse.appearance.masks import Masks
from dollhouse.catalog.catalog import Catalog, built_in_catalog
from dollhouse.cues.arrays import MAPS
from dollhouse.cues.stored import read_cues
from dollhouse.errors import DollhouseError, UsageError
from dollhouse.exporting.backdrop import matched_files
from dollhouse.io.files import Folder
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry
from dollhouse.photos.limits import MOST_JPEG_PIXELS
from dollhouse.retrieval.index import Index
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row
from dollhouse.store.run import Run
from dollhouse.store.selection import entries_by_id, named, require_rooms, rows_of


@dataclass(frozen=True, eq=False)
class StoredRoom:
    """What only some commands need is read when first used."""

    run: Run
    row: Row
    slot: int
    entry: Entry

    @classmethod
    def open(cls, run: str | Path, photo: str | Path) -> Self:
        """The room of a photo named by its id, path or unique file name."""
        table = Index(opened := Run.open(run)).table(["id", "path", "name", "status", "reason", "shard"])
        require_rooms(table := table.take(named(table, [str(photo)])))
        (row,) = rows_of(opened, table)
        return cls(opened, row, *entries_by_id(opened, table)[row["id"]])

    @cached_property
    def scene(self) -> Scene:
        return self.run.scene(self.row).with_cues(read_cues(self.run, self.slot, self.entry.content, MAPS))

    @cached_property
    def file(self) -> bytes | None:
        """The photo's bytes, unless it has gone or changed."""
        return next(matched_files([self.entry]))

    @cached_property
    def masks(self) -> Masks:
        """On the photo at its full size."""
        if not self.file:
            raise DollhouseError(
                f"{self.row['path']} has moved or changed since it was matched. Put it back, or match it again."
            )
        if not (cues := self.scene.observations[0].cues):
            raise DollhouseError(f"The run lacks the cues of {self.row['path']}. Run `dollhouse match` on it again.")
        return Masks(self.scene, cues, decode(self.file, MOST_JPEG_PIXELS).pixels)

    def pieces_named(self, words: list[str]) -> list[str]:
        """The names of those that each of some names or categories stands for."""
        names = []
        for word in ("_".join(word.lower().replace("-", " ").split()) for word in words):
            if not (own := [item.name for item in self.scene.objects if word in (item.name, item.category)]):
                present = ", ".join(item.name for item in self.scene.objects) or "no pieces"
                raise UsageError(f"The room has no {word!r}. It has {present}.")
            names += own
        return names

    def catalog(self, other: str | Path | None) -> Catalog:
        """The run's, unless another is named."""
        if not (location := other or self.run.header.catalog):
            return built_in_catalog()
        if not other and not Folder.at(location).exists():
            raise UsageError(f"The run's catalog is no longer at {location}. Say where it is with --catalog.")
        return Catalog.load(Folder.at(location))
