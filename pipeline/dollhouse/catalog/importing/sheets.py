"""The table in which users say what their models are, or correct a catalog."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dollhouse.catalog.importing.names import meaning_of
from dollhouse.catalog.importing.units import LARGEST_PIECE
from dollhouse.errors import UsageError
from dollhouse.io.tables.lengths import METRES
from dollhouse.io.tables.reading import number_in, open_table
from dollhouse.scene.categories import CATEGORIES

SIDES = ("front", "right", "back", "left")
"""As seen by someone who faces the side now taken for the front."""

_LENGTHS = ("width", "depth", "height")
_SYNONYMS = {
    "model": ("file", "filename", "file_name", "path", "asset"),
    "id": ("product_id", "sku"),
    "name": ("title",),
    "licence": ("license",),
    "author": ("creator", "credit"),
    "category": (),
    "front": (),
}
SHEET_SUFFIXES = (".csv", ".tsv", ".parquet")
_HEADERS = {header: name for name, others in _SYNONYMS.items() for header in (name, *others)}
_HEADERS |= {side: f"{side} m" for side in _LENGTHS} | {f"{s}_{u}": f"{s} {u}" for s in _LENGTHS for u in METRES}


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


def read_sheet(location: str) -> list[Facts]:
    with open_table(location, _HEADERS, lambda field: field.name == "model", "`model` column") as table:
        return list(_distinct(table.rows))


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
    return Facts(
        text["model"].removeprefix("'").replace("\\", "/").removeprefix("./"),
        _categories(text.get("category"), where),
        tuple(_length(text, side, where) for side in _LENGTHS),
        -SIDES.index(front) % 4 if front else None,
        text.get("name"),
        text.get("id"),
        "; ".join(text[name] for name in ("author", "licence") if name in text) or None,
    )


def _categories(cell: str | None, where: str) -> frozenset[str]:
    if cell is None:
        return frozenset()
    if (exact := "_".join(cell.lower().replace("-", " ").split())) in (*CATEGORIES, "decor"):
        return frozenset([exact])
    if not (meaning := meaning_of(cell)).head:
        raise UsageError(f"{where}: the category {cell!r} is unknown. Write one of {', '.join(CATEGORIES)} or decor.")
    return meaning.head if meaning.head <= meaning.categories else frozenset(["decor"])


def _length(text: dict[str, str], side: str, where: str) -> float | None:
    for unit, metres in METRES.items():
        if (number := number_in(text.get(f"{side} {unit}"))) is not None:
            if math.isnan(number) or not 0.001 <= number * metres <= LARGEST_PIECE:
                raise UsageError(
                    f"{where}: {side} is {text[f'{side} {unit}']!r}, read in {unit}. Write a plain number, and give "
                    f"any unit but the metre in the header: {side}_cm, {side}_mm or {side}_in."
                )
            return number * metres
    return None
