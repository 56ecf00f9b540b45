"""Units of length, as people write them in a table's header or cell."""

import re
from typing import Any

from dollhouse.io.tables.reading import header_words, number_in

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}

_SPELLINGS = {
    "m": "m|met(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "in": 'in|inch(?:es)?|"',
    "ft": "ft|foot|feet|'",
}
_UNIT = "|".join(f"(?P<{unit}>{spellings})" for unit, spellings in _SPELLINGS.items())
_AFTER_A_NAME, _AFTER_A_NUMBER = re.compile(rf"(?:_(?:in_)?(?:{_UNIT}))?"), re.compile(rf"(.*?\d)\s*(?:{_UNIT})\.?")
_FEET_AND_INCHES = re.compile(r"""(\d+)\s*(?:'|ft)[\s-]*(\d+(?:\.\d+)?)\s*(?:"|in)?""")


def unit_of(header: str, name: str) -> str | None:
    """For `name`, `name_cm` or `Name (feet)`: the unit, by default the metre. None for any other header."""
    words = header_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
    found = _AFTER_A_NAME.fullmatch(words, len(name)) if words.startswith(name) else None
    return found and (found.lastgroup or "m")


def metres_in(cell: Any, unit: str) -> float | None:
    """None for an empty cell, and NaN for one that is no length. A unit in the cell wins."""
    text = str(cell).strip().lower()
    if both := _FEET_AND_INCHES.fullmatch(text):
        return int(both[1]) * METRES["ft"] + float(both[2]) * METRES["in"]
    if found := _AFTER_A_NUMBER.fullmatch(text):
        text, unit = found[1], found.lastgroup or unit
    return None if (number := number_in(text)) is None else number * METRES[unit]
