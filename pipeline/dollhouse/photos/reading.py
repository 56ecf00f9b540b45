"""A listed photo's bytes, from wherever they are. Whatever is wrong with one entry is an `UnreadablePhotoError`."""

import atexit
import errno
import re
import stat
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from dollhouse.errors import UnreadablePhotoError
from dollhouse.io.files import locate, on_disk
from dollhouse.io.listing import stamp_of
from dollhouse.photos.archives import DAMAGE, CompressedTarReader, ZipReader, archive_suffix
from dollhouse.photos.embedded import ParquetReader
from dollhouse.photos.entries import Entry, member_stamp
from dollhouse.photos.limits import USUAL_LIMITS, WebLimits, check_size

if TYPE_CHECKING:
    from dollhouse.photos.web import Download

_AHEAD = 24  # downloads in waiting: at a few photos a second, enough to bridge a retry
_OTHER_MACHINES_DRIVE = re.compile(r"./[A-Za-z]:/")


class Fetched(NamedTuple):
    """A file's bytes, and its stamp."""

    data: bytes
    stamp: str | None


Read = Callable[[], Fetched]
"""Waits for one photo."""


def read_photo(entry: Entry) -> bytes:
    return next(reads([entry]))().data


def reads(entries: Iterable[Entry], limits: WebLimits = USUAL_LIMITS) -> Iterator[Read]:
    """A way to read each entry, in order. Downloads start well before their turn."""
    waiting: deque[Read] = deque()
    for entry in entries:
        waiting.append(_downloading(entry, limits) if entry.on_web else partial(_read, entry))
        if len(waiting) > _AHEAD:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _downloading(entry: Entry, limits: WebLimits) -> Read:
    from dollhouse.photos.web import download  # aiohttp takes a tenth of a second to import

    started: Future[Download] = download(entry.location, limits)
    return lambda: Fetched(*started.result())


def current_stamp(entry: Entry) -> str:
    """Of a photo that is not `on_web`."""
    with _explained(entry):
        system, path = locate(on_disk(entry.location))
        stamp = stamp_of(system.info(path))
    return member_stamp(entry.length, stamp) if entry.archive else stamp


def open_file(entry: Entry) -> IO[bytes]:
    """The file at an entry's `location`."""
    system, path = locate(on_disk(entry.location))
    return system.open(path, "rb")


def _read(entry: Entry) -> Fetched:
    with _explained(entry):
        check_size(int((entry.stamp or "0").partition(":")[0]))
        if entry.archive and archive_suffix(entry.archive) != ".tar":
            return Fetched(_OPEN_ARCHIVE.read(entry), entry.stamp)
        system, path = locate(on_disk(entry.location))
        if entry.archive:
            return Fetched(system.cat_file(path, entry.offset, entry.offset + entry.length), entry.stamp)
        if "://" in entry.path:
            return Fetched(system.cat_file(path), entry.stamp)
        if not stat.S_ISREG((file := Path(path)).stat().st_mode):  # reading a pipe would never end
            raise UnreadablePhotoError("The path is not a regular file. Name a picture.")
        return Fetched(file.read_bytes(), entry.stamp)


@contextmanager
def _explained(entry: Entry) -> Iterator[None]:
    """Only an object store that has dropped out is passed on, since it is no fault of one entry."""
    if entry.problem:
        raise UnreadablePhotoError(entry.problem)
    try:
        yield
    except UnreadablePhotoError:
        raise
    except Exception as error:  # each file system has errors of its own
        if {"ConnectionError", "HTTPClientError"} & _botocore_kinds(error):
            raise
        raise UnreadablePhotoError(_reason(error, entry)) from None


def _botocore_kinds(error: Exception) -> set[str]:
    return {kind.__name__ for kind in type(error).__mro__ if kind.__module__.startswith("botocore")}


def _reason(error: Exception, entry: Entry) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        if _OTHER_MACHINES_DRIVE.search(entry.path):
            return "There is no such file: the path is on a Windows drive. Write it relative to the manifest."
        return "There is no such file. Check the path."
    if isinstance(error, PermissionError):
        return "Permission is denied. Check the path."
    if isinstance(error, DAMAGE):
        return f"Its archive cannot be read: {error}. Copy it again."
    if getattr(error, "errno", None) == errno.ENAMETOOLONG:
        return "The path is too long for the file system. Check it."
    return f"The file cannot be read: {str(getattr(error, 'strerror', None) or error).rstrip('.')}. Check the path."


class _OpenArchive(threading.local):
    """The last archive stays open, since the next shard most likely goes on where this one stops."""

    def __init__(self) -> None:
        self._files = ExitStack()
        self._key: tuple[str | None, ...] | None = None
        self._reader: Any = None
        atexit.register(self._files.close)

    def read(self, entry: Entry) -> bytes:
        key = entry.location, entry.column, (entry.stamp or "").partition(":")[2]
        reusable, self._key = key == self._key, None  # a reader that fails is not used again
        if not reusable:
            self._reader = _reader_for(entry)(partial(self._open, entry))
        data = self._reader.read(entry)
        self._key = key
        return data

    def _open(self, entry: Entry) -> IO[bytes]:
        self._files.close()
        return self._files.enter_context(open_file(entry))


def _reader_for(entry: Entry) -> type[ParquetReader | ZipReader | CompressedTarReader]:
    if entry.column:
        return ParquetReader
    return ZipReader if archive_suffix(entry.archive or "") == ".zip" else CompressedTarReader


_OPEN_ARCHIVE = _OpenArchive()
