"""Reading a run of format version 1, which names no backbone or method, and stores URLs with their secrets."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dollhouse.io.packing import unpack_table
from dollhouse.io.tables.columns import column_of, plain, values_of, with_texts
from dollhouse.photos.entries import Entry
from dollhouse.photos.manifests import photo_name
from dollhouse.store.records import Header
from dollhouse.store.results import carried_names
from dollhouse.urls import public, scrubbed

IMPLIED_IDENTITY = {"backbone": "ae1e99fcefd534ed978c", "method": 1, "reject": True}
"""The published DINOv2-small, and the first matching method."""

_COLUMNS = (
    *("id", "path", "name", "status", "reason", "width", "height", "room_type", "camera", "room", "objects"),
    *("score", "empty_score", "confidence", "renders", "origin", "duplicate_of", "digest"),
)


def header(stored: Header) -> Header:
    today = stored.carrying(stored.carried_schema)
    return today.model_copy(update={"identity": IMPLIED_IDENTITY | stored.identity})


def results(content: bytes, columns: list[str], header: Header) -> pa.Table:
    """Those of today's columns that a file of results has, without secrets."""
    then = carried_names(header.carried_schema.names, ours=_COLUMNS)
    stored_as = {name: name for name in _COLUMNS} | {header.carried_names[name]: then[name] for name in then}
    wanted = {name: stored_as[name] for name in columns if name in stored_as}
    stored = unpack_table(content, list({*wanted.values(), "path"}))
    table = {name: stored[old] for name, old in wanted.items()} | {"path": stored["path"]}
    if _has_urls(stored["path"]):
        paths = stored["path"].to_pylist()
        table["path"] = pa.array(map(public, paths), pa.string())
        if "name" in table:
            table["name"] = pa.array(map(_name, table["name"].to_pylist(), paths, strict=True), pa.string())
    for name in table.keys() & {"origin", "reason", *header.carried_names.values()}:
        if _has_urls(table[name]):
            table[name] = column_of(with_texts(values_of(table[name]), scrubbed), plain(table[name].type))
    return pa.table(table)


def entry(stored: Entry) -> Entry:
    """An entry whose secrets are in its `link` alone."""
    path = public(stored.path)
    return stored._replace(
        path=path,
        name=_name(stored.name, stored.path),
        link=stored.path if path != stored.path else None,
        carried=with_texts(stored.carried, scrubbed),
    )


def _name(name: str, path: str) -> str:
    """A URL's name took in its query."""
    return name if public(path) == path else photo_name(public(path), "")


def _has_urls(column: Any) -> bool:
    """May also be true of a column that has none."""
    if column.type in (pa.string(), pa.large_string()):
        return bool(pc.any(pc.match_substring(column, "://")).as_py())
    nested = pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type)
    return nested and column.null_count < len(column)
