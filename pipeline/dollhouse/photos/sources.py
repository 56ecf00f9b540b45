"""Listing the photos that a user's sources name. Listing streams, and keeps only the ids in memory."""

import glob
import hashlib
import os
import posixpath
import re
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.files import absolute, locate
from dollhouse.photos.decoding import SUFFIXES
from dollhouse.photos.entries import Entry
from dollhouse.photos.manifests import carried_columns, manifest_entries
from dollhouse.tables import TABLE_SUFFIXES
from dollhouse.walking import files_below, stamp_of


class Sources:
    """Photos, folders, globs, tar shards and manifests, local or remote."""

    def __init__(self, sources: Iterable[str | Path]) -> None:
        self._roots = [root for source in dict.fromkeys(map(absolute, sources)) for root in _expand(source)]
        if not self._roots:
            raise UsageError("No source was named. Name photos, folders, globs, tar shards or manifests.")

    def carried(self) -> pa.Schema:
        """The manifests' other columns."""
        schemas = [pa.schema(carried_columns(root)) for root, _, info in self._roots if _is_manifest(root, info)]
        try:
            return pa.unify_schemas([pa.schema([]), *schemas])
        except pa.ArrowException as error:
            raise UsageError(f"The manifests disagree on a column's type ({error}). Make them agree.") from error

    def __iter__(self) -> Iterator[Entry]:
        """Each photo once, in a fixed order; a manifest that repeats a path gets an entry for each row."""
        seen: set[int] = set()
        for entry in (entry for root in self._roots for entry in _entries(*root)):
            key = _hash(entry.path)
            while key in seen and entry.carried is not None:
                key = _hash(f"{key}")
            if key not in seen:
                seen.add(key)
                yield entry._replace(id=f"{key:016x}")
        if not seen:
            named = ", ".join(root for root, _, _ in self._roots[:3])
            raise UsageError(f"No photos in {named}. Folders are searched for {' '.join(sorted(SUFFIXES))} and .tar.")


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def _expand(source: str) -> Sequence[tuple[str, str, dict[str, Any]]]:
    """What a source names: each location, the folder that names are relative to, and fsspec's facts."""
    system, path = locate(source)
    if system.exists(path):
        info = system.info(path)
        return [(source.rstrip("/"), source.rstrip("/") if _is_folder(info) else posixpath.dirname(source), info)]
    if not glob.has_magic(source):
        raise UsageError(f"{source} does not exist. Name a photo, folder, glob, tar shard or manifest.")
    folder, scheme = posixpath.dirname(re.split(r"[*?[]", source)[0]), source.removesuffix(path)
    wanted = (*SUFFIXES, *TABLE_SUFFIXES, ".tar")
    found = [
        (scheme + match, folder, info)
        for match, info in sorted(system.glob(path, detail=True).items())
        if "/." not in (scheme + match).removeprefix(folder) and (_is_folder(info) or match.lower().endswith(wanted))
    ]
    if not found:
        raise UsageError(f"Nothing matches {source}. Check the pattern; ** reaches into subfolders.")
    return found


def _is_folder(info: dict[str, Any]) -> bool:
    return bool(info["type"] == "directory")


def _is_manifest(location: str, info: dict[str, Any]) -> bool:
    return location.lower().endswith(TABLE_SUFFIXES) and not _is_folder(info)


def _entries(location: str, folder: str, info: dict[str, Any]) -> Iterator[Entry]:
    if _is_manifest(location, info):
        yield from manifest_entries(location)
        return
    for path, stamp in files_below(location, (*SUFFIXES, ".tar")) if _is_folder(info) else [(location, stamp_of(info))]:
        text = os.fsencode(path).decode(errors="backslashreplace")
        name = posixpath.splitext(text.removeprefix(folder).lstrip("/"))[0]
        yield from _members(path, name, stamp) if path.lower().endswith(".tar") else [Entry(text, name, stamp)]


def _members(archive: str, name: str, stamp: str | None) -> Iterator[Entry]:
    """The pictures in a plain tar file, by where their bytes lie, so that nothing is ever unpacked."""
    system, path = locate(archive)
    version = (stamp or stamp_of(system.info(path))).partition(":")[2]
    try:
        with system.open(path, "rb") as file, tarfile.open(fileobj=file, mode="r:") as tar:
            for member in tar:
                inner = posixpath.normpath(f"/{member.name}").lstrip("/")
                if member.isfile() and "/." not in f"/{inner}" and inner.lower().endswith(tuple(SUFFIXES)):
                    place = archive, member.offset_data, member.size
                    stem = f"{name}/{posixpath.splitext(inner)[0]}"
                    yield Entry(f"{archive}/{inner}", stem, f"{member.size}:{version}", None, *place)
    except tarfile.TarError:  # listed as a file, which then fails with its own row
        yield Entry(archive, name, stamp)
