"""What each file gave in a catalog's last build, so that the next reads only what has changed.

It is kept in the user's own cache, since a pickle must never come with a catalog.
"""

import json
import pickle
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path

from dollhouse.catalog.catalog import MODELS, built_in_catalog
from dollhouse.catalog.importing.scanning import Findings, Task
from dollhouse.catalog.importing.units import Overrides
from dollhouse.io.files import SHIPPED, Folder, cache_folder, locate, short_hash, write_file
from dollhouse.io.listing import stamp_of

_KEPT = 90 * 24 * 3600  # seconds


class Remembered:
    """The findings of a catalog's tasks, each with the stamps of the files that it looked for."""

    def __init__(self, catalog: Folder, given: Overrides) -> None:
        self._folder = cache_folder() / "scans" / short_hash(catalog.location.encode(errors="replace"))
        self._models, self._stamps = set((catalog / MODELS).names()), dict[Path, str | None]()
        package = Path(__file__).parents[2]
        code = [*package.glob("meshes/**/*.py"), *package.glob("catalog/**/*.py"), *package.glob("scene/*.py")]
        rules = b"".join(path.read_bytes() for path in [*sorted(code), SHIPPED / "names.toml"])
        self._conditions = [short_hash(rules), built_in_catalog().digest, given]

    def get(self, task: Task) -> Findings | None:
        """Ask this before the task is done."""
        self._stamps[path := self._path(task)] = _stamp(task.location)
        try:
            stamps, found = pickle.loads(zlib.decompress(path.read_bytes()))
        except OSError, zlib.error:
            return None
        is_whole = all(scan.model.file in self._models for scan in found.scans)
        return found if is_whole and all(_stamp(location) == stamp for location, stamp in stamps.items()) else None

    def put(self, task: Task, found: Findings) -> None:
        if not found.failed:
            stamps = {location: _stamp(location) for location in found.tried if not task.members}
            stamps[task.location] = self._stamps[path := self._path(task)]
            write_file(path, zlib.compress(pickle.dumps((stamps, found)), 1))

    def forget_the_rest(self) -> None:
        """And other catalogs that have not changed for long."""
        for folder in set(self._folder.parent.glob("*")) - {self._folder}:
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _KEPT:
                    shutil.rmtree(folder)
        for path in set(self._folder.glob("*")) - self._stamps.keys():
            path.unlink()

    def _path(self, task: Task) -> Path:
        key = json.dumps(
            [self._conditions, task], default=lambda it: sorted(it) if isinstance(it, frozenset) else vars(it)
        )
        return self._folder / short_hash(key.encode())


def _stamp(location: str) -> str | None:
    system, path = locate(location)
    try:
        return stamp_of(system.info(path))
    except OSError:
        return None
