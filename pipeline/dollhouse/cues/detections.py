"""From the detection head's dense outputs to a short list of pieces and openings."""

import numpy as np

from dollhouse.cues import architecture as net
from dollhouse.scene.arrays import Array
from dollhouse.scene.detection import overlaps, unsuppressed
from dollhouse.scene.odds import expit

MOST_DETECTIONS = 48

DETECTION = np.dtype(
    [
        ("kind", "i4"),  # its place in `CLASSES`
        ("score", "f4"),
        ("rivals", "f4"),  # the other classes' scores together: high for a clear piece of unclear kind
        ("box", "f4", 4),  # round what is visible of it, as shares of the content's sides
        ("facing", "f4", 2),  # how far its front points to the right and at the camera; short if unsure
    ]
)
DETECTION_NUMBERS = 9

_LEAST_SCORE = 0.08
_CONSIDERED = 300  # best cells
_SAME_CLASS, _ANY_CLASS = 0.55, 0.75  # overlaps from which two boxes show one piece


def decode(dense: Array) -> Array:
    """(MOST_DETECTIONS, DETECTION_NUMBERS) from (channels, rows, columns): the best first, then rows of zeros."""
    rows, columns = dense.shape[1:]
    cells = dense.reshape(len(dense), -1).T
    best = cells[:, net.DETECTION_LOGITS].max(axis=1)
    order = np.argsort(-best, kind="stable")[: min(_CONSIDERED, np.count_nonzero(expit(best) > _LEAST_SCORE))]
    cells, scores = cells[order], expit(best[order])
    chances = expit(cells[:, net.DETECTION_LOGITS])
    kinds = chances.argmax(axis=1)

    middles = np.c_[(order % columns + 0.5) / columns, (order // columns + 0.5) / rows]
    reaches = net.TYPICAL_REACH * np.exp(cells[:, net.LOG_REACHES].clip(max=net.LARGEST_LOG_REACH))
    boxes = np.c_[middles - reaches[:, :2], middles + reaches[:, 2:]].clip(0, 1)
    overlap = overlaps(boxes, boxes)
    kept = unsuppressed(overlap > np.where(kinds[:, None] == kinds, _SAME_CLASS, _ANY_CLASS))[:MOST_DETECTIONS]

    # The cells that saw the same piece vote on its box.
    votes = (overlap[kept] > _ANY_CLASS) * scores**2 + 1e-9 * np.eye(len(scores))[kept]
    voted = votes @ np.c_[boxes, cells[:, net.FACING]] / votes.sum(axis=1, keepdims=True)
    table = np.zeros((MOST_DETECTIONS, DETECTION_NUMBERS), np.float32)
    table[: len(kept)] = np.c_[kinds[kept], scores[kept], (chances.sum(axis=1) - scores)[kept], voted]
    return table


def as_table(records: Array) -> Array:
    """The reverse of `as_records`."""
    table, kept = np.zeros((MOST_DETECTIONS, DETECTION_NUMBERS), np.float32), records[:MOST_DETECTIONS]
    table[: len(kept)] = np.column_stack([kept[name] for name in DETECTION.names or ()])
    return table


def as_records(table: Array) -> Array:
    """DETECTION records from what `decode` gives."""
    table = table[table[:, 1] > 0]
    records = np.zeros(len(table), DETECTION)
    records["kind"], records["score"], records["rivals"] = table[:, :3].T
    records["box"], records["facing"] = table[:, 3:7], table[:, 7:]
    return records
