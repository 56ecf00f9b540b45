"""Where Dollhouse's own files live, and how any file is replaced safely."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PACKAGE = Path(__file__).parent

SHIPPED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1] / "catalog"
"""The catalog, weights and samples: inside the package in a wheel, at the top of a checkout."""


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
