"""Whether a GPU back end may stand in for the CPU's."""

import timeit
from collections.abc import Callable

_MARGIN = 1.2  # so that two of a like speed do not take turns from run to run


def passes_trial[Result](
    rival: Callable[[], Result], usual: Callable[[], Result], agree: Callable[[Result, Result], bool]
) -> bool:
    """The rival must do the same work without an error, agree, and be clearly faster."""
    expected = usual()
    try:
        if not agree(rival(), expected):
            return False
        rivals, usuals = (min(timeit.repeat(work, number=1, repeat=2)) for work in (rival, usual))
    except Exception:  # drivers raise anything
        return False
    return _MARGIN * rivals < usuals
