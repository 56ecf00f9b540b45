"""Cues out of a run, whichever release stored them."""

import numpy as np

from dollhouse.cues.arrays import ARRAYS, record_dtype
from dollhouse.cues.cues import Cues
from dollhouse.cues.weights import trained_backbone
from dollhouse.store.cue_store import StoredCues
from dollhouse.store.run import Run


def read_cues(run: Run, slot: int, content: str | None, arrays: tuple[str, ...] | None = None) -> Cues | None:
    """Those arrays of the cues that were made from that content; by default, all that matching needs.

    None if the run lacks any of them.
    """
    found = (usable(stored, arrays) for stored in run.cues.held(slot) if stored.content == content)
    return next((cues for cues in found if cues), None)


def usable(stored: StoredCues, arrays: tuple[str, ...] | None = None) -> Cues | None:
    """For matching, the embedding must also be as wide as today's backbone."""
    held = {name: stored.record[name] for name in stored.record.dtype.names or ()}
    width = len(held.get("embedding", ())) if arrays else trained_backbone().width
    record = np.zeros((), record_dtype(width, arrays))
    for name in arrays or ARRAYS:
        if name not in held or stored.versions[name] != ARRAYS[name].version or held[name].shape != record[name].shape:
            return None
        record[name] = held[name]
    return Cues(record)
