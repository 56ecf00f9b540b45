"""Where Dollhouse's own files live, and folders on anything that fsspec reaches."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import fsspec

from dollhouse.errors import DollhouseError, UsageError
from dollhouse.urls import encoded, is_web

SCRATCH = ".scratch"
OUTPUT_MARKER = ".dollhouse"
"""A file that marks a folder as our own output, so that its overlays are never listed as photos."""

_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")

_PACKAGE = Path(__file__).parents[1]
_LOCAL = fsspec.filesystem("file")

SHIPPED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1] / "catalog"
"""The catalog, weights and samples: inside the package in a wheel, at the top of a checkout."""


def short_hash(content: bytes) -> str:
    """Twenty hexadecimal digits that stand for some content."""
    return hashlib.sha256(content).hexdigest()[:20]


def cache_folder() -> Path:
    """The folder for files that can be rebuilt at any time."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dollhouse"


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` in one step if the block succeeds.

    The temporary file lies in `scratch`, which must be on the same file system, or else beside `path`.
    """
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}{path.suffix}"
    temporary.parent.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def absolute(location: str | Path) -> str:
    """A URL as it is; a local path made absolute, so that it means the same to every process.

    On every platform the result has forward slashes, on which the rest of Dollhouse relies.
    """
    text = str(location)
    if text.startswith("file://"):
        text = _SLASH_BEFORE_DRIVE.sub("", text.removeprefix("file://"))
    if "://" in text:
        return text
    return os.path.abspath(os.path.expanduser(text)).replace(os.sep, "/")  # noqa: PTH100, PTH111 - links stay


def joined(folder: str, path: str) -> str:
    """A path that may be relative to a folder, as an absolute location."""
    return absolute(path if "://" in path or os.path.isabs(path) else f"{folder}/{path}")  # noqa: PTH117


def is_inside(path: str, folder: str) -> bool:
    """Whether a local path stays below a folder when links are followed."""
    path, folder = (os.path.normcase(os.path.realpath(item)) for item in (path, folder))
    return path.startswith(folder.rstrip(os.sep) + os.sep)


def printable(path: str) -> str:
    """A local path as valid text: bytes that are not UTF-8 are written like `\\xe9`."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def on_disk(path: str) -> str:
    """The reverse of `printable`."""
    if "\\x" not in path or os.path.lexists(path):
        return path
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda found: bytes.fromhex(found[1].decode()), path.encode()))


def locate(location: str) -> tuple[Any, str]:
    """The fsspec file system of an absolute location, and the path on it."""
    if is_web(location):
        return fsspec.filesystem("http", encoded=True, client_kwargs={"trust_env": True}), encoded(location)
    protocol = location.partition("://")[0] if "://" in location else "file"
    try:
        system = fsspec.filesystem(protocol, use_listings_cache=False) if protocol != "file" else _LOCAL
    except (ImportError, ValueError) as error:
        remedy = 'In the checkout, run `pip install ".[s3]"`.' if protocol == "s3" else f"fsspec says: {error}"
        raise UsageError(f"{protocol}:// locations cannot be opened here. {remedy}") from error
    return system, location if protocol == "file" else system._strip_protocol(location)


@dataclass(frozen=True)
class Folder:
    """A local or remote folder whose files are only ever replaced whole."""

    location: str

    @classmethod
    def at(cls, location: str | Path) -> Self:
        return cls(absolute(location).rstrip("/") or "/")

    def __str__(self) -> str:
        return self.location

    def __truediv__(self, name: str) -> Self:
        return type(self)(f"{self.location}/{name}")

    @property
    def local(self) -> Path | None:
        """The folder's path, if it is on this machine's file system."""
        return None if "://" in self.location else Path(self.location)

    def exists(self) -> bool:
        system, path = locate(self.location)
        return bool(system.exists(path))

    def is_file(self) -> bool:
        system, path = locate(self.location)
        return bool(system.isfile(path))

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if there is no such file."""
        system, path = locate(f"{self.location}/{name}")
        try:
            return Path(path).read_bytes() if system is _LOCAL else system.cat_file(path)
        except FileNotFoundError, NotADirectoryError:
            return None

    def read_all(self, names: list[str] | None = None) -> dict[str, bytes]:
        """The content of those files, or of all, by name; a remote store is asked for many at once."""
        system, path = locate(self.location)
        names = names or [name for name in self.names() if not name.startswith(".")]
        contents = (
            system.cat_ranges([f"{path}/{name}" for name in names], None, None, on_error="raise") if names else []
        )
        return dict(zip(names, contents, strict=True))

    def require(self, name: str) -> bytes:
        """The content of a file that must be there."""
        if (content := self.read(name)) is None:
            raise DollhouseError(f"{self.location}/{name} is missing. Restore it, or build {self.location} anew.")
        return content

    def write(self, name: str, content: bytes) -> None:
        """Replace a file in one step."""
        if self.local:
            with self.writing(name) as file:
                file.write(content)
        else:
            system, path = locate(f"{self.location}/{name}")
            system.pipe_file(path, content)

    def write_private(self, name: str, content: bytes) -> None:
        """Like `write`, for a file that only its owner may read. An object store has its own rules of access."""
        if not self.local:
            return self.write(name, content)
        with replacing(self.local / name, self.local / SCRATCH) as temporary:
            temporary.touch(mode=0o600)
            temporary.write_bytes(content)
        return None

    def write_alone(self, name: str, content: bytes) -> None:
        """Like `write`, in a folder that is not ours, and so gets no `.scratch`."""
        with self.writing(name, alone=True) as file:
            file.write(content)

    @contextmanager
    def writing(self, name: str, alone: bool = False) -> Iterator[IO[bytes]]:
        """A file that replaces `name` if the block succeeds. Unless `alone`, a local one waits in `.scratch`."""
        if self.local:
            scratch = None if alone else self.local / SCRATCH
            with replacing(self.local / name, scratch) as temporary, temporary.open("wb") as file:
                yield file
        else:
            system, path = locate(f"{self.location}/{name}")
            with system.transaction, system.open(path, "wb") as file:
                yield file

    def names(self) -> list[str]:
        """What the folder holds, sorted; nothing if it does not exist."""
        system, path = locate(self.location)
        try:
            return sorted(entry.rstrip("/").rpartition("/")[2] for entry in system.ls(path, detail=False))
        except FileNotFoundError, NotADirectoryError:
            return []

    def remove(self, name: str) -> None:
        """Delete a file or a whole subfolder, if it is there."""
        system, path = locate(f"{self.location}/{name}")
        with suppress(FileNotFoundError):
            system.rm(path, recursive=True)

    def remove_file(self, name: str) -> None:
        """Delete a file, if it is there, and the subfolders that this leaves empty."""
        system, path = locate(f"{self.location}/{name}")
        with suppress(FileNotFoundError, NotADirectoryError):
            system.rm_file(path)
        if self.local:
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self.local / parent).rmdir()


def write_file(path: Path, content: bytes) -> None:
    """All of it or nothing."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)
