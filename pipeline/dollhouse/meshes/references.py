"""The files that a model refers to. Nothing outside its archive or its source folder can be reached, or is written."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Self
from urllib.parse import unquote

from PIL import Image

from dollhouse.errors import UnusableModelError
from dollhouse.io.files import is_inside, locate

MOST_BYTES = 500_000_000
"""Of one file, or one member of an archive."""
MOST_EXPANDED = 2_000_000_000
"""Of all members of an archive."""

_TEXTURE_FOLDERS = ("textures", "Textures", "maps", "../textures")
_ENCRYPTED = 1  # a zip member's flag


@dataclass(frozen=True)
class References:
    """A tree of files, and the folder in it from which references start."""

    read: Callable[[str], bytes | None]
    folder: str = ""
    members: tuple[str, ...] = ()
    """The names in an archive."""
    lost: list[str] = field(default_factory=list)
    """A sentence for each thing that the model's looks have to do without."""
    tried: set[str] = field(default_factory=set)
    """Every path that was asked for, whether it was there or not."""

    @classmethod
    def below(cls, root: str) -> Self:
        """The files in a local or remote folder."""

        def read(name: str) -> bytes | None:
            system, path = locate(f"{root}/{name}")
            leaves = "://" not in root and not is_inside(path, root)
            return None if leaves or not system.isfile(path) else read_file(f"{root}/{name}")

        return cls(read)

    @classmethod
    def inside(cls, file: IO[bytes] | bytes, nested: bool = False) -> Self:
        """The members of a zip file and, if `nested`, of the zip files in it, as if those were folders."""
        members = {name.casefold(): (name, opener) for name, opener in _members(file, nested)}

        def read(name: str) -> bytes | None:
            return members[name.casefold()][1]() if name.casefold() in members else None

        return cls(read, members=tuple(name for name, _ in members.values()))

    def into(self, archive: IO[bytes] | bytes) -> Self:
        """An archive that was found here."""
        return replace(self.inside(archive), lost=self.lost)

    def beside(self, name: str) -> Self:
        """As seen from the file of that path."""
        return replace(self, folder=posixpath.dirname(name.lstrip("/")))

    def near(self, reference: str) -> Self:
        """As seen from the file that is referred to."""
        return self.beside(self._located(reference)[0] or f"{self.folder}/")

    def find(self, reference: str) -> bytes | None:
        return self._located(reference)[1]

    def _located(self, reference: str) -> tuple[str, bytes | None]:
        for path in map(posixpath.normpath, self._guesses(reference.strip().replace("\\", "/"))):
            if not path.startswith(("/", "../")) and "\0" not in path:
                self.tried.add(path)
                if (content := self.read(path)) is not None:
                    return path, content
        return "", None

    def _guesses(self, text: str) -> Iterator[str]:
        """Exporters leave their own machine's paths in, so the bare name is tried in the usual places too."""
        bare = posixpath.basename(unquote(text))
        for name in (text.lstrip("/"), unquote(text), bare, *(f"{place}/{bare}" for place in _TEXTURE_FOLDERS)):
            yield posixpath.join(self.folder, name)
        if len(alike := [name for name in self.members if name.casefold().endswith(f"/{bare.casefold()}")]) == 1:
            yield alike[0]

    def __getitem__(self, reference: str) -> bytes:
        if (content := self.find(reference)) is None:
            raise UnusableModelError(f"It needs {reference!r}, which is not in its folder or archive. Put it there.")
        return content

    def wanted(self, reference: str, what: str) -> bytes | None:
        """A file that the model can do without."""
        if (content := self.find(reference)) is None:
            self.lost.append(f"The {what} {reference!r} is missing. Put it beside the model.")
        return content

    def picture(self, reference: str, embedded: bytes | None = None) -> Image.Image | None:
        """None for a texture that is missing or cannot be read: the piece then keeps its plain colour."""
        try:
            content = embedded or self.wanted(reference, "texture")
            return None if content is None else Image.open(io.BytesIO(content))
        except OSError, Image.DecompressionBombError:
            self.lost.append(f"The texture {reference!r} cannot be read. Save it as JPEG or PNG.")
            return None


def _members(file: IO[bytes] | bytes, nested: bool) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """`zipfile` stops at a member's stated size, so the limits hold."""
    archives, total = [("", file)], 0
    for prefix, stored in archives:
        archive = zipfile.ZipFile(io.BytesIO(stored) if isinstance(stored, bytes) else stored)
        sizes = [member.file_size for member in archive.infolist()]
        if (total := total + sum(sizes)) > MOST_EXPANDED or max(sizes, default=0) > MOST_BYTES:
            limits = f"{MOST_EXPANDED // 10**9} GB, or {MOST_BYTES // 10**6} MB for one member"
            raise UnusableModelError(f"The archive expands past the limit of {limits}. Split it.")
        for member in archive.infolist():
            name = prefix + member.filename.replace("\\", "/")
            if member.flag_bits & _ENCRYPTED:
                raise UnusableModelError("The archive has a password. Unpack it.")
            if nested and not prefix and name.lower().endswith(".zip") and "/." not in f"/{name}":
                archives.append((f"{name}/", archive.read(member)))
            elif not member.is_dir():
                yield name, partial(archive.read, member)


def read_file(location: str) -> bytes:
    """A whole file, unless it is over the limit."""
    system, path = locate(location)
    if not system.isfile(path):
        raise UnusableModelError("It is not a regular file. Check the path.")
    if system.size(path) > MOST_BYTES:
        raise UnusableModelError(f"The file is over the limit of {MOST_BYTES // 10**6} MB. Simplify or split it.")
    return system.cat_file(path)
