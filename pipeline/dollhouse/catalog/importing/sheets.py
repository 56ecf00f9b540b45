"""The table in which users say what their models are, or correct a catalog."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from dollhouse.catalog.importing.names import DECOR, SHELL, meaning_of, words_of
from dollhouse.catalog.importing.units import LARGEST_PIECE
from dollhouse.errors import UsageError
from dollhouse.io.tables.lengths import metres_in, unit_of
from dollhouse.io.tables.reading import header_words, open_table
from dollhouse.scene.categories import CATEGORIES

SIDES = ("front", "right", "back", "left")
"""As seen by someone who faces the side taken for the front: by the file in a build, by the build in a correction."""

SHEET_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

_LENGTHS = ("width", "depth", "height", "length")
_SYNONYMS = {
    "model": ("file", "filename", "file_name", "path", "asset"),
    "id": ("product_id", "sku"),
    "name": ("title",),
    "licence": ("license",),
    "author": ("creator", "credit"),
    "unit": ("units",),
    "category": (),
    "front": (),
}
_HEADERS = {header: name for name, others in _SYNONYMS.items() for header in (name, *others)}
_OF_THE_WHOLE = re.compile(r"(?i)^(?:overall|total|product|item|assembled)[\W_]*")
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,' \xa0\u202f])\d{3}(?!\d)")
_SHORTEST = 0.001  # metres


@dataclass(frozen=True)
class Facts:
    """What one row says. It overrules the file."""

    model: str = ""
    categories: frozenset[str] = frozenset()
    size: tuple[float | None, ...] = (None, None, None)
    turns: int | None = None
    title: str | None = None
    product_id: str | None = None
    credit: str | None = None
    length: float | None = None
    """The width or the depth, as the model's shape will tell."""
    notes: tuple[str, ...] = ()


class Sheet(NamedTuple):
    """A table's rows, and the columns that mean nothing here."""

    rows: list[Facts]
    unused: list[str]


def read_sheet(location: str, content: bytes | None = None, keys: tuple[str, ...] = ("model",)) -> Sheet:
    """A row's model is named by the first of the `keys` that it has."""
    with open_table(location, _HEADERS, lambda field: field.name in keys, "`model` column", content) as table:
        unused = [it.name for it in table.fields if it.name not in _SYNONYMS and not _measure(it.name)]
        rows = ((where, row | {"model": next(filter(None, map(row.get, keys)), None)}) for where, row in table.rows)
        return Sheet(list(_distinct(rows)), unused)


def _distinct(rows: Iterator[tuple[str, dict[str, Any]]]) -> Iterator[Facts]:
    seen: dict[str, Facts] = {}
    for where, row in rows:
        facts = facts_in(row, where)
        if seen.setdefault(facts.model, facts) != facts:
            raise UsageError(f"{where} says something else of {facts.model} than an earlier row. Keep one of them.")
        yield facts


def facts_in(row: dict[str, Any], where: str) -> Facts:
    text = {name: str(cell).strip() for name, cell in row.items() if cell is not None and str(cell).strip()}
    if "model" not in text:
        raise UsageError(f"{where} names no model. Fill it in, or delete the row.")
    if (front := text.get("front", "").lower()) and front not in SIDES:
        raise UsageError(f"{where}: front is {front!r}. Write one of {', '.join(SIDES)}.")
    width, depth, height, length = (_length(text, side, where) for side in _LENGTHS)
    categories, notes = _categories(text.get("category"), where), []
    if "category" in text and not categories:
        notes.append(f"the table's category {text['category']!r} names a room, and is not used")
    if length and width and depth:
        length = None
        notes.append("the table's length is not used, since it gives a width and a depth")
    return Facts(
        text["model"].removeprefix("'").replace("\\", "/").removeprefix("./"),
        categories,
        (width, depth, height),
        -SIDES.index(front) % 4 if front else None,
        text.get("name"),
        text.get("id"),
        "; ".join(text[name] for name in ("author", "licence") if name in text) or None,
        length,
        tuple(notes),
    )


def _categories(cell: str | None, where: str) -> frozenset[str]:
    """None for a shop's department. Of a path such as "Living > Sofas & Armchairs", the last telling step counts."""
    if cell is None:
        return frozenset()
    if (exact := "_".join(cell.lower().replace("-", " ").split())) in (*CATEGORIES, "decor"):
        return frozenset([exact])
    for step in re.split(r"[>|:]| - ", cell)[::-1]:
        heads = (meaning_of(words).head for words in re.split(r"(?i)[&,/+]|\band\b", step) if not _is_department(words))
        if head := frozenset[str]().union(*heads):
            return head - {DECOR, SHELL} or frozenset([DECOR])
    if not meaning_of(cell, "rooms").allowed and not _is_department(cell):
        raise UsageError(f"{where}: the category {cell!r} is unknown. Write one of {', '.join(CATEGORIES)} or decor.")
    return frozenset()


def _is_department(words: str) -> bool:
    return words_of(words)[-1:] == ["room"] or words.strip().lower() == "bath"


@cache
def _measure(header: str) -> tuple[str, str | None] | None:
    """The side that a column gives, and its unit if it states one."""
    header = _OF_THE_WHOLE.sub("", header.replace('"', " in"))
    found = ((side, unit) for side in _LENGTHS if (unit := unit_of(header, side)))
    return next(((side, None if header_words(header) == side else unit) for side, unit in found), None)


def _length(text: dict[str, str], side: str, where: str) -> float | None:
    """2.100 and 2,100 may be two thousand or two. Furniture's sides span less than that, so only one reading fits."""
    for header, cell in text.items():
        if (measure := _measure(header)) and measure[0] == side:
            unit = measure[1] or unit_of(f"side {text.get('unit', '')}", "side") or "m"
            readings = [cell.replace(",", ".")]
            if grouped := _IN_THOUSANDS.match(cell):
                readings.insert(0, cell.replace(grouped[1], "", 1).replace(",", "."))
            if (lengths := [metres_in(reading, unit) for reading in readings])[-1] is None:
                continue
            if length := next((it for it in lengths if it and _SHORTEST <= it <= LARGEST_PIECE), None):
                return length
            raise UsageError(
                f"{where}: {header} is {cell!r}, read in {unit}. Write a length of up to {LARGEST_PIECE:g} m, and give "
                f"any unit but the metre in the header: {side}_cm, {side}_mm or {side}_in."
            )
    return None
