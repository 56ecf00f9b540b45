"""The types of users' columns, and their values on the way between Arrow and Python."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa
from pyarrow import types

from dollhouse.errors import UsageError

MOST_COLUMNS = 2000
"""Of one run. JSON whose keys differ in every row would otherwise fill the disk with empty cells."""

_TYPE_OF = {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_INT64 = range(-(2**63), 2**63)


class Columns:
    """A schema that grows, and whose types widen, until it holds all that it has been shown."""

    def __init__(self, fields: Iterable[pa.Field] = ()) -> None:
        self._types: dict[str, pa.DataType] = {}
        self.add_fields(fields)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(self._types)

    def add_fields(self, fields: Iterable[pa.Field]) -> None:
        for field in fields:
            self._add(field.name, field.type)

    def add_values(self, row: Mapping[str, Any]) -> None:
        """Take in a row of JSON's scalars."""
        for name, value in row.items():
            too_long = isinstance(value, int) and value not in _INT64
            self._add(name, pa.string() if too_long else _TYPE_OF[type(value)])

    def _add(self, name: str, kind: pa.DataType) -> None:
        if name not in self._types and len(self._types) == MOST_COLUMNS:
            raise UsageError(f"With {name!r}, the sources have over {MOST_COLUMNS:,} columns. Leave some out.")
        self._types[name] = _wider(name, self._types.get(name, kind), kind)


def _wider(name: str, old: pa.DataType, new: pa.DataType) -> pa.DataType:
    """A type for the values of both: text, if nothing closer serves."""
    if old == new or types.is_null(new):
        return old
    try:
        schemas = [pa.schema({name: storable(kind)}) for kind in (old, new)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(name).type
    except pa.ArrowException:
        if any(types.is_nested(kind) or types.is_binary(kind) for kind in (old, new)):
            raise UsageError(
                f"The column {name!r} holds {old} in one place and {new} in another. Rename one."
            ) from None
        return pa.string()


def storable(kind: pa.DataType) -> pa.DataType:
    """The same values in a layout that all of Arrow's functions take."""

    def simple(leaf: pa.DataType) -> pa.DataType:
        if types.is_dictionary(leaf):
            return storable(leaf.value_type)
        if isinstance(leaf, pa.BaseExtensionType) and leaf != pa.uuid():
            return storable(leaf.storage_type)
        return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(leaf, leaf)

    return _with_leaves(kind, simple)


@lru_cache(maxsize=256)
def plain(kind: pa.DataType) -> pa.DataType:
    """A type whose values Python holds exactly. Its clock has no nanoseconds, so those go as text or as a count."""

    def exact(leaf: pa.DataType) -> pa.DataType:
        if getattr(leaf, "unit", None) != "ns":
            return leaf
        return pa.string() if types.is_timestamp(leaf) else pa.int64()

    return _with_leaves(storable(kind), exact)


def _with_leaves(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    def changed(field: pa.Field) -> pa.Field:
        return field.with_type(_with_leaves(field.type, change))

    if types.is_struct(kind):
        return pa.struct(map(changed, kind))
    if types.is_map(kind):
        return pa.map_(changed(kind.key_field), changed(kind.item_field))
    if types.is_list(kind):
        return pa.list_(changed(kind.value_field))
    if types.is_large_list(kind):
        return pa.large_list(changed(kind.value_field))
    if types.is_fixed_size_list(kind):
        return pa.list_(changed(kind.value_field), kind.list_size)
    return change(kind)


def values_of(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column's values, which `column_of` turns back without loss."""
    kind = plain(column.type)
    return (column if kind == column.type else column.cast(kind)).to_pylist()


def column_of(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """A column of a type that may have widened since the values were read."""
    carrier = plain(kind)
    if types.is_string(carrier) or types.is_large_string(carrier):
        values = [value if value is None or isinstance(value, str) else _as_text(value) for value in values]
    elif types.is_floating(carrier):
        values, carrier = [None if value is None else float(value) for value in values], pa.float64()
    column = pa.array(values, carrier)
    return column if carrier == kind else column.cast(kind)


def _as_text(value: Any) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A cell with each text in it changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_texts(item, change) for item in value)
    return value
