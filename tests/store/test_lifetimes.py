"""A run under any order of matching, interrupting, moving, editing, deleting, listing and exporting."""

import hashlib
import itertools
import json
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import dollhouse
import numpy as np
import pytest
from dollhouse.batch import outcomes
from dollhouse.io.files import Folder
from dollhouse.pipeline import Models
from dollhouse.store import manifest, sharding, updating
from dollhouse.store.cue_store import CueStore
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from PIL import Image
from stored import room, rows_of

ANY = st.integers(0, 99)
SOURCES = st.sampled_from([["photos"], ["list.csv"], ["photos", "list.csv"]])


class Photo:
    """What the test knows of one photo, whatever the run says."""

    def __init__(self, name, content):
        self.name, self.content, self.exists = name, content, True
        self.id = self.listing = self.focal_px = None
        self.finished = False


def digest(data):
    return hashlib.sha256(data).hexdigest()[:32]


class Lifetime(RuleBasedStateMachine):
    """Contents are never reused, and a photo does not move and change between two looks: then it would be another."""

    match = put = picture = monkeypatch = None

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp()) / "home"
        self.photos, self.numbers, self.table = [], itertools.count(), {}
        self.unseen = {}
        self.rooms = {}

    def teardown(self):
        shutil.rmtree(self.home.parent)

    def path(self, photo):
        return self.home / "photos" / photo.name

    def present(self):
        return [photo for photo in self.photos if photo.exists]

    def pick(self, number, change):
        """A photo to which nothing else has happened since the run last saw it."""
        free = [photo for photo in self.present() if self.unseen.get(photo, change) == change]
        if not free:
            return None
        self.unseen[photo := free[number % len(free)]] = change
        return photo

    @initialize()
    def begin(self):
        for _ in range(4):
            self.add()
        self.write_list(0)
        self.finish(["list.csv"])

    @precondition(lambda self: len(self.photos) < 7)
    @rule()
    def add(self):
        number = next(self.numbers)
        self.photos.append(photo := Photo(f"{number % 2}/{number}.jpg", number))
        self.unseen[photo] = "add"
        self.put(self.path(photo), number)

    @rule(number=ANY, spoil=st.booleans())
    def edit(self, number, spoil):
        if photo := self.pick(number, "edit"):
            photo.content = f"junk {next(self.numbers)}".encode() if spoil else next(self.numbers)
            self.put(self.path(photo), photo.content)

    @rule(number=ANY)
    def rename(self, number):
        if photo := self.pick(number, "move"):
            old, photo.name = self.path(photo), f"renamed-{next(self.numbers)}.jpg"
            old.rename(self.path(photo))

    @precondition(lambda self: set(self.unseen.values()) <= {"move"})
    @rule()
    def rename_home(self):
        self.home = self.home.rename(self.home.with_name(f"home-{next(self.numbers)}"))
        self.unseen |= dict.fromkeys(self.present(), "move")

    @precondition(lambda self: len(self.present()) > 2)
    @rule(number=ANY)
    def delete(self, number):
        if photo := self.pick(number, "delete"):
            self.path(photo).unlink()
            photo.exists = False
            del self.unseen[photo]

    @rule(number=ANY)
    def write_list(self, number):
        self.table = {photo: (f"L{number}", [None, 250, 280][(number + i) % 3]) for i, photo in enumerate(self.photos)}

    def command(self, sources):
        """The list names photos where they are now."""
        listed = {photo: self.table.get(photo, ("new", None)) for photo in self.present()}
        lines = [f"photos/{photo.name},{listing},{focal or ''}" for photo, (listing, focal) in listed.items()]
        (self.home / "list.csv").write_text("\n".join(["path,listing,focal_px", *lines]))
        for photo, (listing, focal) in listed.items() if "list.csv" in sources else ():
            photo.listing, photo.focal_px = listing, focal
        return self.match([self.home / source for source in sources], self.home / "run")

    @rule(sources=SOURCES)
    def finish(self, sources):
        summary = self.command(sources)
        self.unseen.clear()
        rows = rows_of(self.home / "run", "path")
        assert len(rows) == len(self.photos) == summary.photos
        assert (summary.pending, summary.ok) == (0, sum(row["status"] == "ok" for row in rows.values()))
        for photo in self.present():
            row = rows[str(self.path(photo))]
            assert photo.id in (None, row["id"])
            assert row["listing"] == photo.listing
            photo.id, photo.finished = row["id"], row["status"] == "ok"
            if isinstance(photo.content, int):
                assert row["content_hash"] == digest(self.picture(photo.content))
                assert self.rooms.setdefault((photo.content, photo.focal_px), room(row)) == room(row)
                assert photo.focal_px in (None, row["camera"]["focal_px"])
        self.check_nothing_is_lost()

    @rule(sources=SOURCES, writes=st.integers(0, 12), then_export=st.booleans())
    def interrupt(self, sources, writes, then_export):
        """Stop before some write, look at what there is, and run the same command again."""
        left = itertools.count(writes, -1)

        def or_stop(write):
            def guarded(*arguments):
                if next(left) <= 0:
                    raise KeyboardInterrupt
                write(*arguments)

            return guarded

        with self.monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Folder, "write", or_stop(Folder.write))
            patch.setattr(CueStore, "write", or_stop(CueStore.write))
            self.command(sources)
        self.check_nothing_is_lost()
        status, run = dollhouse.status(self.home / "run"), dollhouse.store.run.Run.open(self.home / "run")
        if not status.pending and not status.kept:
            entries = {item.entry.id: item.entry for item in manifest.Manifest(run).at(np.arange(status.photos))}
            assert {row["id"]: (row["path"], row["content_hash"]) for row in run.rows()} == {
                id_: (entry.path, entry.content) for id_, entry in entries.items()
            }
        if then_export:
            self.export(0)
        self.finish(sources)

    def check_nothing_is_lost(self):
        rows = rows_of(self.home / "run", "id")
        assert len(rows) <= len(self.photos)
        for photo in self.photos:
            if photo.finished:
                assert rows[photo.id]["status"] == "ok"
            if photo.id and not photo.exists:
                assert rows[photo.id]["listing"] == photo.listing

    @rule(min_confidence=st.sampled_from([0, 0.5, 0.8]))
    def export(self, min_confidence):
        exported = dollhouse.export(self.home / "run", out := self.home / "scenes", min_confidence=min_confidence)
        rows = rows_of(self.home / "run", "id")
        wanted = {id_ for id_, row in rows.items() if row["status"] == "ok" and row["confidence"] >= min_confidence}
        scenes = {path.parent: json.loads(path.read_text()) for path in out.rglob("scene.json")}
        assert sorted(scene["id"] for scene in scenes.values()) == sorted(wanted)
        assert {path.parent for path in out.rglob("*.png")} == scenes.keys()
        grey = 0
        for folder, scene in scenes.items():
            row = rows[scene["id"]]
            assert all(scene[key] == row[key] for key in ("path", "camera", "objects"))
            with Image.open(folder / "overlay.jpg") as image:
                on_grey = (np.abs(np.array(image, int) - 200).max(axis=2) < 3).mean() > 0.2
            if not on_grey:
                assert row["content_hash"] in {digest(self.path(photo).read_bytes()) for photo in self.present()}
            grey += on_grey
        assert grey == exported.without_photo


