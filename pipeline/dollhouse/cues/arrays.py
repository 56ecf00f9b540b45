"""The named arrays that make up a photo's cues.

An array's version must be raised when its meaning, coding or shape changes. Stored cues then count as lacking it.
"""

from typing import Any, NamedTuple

import numpy as np

from dollhouse.cues.architecture import ROOM_LOGITS
from dollhouse.cues.backbones import Backbone
from dollhouse.cues.detections import DETECTION_NUMBERS, MOST_DETECTIONS
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.cues.lines import MOST_LINES
from dollhouse.scene.categories import Surface
from dollhouse.store.cue_store import RowFormat


class CueArray(NamedTuple):
    """How one array is stored. A shape of None is the backbone's width."""

    dtype: str
    shape: tuple[int, ...] | None
    version: int = 1


ARRAYS = {
    "size": CueArray("<u4", (2,)),  # the photo's width and height
    "content": CueArray("<f4", (4,)),  # left, top, right and bottom of what the cues span: the photo without borders
    "exif_focal_px": CueArray("<f4", ()),  # 0 if there is none
    "summary": CueArray("<f2", (ROOM_LOGITS.stop,)),
    "embedding": CueArray("<f2", None),
    "lines": CueArray("<u2", (MOST_LINES, 4)),  # shares of the content's sides, of 65535; unused rows are 0
    "detections": CueArray("<f2", (MOST_DETECTIONS, DETECTION_NUMBERS)),
    "classes": CueArray("u1", (len(Surface), ROWS, COLUMNS)),
    "normals": CueArray("u1", (3, ROWS, COLUMNS)),
    "normal_error": CueArray("u1", (ROWS, COLUMNS)),
    "log_depth": CueArray("u1", (ROWS, COLUMNS)),
    "elevation": CueArray("u1", (ROWS, COLUMNS)),
    "colors": CueArray("u1", (3, ROWS, COLUMNS)),  # the photo's own, as sRGB
}

MAPS = ("size", "content", "classes", "normals", "log_depth")
"""What it takes to compare a finished room with its photo."""

SEARCHED = tuple(name for name in ARRAYS if name not in ("detections", "colors"))
"""What the catalog search cannot do without."""


def record_dtype(width: int, names: tuple[str, ...] | None = None) -> np.dtype[Any]:
    """Of one record with those arrays, or with all."""
    arrays = {name: ARRAYS[name] for name in names or ARRAYS}
    return np.dtype(
        [(name, item.dtype, (width,) if item.shape is None else item.shape) for name, item in arrays.items()]
    )


def row_format(backbone: Backbone) -> RowFormat:
    return RowFormat(record_dtype(backbone.width), {name: array.version for name, array in ARRAYS.items()})
