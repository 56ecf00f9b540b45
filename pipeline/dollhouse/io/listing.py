"""Listing the files below a local or remote folder."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from dollhouse.errors import UsageError
from dollhouse.io.files import OUTPUT_MARKER, locate


def stamp_of(info: Mapping[str, Any]) -> str:
    """From what fsspec says about a file; each file system has its own name for the version."""
    version = info.get("mtime") or info.get("ETag") or info.get("etag") or info.get("generation") or ""
    return f"{info['size'] or 0}:{version}"


def files_below(
    folder: str, wanted: tuple[str, ...], visited: set[str] | None = None
) -> Iterator[tuple[str, str | None]]:
    """The locations and stamps of files with those endings, outside Dollhouse's own output folders.

    Hidden files are passed over: macOS leaves a `._` twin beside each file on a shared disk.
    """
    listing, visited = _list(folder), visited or set()
    if (real := os.path.realpath(folder)) in visited or (visited and OUTPUT_MARKER in listing):
        return
    visited.add(real)
    for name in sorted(listing):
        is_folder, stamp = listing[name]
        if is_folder and not name.startswith("."):
            yield from files_below(f"{folder}/{name}", wanted, visited)
        elif not name.startswith(".") and name.lower().endswith(wanted):
            yield f"{folder}/{name}", stamp


def _list(folder: str) -> dict[str, tuple[bool, str | None]]:
    """By name: whether it is a folder, and its stamp."""
    system, path = locate(folder)
    try:
        if "://" not in folder:  # fsspec would hold a dictionary for each of a million files
            with os.scandir(path) as items:
                return {item.name: (item.is_dir(), _local_stamp(item)) for item in items}
        infos = [info for info in system.ls(path, detail=True) if info["name"].rstrip("/") != path]
        return {
            posixpath.basename(info["name"].rstrip("/")): (info["type"] == "directory", stamp_of(info))
            for info in infos
        }
    except PermissionError as error:
        raise UsageError(f"{folder} may not be listed. Fix its permissions, or name other folders.") from error


def _local_stamp(item: os.DirEntry[str]) -> str | None:
    try:
        status = item.stat()
    except OSError:  # a dead link, which becomes a failed row
        return None
    return stamp_of({"size": status.st_size, "mtime": status.st_mtime})
