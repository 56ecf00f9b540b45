"""Telling a photo that has moved from a new one: its content turns up in one place, and is gone from another."""

import pickle
import posixpath
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dollhouse.photos.entries import Entry, place_key
from dollhouse.photos.surveying import Sighting
from dollhouse.store.manifest import Manifest, content_key

Survey = Callable[[Iterable[Sighting]], Iterable[Entry]]
"""Applies `photos.surveying.survey`, and keeps the order."""

_MOST_FOLDER_MOVES = 16  # the commonest are tried on each file that cannot be read


class Arrival(NamedTuple):
    """A listed entry, and the position of the manifest's entry that it is, or None."""

    position: int | None
    entry: Entry
    outdated: bool = False
    """Whether the listing names a place from which the photo has moved on."""


class _Trace(NamedTuple):
    """What pairing needs to know of an entry; a million of these fit in memory, where entries would not."""

    position: int | None
    content: int
    file_name: int
    name: int
    folder: str

    @classmethod
    def of(cls, position: int | None, entry: Entry) -> Self:
        folder, file_name = posixpath.split(entry.path)
        return cls(position, content_key(entry), hash(file_name), hash((entry.name, entry.repeat)), sys.intern(folder))


class Relinking(ExitStack):
    """Holds doubtful entries on disk until the listing is complete. Use it in a `with` block."""

    def __init__(self, manifest: Manifest, position_of: Mapping[int, int]) -> None:
        super().__init__()
        self._manifest, self._position_of = manifest, position_of
        self._waiting = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._arrivals: list[_Trace] = []

    def add(self, arrival: Arrival) -> None:
        """`position` is that of the entry that the manifest has in the same place."""
        pickle.dump(arrival.entry, self._waiting)
        self._arrivals.append(_Trace.of(arrival.position, arrival.entry))

    def resolved(self, survey: Survey) -> Iterator[Arrival]:
        """The entries again. `position` is now that of the entry whose photo each one is."""
        if not self._arrivals:
            return
        moves = _possible(_paired(self._arrivals, self._departures(survey)), self._arrivals)
        taken = {departure.position for departure in moves.values()}
        folder_moves = _folder_moves((departure, self._arrivals[number]) for number, departure in moves.items())
        self._waiting.seek(0)
        for number, arrival in enumerate(self._arrivals):
            entry: Entry = pickle.load(self._waiting)
            if number in moves:
                yield Arrival(moves[number].position, entry)
            elif entry.content:
                yield Arrival(None if arrival.position in taken else arrival.position, entry)
            elif (position := self._moved_with_its_folder(entry, folder_moves)) is not None and position not in taken:
                taken.add(position)
                yield Arrival(position, entry)
            elif (position := self._former_places.get(entry.place)) is None:
                yield Arrival(None, entry)
            elif position not in taken:
                yield Arrival(position, entry, outdated=True)

    def _departures(self, survey: Survey) -> list[_Trace]:
        """The manifest's entries whose content has arrived somewhere, and is no longer in its own place."""
        index = self._manifest.index
        arrived = np.array([arrival.content for arrival in self._arrivals if arrival.content], np.uint64)
        positions = np.flatnonzero(np.isin(index["content_key"], arrived) & ~index["on_web"])
        looks = (Sighting(entry._replace(stamp=None), entry.stamp) for _, entry in self._manifest.at(positions))
        return [
            _Trace.of(position, found)._replace(content=content)
            for position, found in zip(positions.tolist(), survey(looks), strict=True)
            if content_key(found) != (content := int(index["content_key"][position]))
        ]

    @cached_property
    def _former_places(self) -> dict[int, int]:
        """The position of the entry that has left each."""
        places = self._manifest.column("former_places").combine_chunks()
        return dict(zip(places.flatten().to_pylist(), places.value_parent_indices().to_pylist(), strict=True))

    def _moved_with_its_folder(self, entry: Entry, folder_moves: list[tuple[str, str]]) -> int | None:
        """For a file that cannot be read, and so has no content to know it by."""
        paths = (old + entry.path.removeprefix(new) for old, new in folder_moves if entry.path.startswith(new))
        positions = (self._position_of.get(place_key(path, entry.repeat)) for path in paths)
        return next((position for position in positions if position is not None), None)


def _paired(arrivals: list[_Trace], departures: list[_Trace]) -> dict[int, _Trace]:
    """By the number of the arrival. Among copies, those of the same name pair first, and free places before others."""
    pairs: dict[int, _Trace] = {}
    order = sorted(range(len(arrivals)), key=lambda number: arrivals[number].position is not None)
    likenesses: list[Callable[[_Trace], object]] = [
        lambda trace: (trace.content, trace.name),
        lambda trace: (trace.content, trace.file_name),
        lambda trace: trace.content,
    ]
    for likeness in likenesses:
        waiting = defaultdict(list)
        for departure in reversed(departures):
            waiting[likeness(departure)].append(departure)
        for number in order:
            if number not in pairs and (alike := waiting.get(likeness(arrivals[number]))):
                pairs[number] = alike.pop()
        departures = sorted((departure for left in waiting.values() for departure in left), key=_position)
    return pairs


def _position(trace: _Trace) -> int:
    return trace.position or 0


def _possible(pairs: dict[int, _Trace], arrivals: list[_Trace]) -> dict[int, _Trace]:
    """A photo can take another's place only if that one moves too. Otherwise the other counts as edited."""
    onto = {arrivals[number].position: number for number in pairs if arrivals[number].position is not None}
    staying = list(onto.keys() - {departure.position for departure in pairs.values()})
    while staying:
        if (number := onto.get(staying.pop())) in pairs:
            staying.append(pairs.pop(number).position)
    return pairs


def _folder_moves(moves: Iterable[tuple[_Trace, _Trace]]) -> list[tuple[str, str]]:
    """The old and new paths of the folders whose renaming explains most of the moves."""
    renamed = Counter[tuple[str, str]]()
    folders = Counter((old.folder, new.folder) for old, new in moves if old.file_name == new.file_name)
    for (old, new), count in folders.items():
        while old != new and posixpath.basename(old) == posixpath.basename(new) != "":
            old, new = posixpath.dirname(old), posixpath.dirname(new)
        renamed[f"{old}/", f"{new}/"] += count
    return [move for move, _ in renamed.most_common(_MOST_FOLDER_MOVES)]
