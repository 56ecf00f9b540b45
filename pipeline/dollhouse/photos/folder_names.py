"""What a photo's output folder is called."""

import os
import re
from collections import Counter
from collections.abc import Sequence

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*\\]' if os.name == "nt" else r"[\x00-\x1f]")
_LONGEST_PART = 200  # bytes: file systems allow 255, and an id may be added
_MOST_PARTS = 16


def distinct_folders(names: Sequence[str], ids: Sequence[str]) -> list[str]:
    """Names that stay inside an output folder. Those that would clash, also by case alone, gain their ids."""
    names = [safe_folder(name) for name in names]
    uses = Counter(name.casefold() for name in names)
    return [
        name if name and uses[name.casefold()] == 1 else f"{name}-{id_}" for name, id_ in zip(names, ids, strict=True)
    ]


def safe_folder(name: str) -> str:
    """A relative path that any file system takes, and that cannot lead upwards."""
    parts = [part for part in _FORBIDDEN.sub("_", name).split("/") if part.strip(".")]
    return "/".join(part.encode()[:_LONGEST_PART].decode(errors="ignore") for part in parts[-_MOST_PARTS:])
