"""Bringing one file of rooms up to date: keep the groups that still hold, and merge the others."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from dollhouse.analysis.extents import known_bounds
from dollhouse.cues.arrays import SEARCHED
from dollhouse.cues.stored import read_cues
from dollhouse.cues.weights import trained_file
from dollhouse.errors import DollhouseError
from dollhouse.exporting.backdrop import matched_files
from dollhouse.matching.ranker import RANKER_FILE, Ranker
from dollhouse.merging.merger import Merger
from dollhouse.merging.rooms import Room, joint_verdict, rooms_of
from dollhouse.merging.views import View
from dollhouse.photos.decoding import decode
from dollhouse.photos.entries import Entry
from dollhouse.scene.furnished import Scene
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.results import Row, scene_fields, view_fields
from dollhouse.store.rooms import Rooms
from dollhouse.store.run import Run


class Group(NamedTuple):
    """The `ok` photos that share a value of the column."""

    state: str
    """A hash of all that its rooms depend on."""
    photos: list[tuple[int, Entry]] | None
    """Their slots and entries; None if the file has the group's rooms."""


class Report(NamedTuple):
    """How many photos were looked at, and how many of them are no longer there."""

    photos: int
    without_photo: int


def update_rooms(location: str, task: tuple[int, list[Group]]) -> Report:
    """Write the file of that number."""
    cv2.setNumThreads(1)
    (number, groups), rooms, rows = task, Rooms.open(location), list[Row]()
    stored, results, lost = rooms.results(number), cache(lambda shard: _by_id(rooms.photos, shard)), 0
    with threadpool_limits(1, "blas"):
        for state, photos in groups:
            if photos is None:
                rows += stored.filter(pc.field("group_state") == state).to_pylist()
                continue
            own = [results(slot // SHARD_CAPACITY)(entry.id) | {"slot": slot} for slot, entry in photos]
            found, missing = _merged(rooms.photos, own, [entry for _, entry in photos])
            rows += [_row(rooms, [own[i] for i in room.photos], room.scene) | {"group_state": state} for room in found]
            lost += missing
    rooms.write_results(number, rows)
    return Report(sum(len(group.photos or ()) for group in groups), lost)


def _by_id(run: Run, shard: int) -> Callable[[str], Row]:
    table = run.results(shard)
    places = {name: place for place, name in enumerate(table["id"].to_pylist())}
    return lambda name: table.slice(places[name], 1).to_pylist()[0]


def _merged(run: Run, rows: list[Row], entries: list[Entry]) -> tuple[list[Room], int]:
    """A group's rooms, and how many of its photos are gone. A copy goes wherever the first of its kind does."""
    digests = [row["digest"] for row in rows]
    firsts = [number for number, digest in enumerate(digests) if digests.index(digest) == number]
    if len(firsts) == 1:
        found, lost = [Room((0,), run.scene(rows[0]))], 0
    else:
        views = list(_views(run, [rows[i] for i in firsts], [entries[i] for i in firsts]))
        merger, ranker = Merger.load(), Ranker.load(trained_file(RANKER_FILE))
        found, lost = rooms_of(views, merger, ranker), sum(view.colors is None for view in views)
    rooms = []
    for room in found:
        view_of = {digests[firsts[i]]: view for i, view in zip(room.photos, room.scene.observations, strict=True)}
        photos = tuple(number for number, digest in enumerate(digests) if digest in view_of)
        rooms.append(Room(photos, replace(room.scene, observations=tuple(view_of[digests[i]] for i in photos))))
    return rooms, lost


def _views(run: Run, rows: list[Row], entries: list[Entry]) -> Iterator[View]:
    for row, entry, file in zip(rows, entries, matched_files(entries), strict=True):
        cues = read_cues(run, row["slot"], entry.content) or read_cues(run, row["slot"], entry.content, SEARCHED)
        if cues is None:
            raise DollhouseError(f"The run lacks the cues of {row['path']}. Run `dollhouse match` on it again.")
        lens_is_known = bool(entry.focal_px or run.header.identity["focal_px"])
        yield View.of(run.scene(row), cues, decode(file).pixels if file else None, lens_is_known)


def _row(rooms: Rooms, members: list[Row], scene: Scene) -> Row:
    """Of the carried columns, a room has those in which its photos agree."""
    carried = {}
    for column, name in rooms.header.carried_names.items():
        first, *others = (row[rooms.photos.header.carried_names[column]] for row in members)
        carried[name] = first if all(other == first for other in others) else None
    room_type, confidence = joint_verdict(*([row[key] for row in members] for key in ("room_type", "confidence")))
    own = {"photos": "path", "photo_ids": "id", "slots": "slot"}
    return (
        members[0]
        | scene_fields(scene)
        | {name: [row[field] for row in members] for name, field in own.items()}
        | {"cameras": list(map(view_fields, scene.observations)), "known": known_bounds(scene).tolist()}
        | {"room_type": room_type, "confidence": confidence, "duplicate_of": None}
        | {"conflicts": list(dict.fromkeys(text for row in members for text in row["conflicts"] or ()))}
        | carried
    )
