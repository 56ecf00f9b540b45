"""Taking a run for writing: starting it, or checking that it was made in the same way and bringing its format up."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dollhouse.errors import UsageError
from dollhouse.io.files import OUTPUT_MARKER, SCRATCH, Folder
from dollhouse.photos.entries import Entry, place_key
from dollhouse.store.locking import LOCK_FILE, locked
from dollhouse.store.manifest import Manifest
from dollhouse.store.records import FORMAT_VERSION, Header
from dollhouse.store.run import HEADER, Run
from dollhouse.urls import public

_HARMLESS = {LOCK_FILE, SCRATCH, OUTPUT_MARKER, ".DS_Store"}


@contextmanager
def claim(location: str | Path, identity: Mapping[str, Any], catalog: str | None, unchecked: set[str]) -> Iterator[Run]:
    """Hold a run against other commands. The keys `unchecked` of its identity may differ from those given."""
    folder = Folder.at(location)
    if folder.local and folder.local.is_file():
        raise UsageError(f"{folder} is a file. Give --out a new or empty folder.")
    if HEADER not in (names := folder.names()) and (others := set(names) - _HARMLESS):
        raise UsageError(f"{folder} holds other files, such as {min(others)}. Give --out a new or empty folder.")
    catalog = catalog and public(catalog)
    with locked(folder):
        folder.remove(SCRATCH)
        if not Run.is_at(location):
            folder.write(OUTPUT_MARKER, b"")
            folder.write(HEADER, Header(identity=dict(identity), catalog=catalog).model_dump_json(indent=1).encode())
        run = Run.open(location)
        old = run.header.identity
        different = [key for key in identity if old.get(key) != identity[key] and key not in unchecked]
        if different and any(row["status"] != "failed" for row in run.rows(["status"])):
            differences = "; ".join(f"{key} was {old.get(key)}, now {identity[key]}" for key in different)
            reuse = "" if {"cues", "cue network"} & set(different) else f", with --cues-from {folder} to reuse its cues"
            raise UsageError(
                f"{folder} was made differently: {differences}. "
                f"Repeat the first command, or give --out a new folder{reuse}."
            )
        if run.header.format_version < FORMAT_VERSION:
            _migrate(run)
        if different:
            _start_over(run, identity)
        if run.header.catalog != catalog:
            run.write_header(run.header.model_copy(update={"catalog": catalog}))
        run.align_results()
        yield run


def _start_over(run: Run, identity: Mapping[str, Any]) -> None:
    """For a run with nothing finished, as after a mistaken option."""
    for name in ("done", "results", "rooms"):
        run.folder.remove(name)
    run.cues.clear()
    run.write_header(run.header.model_copy(update={"identity": dict(identity)}))


def _migrate(run: Run) -> None:
    """From version 1, whose matching method was another: only a run with nothing finished gets here, to start over.

    A migration that is stopped is simply repeated.
    """
    manifest, repeats = Manifest(run), Counter[int]()

    def numbered(entry: Entry) -> Entry:
        repeats[key := place_key(entry.path)] += 1
        return entry._replace(repeat=repeats[key] - 1)

    manifest.rewrite(numbered)
    for name in ("index", "report", "results", "done"):
        run.folder.remove(name)
    run.write_header(run.header.model_copy(update={"format_version": FORMAT_VERSION}))
