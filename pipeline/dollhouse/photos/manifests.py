"""Tables that list photos, or hold them."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import unquote, urljoin

import pyarrow as pa

from dollhouse.errors import UsageError
from dollhouse.io.files import joined, on_disk
from dollhouse.io.tables.columns import with_texts
from dollhouse.io.tables.reading import Table, header_words, open_table
from dollhouse.photos.embedded import file_in, holds_files
from dollhouse.photos.entries import Entry, content_hash, member_stamp
from dollhouse.photos.lenses import stated_focal_px
from dollhouse.photos.stated_sizes import check_row
from dollhouse.urls import file_name, is_web, public, scrubbed

_OURS = {"path": "path", "focal_px": "focal_px"}

_PICTURE = "(image|img|photo|picture)"
_FILES = re.compile(rf"{_PICTURE}(_?(bytes|data))?|bytes|content|jpe?g|png|webp")
_PATHS = (
    re.compile("path"),
    re.compile(rf"{_PICTURE}_?(url|uri|link|src|path|file|file_?name)|file_?path"),
    re.compile(rf"url|uri|link|src|file|file_?name|{_PICTURE}"),
)
"""What the photos' column may be called, from the surest names to the least sure."""

_KEY_WORDS = "`path` column, nor one like `url` or `image_url`, nor one that --path-column names"


class PhotoTable:
    """One entry for each row. Relative paths start at the table's folder."""

    def __init__(self, file: Entry, path_column: str | None = None) -> None:
        self._file, self._path_column, self.path = file, path_column, file.path
        with self._open() as table:
            self._key = self._photo_column(table.fields)
            self._states_focal = any(field.name == "focal_px" for field in table.fields)
            self.holds_photos = holds_files(self._key.type)
            self.carried = [field for field in table.fields if self._is_carried(field)]

    def _open(self) -> AbstractContextManager[Table]:
        key_words = f"column {self._path_column!r}, which --path-column names" if self._path_column else _KEY_WORDS
        return open_table(on_disk(self._file.location), _OURS, lambda field: self._rank(field) is not None, key_words)

    def _rank(self, field: pa.Field) -> int | None:
        """The lower, the surer it is that this column gives the photos."""
        words = header_words(field.name)
        if self._path_column:
            return 0 if words == header_words(self._path_column) else None
        if holds_files(field.type):
            if _FILES.fullmatch(words):
                return -1
            return len(_PATHS) if pa.types.is_struct(field.type) else None
        return next((rank for rank, names in enumerate(_PATHS) if names.fullmatch(words)), None)

    def _photo_column(self, fields: list[pa.Field]) -> pa.Field:
        ranked = [(rank, field) for field in fields if (rank := self._rank(field)) is not None]
        surest = [field for rank, field in ranked if rank == min(rank for rank, _ in ranked)]
        if len(surest) > 1:
            names = " or ".join(repr(field.name) for field in surest)
            raise UsageError(f"The photos of {self.path} may be in {names}. Say which with --path-column.")
        if pa.types.is_nested(surest[0].type) and not holds_files(surest[0].type):
            raise UsageError(f"{self.path} has several values in each {surest[0].name!r}. Give each photo a row.")
        return surest[0]

    def _is_carried(self, field: pa.Field) -> bool:
        """Beside stored photos, other files are their masks and depth maps, and too large to carry."""
        return field.name not in (self._key.name, "focal_px") and not (self.holds_photos and holds_files(field.type))

    def __iter__(self) -> Iterator[Entry]:
        names = [field.name for field in self.carried]
        with self._open() as table:
            for number, (where, row) in enumerate(table.rows):
                check_row(row, where)
                yield self._entry(row.get(self._key.name), number, where)._replace(
                    focal_px=stated_focal_px(row.get("focal_px"), where),
                    states_focal=self._states_focal,
                    carried={name: with_texts(row.get(name), scrubbed) for name in names},
                )

    def _entry(self, cell: Any, number: int, where: str) -> Entry:
        data, listed = file_in(cell) if self.holds_photos else (None, cell)
        listed = str(listed or "").strip()
        if data is not None:
            inner = file_name(public(listed).replace("\\", "/")) or f"{number:06}"
            stamp = member_stamp(len(data), self._file.stamp)
            place = {"column": self._key.name, "offset": number, "length": len(data), "stamp": stamp}
            return self._file.member(inner, posixpath.splitext(inner)[0], **place, content=content_hash(data))
        if not listed:
            row = where.rpartition(", ")[2]
            return self._file.member(row, row, problem="The row has no path. Fill it in, or delete the row.")
        return self._listed(listed)

    def _listed(self, listed: str) -> Entry:
        folder = posixpath.dirname(self.path)
        if "://" not in listed and "\\" in listed and not os.path.lexists(on_disk(joined(folder, listed))):
            listed = listed.replace("\\", "/")  # written on Windows
        if is_web(self.path) and "://" not in listed:
            location = urljoin(self._file.location, listed)
        else:
            location = joined(folder, listed)
        return Entry.at(location, photo_name(public(location), folder))


def photo_name(path: str, folder: str) -> str:
    """A photo's path below a folder, or else its file name, without the ending."""
    if is_web(path):
        return posixpath.splitext(unquote(file_name(path)).replace("/", "_"))[0]
    name = path.removeprefix(f"{folder}/") if path.startswith(f"{folder}/") else posixpath.basename(path)
    return posixpath.splitext(name)[0]
