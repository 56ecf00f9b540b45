"""Finding the 3D files, tables and runs that a user's sources name."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dollhouse.catalog.importing.scanning import FUTURE_MODEL, LIBRARY, SUFFIXES, Task
from dollhouse.catalog.importing.sheets import SHEET_SUFFIXES, Facts, read_sheet
from dollhouse.errors import UsageError
from dollhouse.io.files import Folder, absolute, locate
from dollhouse.io.listing import files_below
from dollhouse.io.tables.reading import NoKeyColumnError
from dollhouse.meshes.readers.houses import COMPANIONS
from dollhouse.store.run import HEADER

_NOT_READ = (".fbx", ".skp", ".blend", ".3ds", ".max", ".usdz", ".stl", ".ply")  # listed, so that the report says so
_LIBRARY_BYTES_PER_TASK = 3_000_000


@dataclass
class Listing:
    """The work of a build."""

    tasks: list[Task] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    facts: dict[str, Facts] = field(default_factory=dict)
    """By what a row calls its model."""
    notes: list[tuple[str, str]] = field(default_factory=list)

    def facts_for(self, root: str, name: str) -> Facts | None:
        """The row that names the file by the longest end of its path, with or without the ending."""
        steps = f"{root}/{name}".split("/")
        ends = ("/".join(steps[first:]) for first in range(len(steps)))
        return next(
            (row for end in ends for key in (end, posixpath.splitext(end)[0]) if (row := self.facts.get(key))), None
        )


def list_sources(sources: Sequence[str | Path]) -> Listing:
    listing, files = Listing(), dict[str, tuple[str, str]]()
    for source in dict.fromkeys(absolute(source).rstrip("/") for source in sources):
        system, path = locate(source)
        if not system.exists(path):
            raise UsageError(f"{source} does not exist. Name 3D files, folders of them, tables or runs.")
        if not system.isdir(path):
            root, _, name = source.rpartition("/")
            files.setdefault(source, (root, name))
        elif Folder(source).read(HEADER):
            listing.runs.append(source)
        else:
            for location, _ in files_below(source, (*SUFFIXES, *SHEET_SUFFIXES, *_NOT_READ)):
                files.setdefault(location, (source, location.removeprefix(f"{source}/")))
    for location in [location for location in files if location.lower().endswith(SHEET_SUFFIXES)]:
        try:
            listing.facts |= {facts.model: facts for facts in read_sheet(location)}
        except NoKeyColumnError:
            if location in map(absolute, sources):
                raise
            listing.notes.append((files[location][1], "passed over, since it has no `model` column"))
        del files[location]
    for location, (root, name) in files.items():
        folder, _, file = location.rpartition("/")
        if file not in COMPANIONS and (file == FUTURE_MODEL or f"{folder}/{FUTURE_MODEL}" not in files):
            system, path = locate(location)
            shares = system.size(path) // _LIBRARY_BYTES_PER_TASK + 1 if file.lower().endswith(LIBRARY) else 1
            listing.tasks += [Task(root, name, listing.facts_for(root, name), i, shares) for i in range(shares)]
    if not (listing.tasks or listing.runs):
        raise UsageError(f"No 3D files were found. Folders are searched for {' '.join(SUFFIXES)}.")
    return listing
