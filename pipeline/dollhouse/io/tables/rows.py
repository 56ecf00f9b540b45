"""What the reader of each format gives."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

TITLE_LINES = 20
"""That may stand above a header."""

IsKey = Callable[[str], bool]
"""Whether a header cell names the column that a table must have."""


class Rows(NamedTuple):
    """The columns, and each row's number in the file with its cells. A row may stop short."""

    fields: list[pa.Field]
    cells: Iterator[tuple[int, Sequence[Any]]]


def header_rank(cells: Sequence[str], is_key: IsKey) -> int:
    """Of a table's first lines, the earliest with the highest rank is its header; none with 0 is.

    A key that stands alone ranks lower, since it may be a title such as "Photo".
    """
    if not any(map(is_key, cells)):
        return 0
    return 2 if sum(bool(cell.strip()) for cell in cells) > 1 else 1
