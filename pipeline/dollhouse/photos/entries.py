"""One listed photo."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from dollhouse.io.files import printable
from dollhouse.photos.stated_sizes import stated_in
from dollhouse.scene.stated import StatedSizes
from dollhouse.urls import is_web, public


class Entry(NamedTuple):
    """A photo as a source lists it. The photo is its `content`; `path` is only where it was last seen."""

    path: str
    """Absolute, or a public URL. For a photo inside a file: that file's, a slash, and the member's name."""
    name: str
    """The path below its source, without the ending."""
    stamp: str | None = None
    """Size and version, to notice an edit without reading; None until someone has asked."""
    focal_px: float | None = None
    archive: str | None = None
    """The tar, zip or Parquet file that holds the photo."""
    offset: int = 0
    """Of the photo's first byte in an unpacked tar file; otherwise the number of its member or row, from 0."""
    length: int = 0
    column: str | None = None
    """Of the Parquet file."""
    link: str | None = None
    """The URL of the photo or its archive, if that has secrets."""
    problem: str | None = None
    """Why there is nothing to read."""
    carried: Mapping[str, Any] | None = None
    """What a table or a sidecar says of the photo."""
    repeat: int = 0
    """How many earlier rows of its table have the same path."""
    id: str = ""
    content: str | None = None
    """A hash of the bytes; None until they have been read."""
    former_places: Sequence[int] | None = None
    """The `place`s from which the photo has moved."""
    states_focal: bool = False
    """Whether its source has a `focal_px` column, so that an empty cell takes back an earlier value."""

    @classmethod
    def at(cls, location: str, name: str, **facts: Any) -> Self:
        """For a location that may hold secrets, or bytes that are not UTF-8."""
        shown = public(location)
        return cls(printable(shown), printable(name), link=location if shown != location else None, **facts)

    def member(self, inner: str, stem: str, **facts: Any) -> Entry:
        """A photo inside this file."""
        path, name = f"{self.path}/{printable(inner)}", f"{self.name}/{printable(stem)}"
        return Entry(path, name, archive=self.path, link=self.link, **facts)

    @property
    def location(self) -> str:
        """Of the file to open, with any secrets."""
        return self.link or self.archive or self.path

    @property
    def stated(self) -> StatedSizes:
        return stated_in(self.carried)

    @property
    def givens(self) -> tuple[object, ...]:
        """All that its result depends on within one run, apart from the photo."""
        return (self.focal_px, *self.stated.given.items())

    @property
    def on_web(self) -> bool:
        """Whether the photo is a download of its own, and so is not read until it is matched."""
        return is_web(self.path) and not self.archive and not self.problem

    @property
    def place(self) -> int:
        """A hash by which a later listing finds this entry."""
        return place_key(self.path, self.repeat)


def place_key(path: str, repeat: int = 0) -> int:
    text = f"{path}\0{repeat}" if repeat else path
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def member_stamp(length: int, archive_stamp: str | None) -> str:
    """A member counts as edited whenever its archive is."""
    return f"{length}:{(archive_stamp or '').partition(':')[2]}"
