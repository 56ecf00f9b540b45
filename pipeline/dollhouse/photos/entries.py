"""One listed photo, and reading its bytes from wherever it is."""

import hashlib
import stat
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dollhouse.errors import UnreadablePhotoError
from dollhouse.files import locate
from dollhouse.walking import stamp_of

MOST_BYTES = 600_000_000


class Entry(NamedTuple):
    """A photo as a source lists it."""

    path: str
    """Absolute, or a URL. For a member of an archive: the archive's, a slash, and the member's name."""
    name: str
    """The path below its source, without the ending."""
    stamp: str | None = None
    """Size and time of change, to notice an edit without reading; None until someone has asked the file system."""
    focal_px: float | None = None
    archive: str | None = None
    offset: int = 0
    length: int = 0
    carried: Mapping[str, Any] | None = None
    """A manifest's other columns."""
    id: str = ""
    content: str | None = None
    """A hash of the bytes; None until they have been read, or if they cannot be."""

    def read(self) -> bytes:
        """The file's bytes."""
        if _size(self.stamp) > MOST_BYTES:
            raise UnreadablePhotoError(f"The file is over the limit of {MOST_BYTES // 10**6} MB. Scale it down.")
        try:
            if self.archive or "://" in self.path:
                system, path = locate(self.archive or self.path)
                return system.cat_file(path, *((self.offset, self.offset + self.length) if self.archive else ()))
            if not stat.S_ISREG((file := Path(self.path)).stat().st_mode):  # reading a pipe would never end
                raise UnreadablePhotoError("The path is not a regular file. Name a picture.")
            return file.read_bytes()
        except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
            cause = "Permission is denied" if isinstance(error, PermissionError) else "There is no such file"
            raise UnreadablePhotoError(f"{cause}. Check the path.") from error


def _size(stamp: str | None) -> int:
    return int(stamp.partition(":")[0]) if stamp else 0


def distinct_folders(names: Sequence[str], ids: Sequence[str]) -> list[str]:
    """Names that stay inside an output folder. Those that would clash, also by case alone, gain their ids."""
    names = ["/".join(part for part in name.split("/") if part.strip(".")) for name in names]
    uses = Counter(name.casefold() for name in names)
    return [
        name if name and uses[name.casefold()] == 1 else f"{name}-{id_}" for name, id_ in zip(names, ids, strict=True)
    ]


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def survey(batch: list[tuple[Entry, str | None]]) -> list[Entry]:
    """Fill in stamps and hashes. Each entry comes with the stamp under which its `content` was last confirmed."""
    return [_surveyed(entry, confirmed) for entry, confirmed in batch]


def _surveyed(entry: Entry, confirmed: str | None) -> Entry:
    try:
        if entry.stamp is None:
            system, path = locate(entry.path)
            entry = entry._replace(stamp=stamp_of(system.info(path)))
        if entry.content and entry.stamp == confirmed:
            return entry
        return entry._replace(content=content_hash(entry.read()))
    except (UnreadablePhotoError, FileNotFoundError, PermissionError, NotADirectoryError):
        return entry._replace(content=None)
