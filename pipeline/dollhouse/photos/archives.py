"""Photos inside tar and zip files. Nothing is ever unpacked to disk."""

import bz2
import gzip
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, NamedTuple

import pyarrow as pa

from dollhouse.errors import UnreadablePhotoError
from dollhouse.photos.decoding import SUFFIXES
from dollhouse.photos.entries import Entry, content_hash, member_stamp
from dollhouse.photos.limits import MOST_BYTES
from dollhouse.photos.sidecars import MOST_SIDECAR_BYTES, with_sidecar
from dollhouse.urls import file_name

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    **dict.fromkeys((".tar.gz", ".tgz"), gzip.open),
    **dict.fromkeys((".tar.bz2", ".tbz2"), bz2.open),
    **dict.fromkeys((".tar.xz", ".txz"), lzma.open),
    ".tar.zst": partial(pa.CompressedInputStream, compression="zstd"),
}
_NOT_READ = (".7z", ".rar")
ARCHIVE_SUFFIXES = (".tar", ".zip", *_DECOMPRESSORS, *_NOT_READ)

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)
"""What the readers raise for a broken archive."""

_SKIPPED_AT_ONCE = 1 << 22
_ENCRYPTED = 0x1  # of a zip member's flags


class _Member(NamedTuple):
    name: str
    offset: int
    size: int
    read: Callable[[], bytes]
    """Valid until the next member is asked for."""


def archive_suffix(location: str) -> str | None:
    name = file_name(location).lower()
    return next((suffix for suffix in ARCHIVE_SUFFIXES if name.endswith(suffix)), None)


def archive_entries(archive: Entry, open_file: Callable[[], IO[bytes]]) -> list[Entry]:
    """The pictures, with what their sidecars say. What cannot be looked into becomes an entry with a problem."""
    suffix = archive_suffix(archive.path) or ""
    if suffix in _NOT_READ:
        return [archive._replace(problem=f"{suffix} archives are not read. Unpack it, or make it a zip or tar file.")]
    entries, sidecars, broken = dict[str, Entry](), dict[str, bytes](), []
    try:
        with open_file() as file:
            for member in _zip_members(file) if suffix == ".zip" else _tar_members(file, suffix):
                inner = posixpath.normpath("/" + member.name.replace("\\", "/")).lstrip("/")
                stem, ending = posixpath.splitext(inner)
                if "/." in f"/{inner}":
                    continue
                if ending.lower() == ".json" and member.size <= MOST_SIDECAR_BYTES:
                    with suppress(UnreadablePhotoError):
                        sidecars[stem] = member.read()
                elif ending.lower() in SUFFIXES:
                    entries[inner] = _picture(archive, inner, member, hashed=suffix in _DECOMPRESSORS)
                elif archive_suffix(inner):
                    problem = "An archive inside another is not read. Unpack the outer one."
                    entries[inner] = archive.member(inner, stem, problem=problem)
    except (*DAMAGE, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        broken.append(archive._replace(problem=f"The archive cannot be read to its end ({cause}). Copy it again."))
    return [with_sidecar(entry, inner, sidecars) for inner, entry in entries.items()] + broken


def _picture(archive: Entry, inner: str, member: _Member, hashed: bool) -> Entry:
    """A compressed file's pictures are hashed as they pass, which saves unpacking it once more."""
    return archive.member(
        inner,
        posixpath.splitext(inner)[0],
        stamp=member_stamp(member.size, archive.stamp),
        offset=member.offset,
        length=member.size,
        content=content_hash(member.read()) if hashed and member.size <= MOST_BYTES else None,
    )


def _tar_members(file: IO[bytes], suffix: str) -> Iterator[_Member]:
    stream, mode = (_DECOMPRESSORS[suffix](file), "r|") if suffix in _DECOMPRESSORS else (file, "r:")
    with tarfile.open(fileobj=stream, mode=mode) as tar:  # type: ignore[call-overload]
        for info in tar:
            if info.isfile():
                yield _Member(info.name, info.offset_data, info.size, tar.extractfile(info).read)


def _zip_members(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for number, info in enumerate(archive.infolist()):
            if not info.is_dir():
                yield _Member(info.filename, number, info.file_size, partial(_unzipped, archive, info))


def _unzipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise UnreadablePhotoError("The archive has a password. Unpack it first.")
    try:
        return archive.read(info)
    except NotImplementedError:
        raise UnreadablePhotoError("The archive's kind of compression is not read. Unpack it first.") from None


class ZipReader:
    """Keeps a zip file's directory at hand."""

    def __init__(self, open_file: Callable[[], IO[bytes]]) -> None:
        self._archive = zipfile.ZipFile(open_file())

    def read(self, entry: Entry) -> bytes:
        members = self._archive.infolist()
        if entry.offset >= len(members) or members[entry.offset].file_size != entry.length:
            raise EOFError("it has changed")
        return _unzipped(self._archive, members[entry.offset])


class CompressedTarReader:
    """Unpacks onwards from the last photo, so that reading photos in order unpacks the file once."""

    def __init__(self, open_file: Callable[[], IO[bytes]]) -> None:
        self._open_file = open_file
        self._stream: Any = None
        self._position = 0

    def read(self, entry: Entry) -> bytes:
        if self._stream is None or entry.offset < self._position:
            self._stream = _DECOMPRESSORS[archive_suffix(entry.archive or "") or ""](self._open_file())
            self._position = 0
        while self._position < entry.offset:
            self._take(min(entry.offset - self._position, _SKIPPED_AT_ONCE))
        return self._take(entry.length)

    def _take(self, count: int) -> bytes:
        if len(data := self._stream.read(count)) < count:
            raise EOFError("it ends too soon")
        self._position += count
        return data
