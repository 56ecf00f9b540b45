"""What exports have written into a folder, so that a later one removes what no longer holds, and nothing else."""

import itertools
import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dollhouse.exporting.coco import COCO_FILE
from dollhouse.exporting.mjcf import MJCF_FILES
from dollhouse.exporting.scene_files import ROOM_FILES, VIEW_FILES, numbered
from dollhouse.io.files import Folder
from dollhouse.io.listing import files_below
from dollhouse.photos.folder_names import safe_folder

AGREEMENT_FILE, USD_FILE = "agreement.png", "scene.usdz"

_LEDGER = ".dollhouse-ledger.json"

_FILES = {  # of a room, and of each of its photos
    "scenes": (ROOM_FILES, (*VIEW_FILES, AGREEMENT_FILE)),
    "coco": ((), (AGREEMENT_FILE,)),
    "mjcf": (MJCF_FILES, ()),
    "usd": ((USD_FILE,), ()),
}


class Written(NamedTuple):
    """One room's files in one format."""

    format: str
    folder: str
    state: str
    """A hash of all that the files show."""
    views: int = 1

    @property
    def files(self) -> list[str]:
        """In the order of removal."""
        of_room, of_view = _FILES[self.format]
        each = (numbered(name, view) for view in range(self.views) for name in of_view)
        return [*reversed(of_room), *each]


def read_ledger(out: Folder) -> set[Written]:
    text = out.read(_LEDGER)
    found = itertools.starmap(Written, json.loads(text)) if text else _recognised(out)
    return {item for item in found if item.folder == safe_folder(item.folder)}


def replace_ledger(out: Folder, old: set[Written], new: set[Written]) -> int:
    """Remove the files that only `old` has, and return how many rooms are gone from the folder.

    The ledger is written before the new files are, so that it also covers an export that is interrupted.
    """
    stale = old - new
    folders = _folders(stale)
    held = {(item.folder, name) for item in old & new if item.folder in folders for name in item.files}
    if any(item.format == "coco" for item in stale):
        out.remove_file(COCO_FILE)
    for item in stale:
        for name in item.files:
            if (item.folder, name) not in held:
                out.remove_file(f"{item.folder}/{name}")
    out.write(_LEDGER, json.dumps(sorted(new)).encode())
    return len(_folders(stale) - _folders(new))


def _folders(items: Iterable[Written]) -> set[str]:
    return {item.folder for item in items}


def _recognised(out: Folder) -> Iterator[Written]:
    """In a folder that has no ledger, from the files themselves. A user's copy of a scene has another name."""
    with suppress(ValueError, KeyError, TypeError):
        yield from (Written("coco", image["folder"], "") for image in json.loads(out.read(COCO_FILE) or "")["images"])
    for location, _ in files_below(out.location, ("scene.json",)):
        folder = posixpath.dirname(location.removeprefix(f"{out}/"))
        with suppress(ValueError, KeyError, TypeError):
            scene = json.loads(out.read(f"{folder}/scene.json") or "")
            stem = posixpath.splitext(posixpath.basename(scene["path"]))[0]
            if posixpath.basename(folder) in (stem, f"{stem}-{scene['id']}"):
                yield Written("scenes", folder, "")
