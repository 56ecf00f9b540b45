"""The files that a model refers to. Nothing outside its archive or its source folder can be reached, or is written."""

import io
import posixpath
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO, Self
from urllib.parse import unquote

from dollhouse.errors import UnusableModelError
from dollhouse.io.files import is_inside, locate

MOST_BYTES = 500_000_000
"""Of one file, or one member of an archive."""
MOST_EXPANDED = 2_000_000_000
"""Of all members of an archive."""


@dataclass(frozen=True)
class References:
    """A tree of files, and the folder in it from which references start. trimesh takes it as a resolver."""

    read: Callable[[str], bytes | None]
    folder: str = ""
    members: tuple[str, ...] = ()
    """The names in an archive."""

    @classmethod
    def below(cls, root: str) -> Self:
        """The files in a local or remote folder."""

        def read(name: str) -> bytes | None:
            system, path = locate(f"{root}/{name}")
            leaves = "://" not in root and not is_inside(path, root)
            return None if leaves or not system.isfile(path) else read_file(f"{root}/{name}")

        return cls(read)

    @classmethod
    def inside(cls, file: IO[bytes] | bytes) -> Self:
        """The members of a zip file. `zipfile` stops at a member's stated size, so the limits hold."""
        archive = zipfile.ZipFile(io.BytesIO(file) if isinstance(file, bytes) else file)
        members = {member.filename.replace("\\", "/").casefold(): member for member in archive.infolist()}
        sizes = [member.file_size for member in archive.infolist()]
        if sum(sizes) > MOST_EXPANDED or max(sizes, default=0) > MOST_BYTES:
            limits = f"{MOST_EXPANDED // 10**9} GB, or {MOST_BYTES // 10**6} MB for one member"
            raise UnusableModelError(f"The archive expands past the limit of {limits}. Split it.")

        def read(name: str) -> bytes | None:
            return archive.read(members[name.casefold()]) if name.casefold() in members else None

        return cls(read, members=tuple(archive.namelist()))

    def beside(self, name: str) -> Self:
        """As seen from that file."""
        return replace(self, folder=posixpath.dirname(name.lstrip("/")))

    def find(self, reference: str) -> bytes | None:
        """A file's content. Exporters leave their own machine's paths in, so its bare name is tried too."""
        text = reference.strip().replace("\\", "/")
        for name in (text.lstrip("/"), unquote(text), posixpath.basename(unquote(text))):
            path = posixpath.normpath(posixpath.join(self.folder, name))
            if not path.startswith(("/", "../")) and "\0" not in path and (content := self.read(path)) is not None:
                return content
        return None

    def get(self, reference: str) -> bytes:
        if (content := self.find(reference)) is None:
            raise UnusableModelError(f"It needs {reference!r}, which is not in its folder or archive. Put it there.")
        return content

    __getitem__ = get


def read_file(location: str) -> bytes:
    """A whole file, unless it is over the limit."""
    system, path = locate(location)
    if not system.isfile(path):
        raise UnusableModelError("It is not a regular file. Check the path.")
    if system.size(path) > MOST_BYTES:
        raise UnusableModelError(f"The file is over the limit of {MOST_BYTES // 10**6} MB. Simplify or split it.")
    return system.cat_file(path)
