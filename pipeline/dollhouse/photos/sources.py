"""Listing the photos that a user's sources name. Listing streams, and keeps only a hash of each path in memory."""

import glob
import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dollhouse.errors import UnreadablePhotoError, UsageError
from dollhouse.io.files import absolute, locate
from dollhouse.io.listing import files_below, stamp_of
from dollhouse.io.tables.columns import Columns
from dollhouse.io.tables.reading import TABLE_SUFFIXES, NoKeyColumnError
from dollhouse.photos.archives import ARCHIVE_SUFFIXES, archive_entries, archive_suffix
from dollhouse.photos.decoding import SUFFIXES
from dollhouse.photos.entries import Entry, place_key
from dollhouse.photos.manifests import PhotoTable, photo_name
from dollhouse.photos.reading import current_stamp, open_file
from dollhouse.urls import file_name, is_web, public

_IN_FOLDERS = (*SUFFIXES, *ARCHIVE_SUFFIXES, ".parquet")


class _Root(NamedTuple):
    """A file or a folder that a source names."""

    location: str
    base: str
    """The folder that names are relative to."""
    stamp: str | None = None
    is_folder: bool = False
    by_chance: bool = False
    """Whether a pattern matched it without asking for its kind of file."""


class Sources:
    """Photos, folders, globs, archives and tables, local or remote."""

    def __init__(self, sources: Iterable[str | Path], path_column: str | None = None) -> None:
        roots = {root.location: root for source in map(absolute, sources) for root in _expand(source)}
        if not roots:
            raise UsageError("No source was named. Name photos, folders, globs, archives or manifests.")
        self._path_column, self._named = path_column, list(roots)[:3]
        self._manifests: list[PhotoTable] = []
        self._others: list[_Root | PhotoTable] = []
        self.columns = Columns()
        """What is carried. Sidecars add to it while they are listed."""
        for root in roots.values():
            if root.is_folder or not _is_table(root.location):
                self._others.append(root)
            elif table := self._table(root):
                (self._others if table.holds_photos else self._manifests).append(table)
                self.columns.add_fields(table.carried)

    def _table(self, root: _Root) -> PhotoTable | None:
        try:
            return PhotoTable(_file(root.location, root.base, root.stamp), self._path_column)
        except NoKeyColumnError:
            if root.by_chance:
                return None
            raise

    def listings(self) -> Iterator[Iterator[Entry]]:
        """Streams of entries, in none of which a place comes twice. A later one may add to what an earlier one says.

        Manifests that share a column are parts of one list, in which every row is an entry. Other sources come last.
        """
        streams = [_rows_once(group) for group in _sharing_columns(self._manifests)]
        listed = False
        for stream in (*streams, self._stored_photos()):
            if first := next(stream, None):
                listed = True
                yield _numbered(itertools.chain([first], stream))
        if not listed:
            named = ", ".join(map(public, self._named))
            raise UsageError(f"No photos in {named}. Folders are searched for {' '.join(sorted(_IN_FOLDERS))}.")

    def entries(self) -> list[Entry]:
        """Each photo once, as it is first listed."""
        entries: dict[str, Entry] = {}
        for entry in itertools.chain.from_iterable(self.listings()):
            entries.setdefault(entry.id, entry)
        return list(entries.values())

    def _stored_photos(self) -> Iterator[Entry]:
        opened = {place_key(source.path) for source in self._others if isinstance(source, PhotoTable)}
        for source in self._others:
            if isinstance(source, PhotoTable):
                yield from source
                continue
            files = files_below(source.location, _IN_FOLDERS) if source.is_folder else [(source.location, source.stamp)]
            for location, stamp in files:
                file = _file(location, source.base, stamp)
                if file.place not in opened:
                    opened.add(file.place)
                    yield from self._photos_in(file)

    def _photos_in(self, file: Entry) -> Iterator[Entry]:
        if archive_suffix(file.path):
            for entry in archive_entries(file, partial(open_file, file)):
                self.columns.add_values(entry.carried or {})
                yield entry
        elif not _is_table(file.path):
            yield file
        elif table := self._dataset(file):
            self.columns.add_fields(table.carried)
            yield from table

    def _dataset(self, file: Entry) -> PhotoTable | None:
        """A Parquet file in a folder counts only if it holds pictures."""
        with suppress(UsageError):
            if (table := PhotoTable(file, self._path_column)).holds_photos:
                return table
        return None


def _is_table(location: str) -> bool:
    return file_name(location).lower().endswith(TABLE_SUFFIXES)


def _file(location: str, base: str, stamp: str | None) -> Entry:
    """An archive's name loses both of its endings."""
    name, suffix = photo_name(public(location), base), archive_suffix(location)
    file = Entry.at(location, name[: -len(".tar")] if suffix and suffix.count(".") > 1 else name, stamp=stamp)
    if is_web(location) and (suffix or file_name(location).lower().endswith(".parquet")):
        with suppress(UnreadablePhotoError):
            return file._replace(stamp=current_stamp(file))
    return file


def _expand(source: str) -> list[_Root]:
    if is_web(source):
        return [_Root(source, "")]
    system, path = locate(source)
    if system.exists(path):
        info, source = system.info(path), source.rstrip("/")
        if info["type"] == "directory":
            return [_Root(source, source, is_folder=True)]
        return [_Root(source, posixpath.dirname(source), stamp_of(info))]
    if not glob.has_magic(source):
        raise UsageError(f"{public(source)} does not exist. Name a photo, folder, glob, archive or manifest.")
    base, scheme = posixpath.dirname(re.split(r"[*?[]", source)[0]), source.removesuffix(path)
    matches = {scheme + match: info for match, info in sorted(system.glob(path, detail=True).items())}
    roots = [
        _Root(location, base, stamp_of(info), info["type"] == "directory", by_chance=not _is_table(source))
        for location, info in matches.items()
        if "/." not in location.removeprefix(base)
        and (info["type"] == "directory" or location.lower().endswith((*_IN_FOLDERS, *TABLE_SUFFIXES)))
        # img2dataset lists each shard's URLs beside it, and Excel locks a file with a twin
        and not (_is_table(location) and (f"{posixpath.splitext(location)[0]}.tar" in matches or "/~$" in location))
    ]
    if not roots:
        raise UsageError(f"Nothing matches {public(source)}. Check the pattern; ** reaches into subfolders.")
    return roots


def _sharing_columns(tables: list[PhotoTable]) -> list[list[PhotoTable]]:
    groups: list[tuple[set[str], list[PhotoTable]]] = []
    for table in tables:
        names = {field.name for field in table.carried}
        group = next((group for group in groups if group[0] & names or group[0] == names), None)
        if group is None:
            groups.append((names, [table]))
        else:
            group[1].append(table)
    return [members for _, members in groups]


def _rows_once(tables: list[PhotoTable]) -> Iterator[Entry]:
    """All rows, but for those that an earlier table has word for word."""
    first_table: dict[int, int] = {}
    for number, table in enumerate(tables):
        for entry in table:
            row = place_key(repr((entry.path, entry.focal_px, entry.carried))) if len(tables) > 1 else 0
            if first_table.setdefault(row, number) == number:
                yield entry


def _numbered(entries: Iterator[Entry]) -> Iterator[Entry]:
    """With their `repeat`, and the id that they get if they are new."""
    counts: dict[int, int] = {}
    for entry in entries:
        key = entry.place
        repeat = counts[key] = counts.get(key, -1) + 1
        yield entry._replace(repeat=repeat, id=f"{place_key(entry.path, repeat) if repeat else key:016x}")