@pytest.fixture
def remembering(monkeypatch):
    """The same few photos come again and again, so the network and the search run once for each."""
    answers, plain = {}, outcomes.match_photo

    def remembered(photo, models, settings, trace):
        if isinstance(photo, bytes):
            if photo not in answers:
                answers[photo] = models.extractor.extract(photo, settings.work.patches)
            photo = answers[photo]
        trace.cues = photo
        if (key := (photo.record.tobytes(), settings)) not in answers:
            answers[key] = plain(photo, models, settings)
        return answers[key]

    monkeypatch.setattr(outcomes, "match_photo", remembered)
    monkeypatch.setattr(Models, "load", cache(Models.load))


def test_no_history_loses_or_doubles_anything(match, put, picture, monkeypatch, remembering):
    monkeypatch.setattr(sharding, "_SHARDS_PER_WORKER", 2)
    monkeypatch.setattr(updating, "PART", 3)
    tools = {"match": match, "put": put, "picture": picture}
    machine = type("Lifetime", (Lifetime,), {name: staticmethod(tool) for name, tool in tools.items()})
    machine.monkeypatch = monkeypatch
    quick = settings(max_examples=5, stateful_step_count=20, phases=[Phase.generate], suppress_health_check=HealthCheck)
    run_state_machine_as_test(machine, settings=quick)
