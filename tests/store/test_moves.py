"""A photo is its content, and finished work is never replaced by less."""

import importlib
import json
import shutil
import tarfile

import dollhouse
import numpy as np
import pytest
from dollhouse.cues import weights
from dollhouse.cues.backbones import SMALL
from dollhouse.store.cue_store import CueStore
from PIL import Image
from safetensors.numpy import save_file
from stored import room, rows_of


@pytest.fixture
def home(tmp_path, put):
    """Three photos, a broken one, and a list that also names one that never existed."""
    for number, name in enumerate("abc"):
        put(tmp_path / f"home/photos/{name}.jpg", number)
    put(tmp_path / "home/photos/broken.jpg", b"junk")
    rows = ["photos/a.jpg,250,007", "photos/b.jpg,,008", "photos/c.jpg,,", "photos/broken.jpg,,", "photos/no.jpg,,009"]
    (tmp_path / "home/list.csv").write_text("\n".join(["path,focal_px,listing", *rows]))
    return tmp_path / "home"


def without(rows, *keys):
    return {name: {key: value for key, value in row.items() if key not in keys} for name, row in rows.items()}


def test_photos_that_are_gone_keep_their_rooms_and_cues(match, home, tmp_path):
    match(home / "list.csv", home / "run")
    before, cues = rows_of(home / "run"), (home / "run/cues.zarr/c.0.0").read_bytes()
    (home / "photos").rename(tmp_path / "away")
    summary = match(home / "list.csv", home / "run")
    assert (summary.ok, summary.missing, summary.pending) == (3, 4, 0)
    assert without(rows_of(home / "run"), "reason") == without(before, "reason")
    assert (home / "run/cues.zarr/c.0.0").read_bytes() == cues


def test_a_new_focal_length_needs_no_photo(match, home):
    match(home / "list.csv", home / "run")
    shutil.rmtree(home / "photos")
    (home / "list.csv").write_text("path,focal_px\nphotos/a.jpg,280\n")
    match(home / "list.csv", home / "run")
    row = rows_of(home / "run")["photos/a"]
    assert (row["camera"]["focal_px"], row["listing"]) == (280, "007")


@pytest.mark.parametrize("source", ["list.csv", "photos"])
def test_a_renamed_folder_keeps_its_rows_and_ids(match, home, source):
    match(home / source, home / "run")
    before = rows_of(home / "run")
    moved = home.rename(home.with_name("moved"))
    summary = match(moved / source, moved / "run")
    after = rows_of(moved / "run")
    assert without(after, "path") == without(before, "path")
    assert all(row["path"].startswith(f"{moved}/photos/") for row in after.values())
    assert (summary.moved, summary.matched) == (len(before), summary.failed)
    assert dollhouse.export(moved / "run", moved / "scenes").without_photo == 0


def test_swapped_and_shifted_photos_take_their_rows_along(match, home, put):
    match(home / "photos", home / "run")
    before, photos = rows_of(home / "run"), home / "photos"
    for old, new in ("cd", "bx", "ab", "xa"):
        (photos / f"{old}.jpg").rename(photos / f"{new}.jpg")
    put(photos / "c.jpg", 7)
    assert match(photos, home / "run").moved == 3
    after = rows_of(home / "run")
    for old, new in ("ab", "ba", "cd"):
        assert (after[new]["id"], room(after[new])) == (before[old]["id"], room(before[old]))
    assert after["c"]["id"] not in {row["id"] for row in before.values()}


def test_a_copy_gets_a_row_of_its_own_and_packed_photos_keep_theirs(match, home):
    match(home / "photos", home / "run")
    before = rows_of(home / "run")
    with tarfile.open(home / "photos/all.tar", "w") as tar:
        tar.add(home / "photos/a.jpg", "a.jpg")
        tar.add(home / "photos/b.jpg", "b.jpg")
    (home / "photos/a.jpg").unlink()
    match(home / "photos", home / "run")
    after = rows_of(home / "run")
    assert after["all/a"]["id"] == before["a"]["id"]
    assert (after["b"]["id"], after["all/b"]["duplicate_of"]) == (before["b"]["id"],) * 2


def test_an_old_list_does_not_bring_moved_photos_back_as_failures(match, home):
    match(home / "list.csv", home / "run")
    (home / "photos").rename(home / "new")
    match(home / "new", home / "run")
    (home / "list.csv").write_text("path,agent\nphotos/a.jpg,Ann\n")
    match(home / "list.csv", home / "run")
    rows = rows_of(home / "run")
    assert (len(rows), rows["a"]["path"]) == (5, f"{home}/new/a.jpg")
    assert (rows["a"]["status"], rows["a"]["listing"], rows["a"]["agent"]) == ("ok", "007", "Ann")


def test_a_folder_does_not_undo_what_its_list_says(match, home, tmp_path):
    match(home / "list.csv", home / "run")
    before = rows_of(home / "run")
    match(home / "photos", home / "run")
    assert rows_of(home / "run") == before
    assert (before["photos/a"]["camera"]["focal_px"], before["photos/a"]["listing"]) == (250, "007")
    match([home / "photos", home / "list.csv"], tmp_path / "both")
    assert rows_of(tmp_path / "both") == before


def test_a_list_adds_its_columns_to_a_folders_run(match, home):
    match(home / "photos", home / "run")
    (home / "list.csv").write_text("path,listing\nphotos/c.jpg,007\n")
    (home / "prices.jsonl").write_text('{"path": "photos/c.jpg", "price": 5}\n')
    match([home / "list.csv", home / "prices.jsonl"], home / "run")
    rows = rows_of(home / "run")
    assert (len(rows), rows["photos/c"]["listing"], rows["photos/c"]["price"]) == (4, "007", 5)
    (home / "prices.jsonl").write_text('{"path": "photos/b.jpg", "price": "ask"}\n')
    match(home / "prices.jsonl", home / "run")
    assert [row["price"] for row in rows_of(home / "run").values()] == [None, "ask", None, "5"]


def test_an_interrupted_rematch_is_pending_and_draws_no_room_over_another_photo(match, home, put, monkeypatch):
    match(home / "photos", home / "run")
    put(home / "photos/a.jpg", 5)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CueStore, "write", interrupt)
        match(home / "photos", home / "run")
    assert dollhouse.status(home / "run").pending == 1
    assert dollhouse.export(home / "run", home / "scenes").without_photo == 1
    with Image.open(home / "scenes/a/overlay.jpg") as image:
        assert (np.abs(np.array(image, int) - 200).max(axis=2) < 4).mean() > 0.2
    assert match(home / "photos", home / "run").pending == 0
    assert dollhouse.export(home / "run", home / "scenes").without_photo == 0


def test_a_photo_that_is_spoilt_keeps_its_room_until_it_is_mended(match, home, put):
    match(home / "photos", home / "run")
    before = rows_of(home / "run")
    put(home / "photos/a.jpg", b"")
    summary = match(home / "photos", home / "run")
    assert (summary.kept, summary.ok, rows_of(home / "run")) == (1, 3, before)
    assert "kept: The file is empty. Copy or download it again." in summary.reasons
    put(home / "photos/a.jpg", 5)
    assert match(home / "photos", home / "run").kept == 0
    assert room(rows_of(home / "run")["a"]) != room(before["a"])


def test_a_copy_is_matched_when_its_original_vanishes_first(match, put, tmp_path, monkeypatch):
    first, _ = (put(tmp_path / f"photos/{name}.jpg", 0) for name in "ab")
    monkeypatch.setattr(CueStore, "reserve", lambda *all, plain=CueStore.reserve: (first.unlink(), plain(*all)))
    match(tmp_path / "photos", tmp_path / "run")
    assert [row["status"] for row in rows_of(tmp_path / "run").values()] == ["failed", "ok"]


def test_another_backbone_or_method_is_refused(match, home, monkeypatch):
    assert weights.file_digest(weights.backbone_file(SMALL)) == SMALL.digest
    match(home / "photos/a.jpg", home / "run")
    with monkeypatch.context() as patch, pytest.raises(dollhouse.UsageError, match="method was"):
        patch.setattr(importlib.import_module("dollhouse.batch.job"), "METHOD_VERSION", 99)
        match(home / "photos", home / "run")
    save_file({"embeddings.cls_token": np.zeros(SMALL.width)}, home / weights.BACKBONE_FILE)
    monkeypatch.setenv(weights.MODELS_VARIABLE, str(home))
    with pytest.raises(dollhouse.UsageError, match="backbone was"):
        match(home / "photos", home / "run")


def test_a_run_goes_on_after_the_run_that_lent_to_it_is_gone(match, home):
    match(home / "photos", home / "lender", preset="default")
    borrowing = {"cues_from": home / "lender", "layouts_from": home / "lender"}
    match(home / "photos/a.jpg", home / "run", **borrowing)
    shutil.rmtree(home / "lender")
    assert match(home / "photos/b.jpg", home / "run", **borrowing).ok == 2
    assert match(home / "photos", home / "run", layouts_from=home / "lender").ok == 3
    with pytest.raises(dollhouse.UsageError, match="lender is not a run"):
        match(home / "photos", home / "new", **borrowing)


def test_lent_cues_serve_photos_that_are_gone(match, home):
    match(home / "list.csv", home / "lender")
    shutil.rmtree(home / "photos")
    assert match(home / "list.csv", home / "run", cues_from=home / "lender").ok == 3
    assert match(home / "list.csv", home / "run", cues_from=home / "lender").ok == 3
    assert room(rows_of(home / "run")["photos/b"]) == room(rows_of(home / "lender")["photos/b"])


def test_a_mistaken_focal_length_is_named_and_can_be_put_right(match, home):
    with pytest.raises(dollhouse.UsageError, match="millimetres"):
        match(home / "photos", home / "run", focal_px=26)
    assert not (home / "run").exists()
    assert "too long" in next(iter(match(home / "photos", home / "run", focal_px=50_000).reasons))
    assert match(home / "photos", home / "run", focal_px=260).ok == 3
    (home / "list.csv").write_text("path,focal_px\nphotos/a.jpg,26\nphotos/b.jpg,260")
    match(home / "list.csv", home / "listed")
    assert "millimetres" in rows_of(home / "listed")["photos/a"]["reason"]


def scenes_in(folder):
    return sorted(path.parent.relative_to(folder).as_posix() for path in folder.rglob("scene.json"))


def test_an_export_removes_its_own_stale_scenes_and_nothing_else(match, home, put):
    match(home / "photos", home / "run")
    out = home / "scenes"
    dollhouse.export(home / "run", out)
    shutil.copytree(out / "b", out / "b-edited")
    (out / "b/notes.txt").write_text("mine")
    Image.new("RGB", (320, 240), "white").save(home / "photos/b.jpg")
    (home / "photos/c.jpg").rename(home / "photos/d.jpg")
    match(home / "photos", home / "run")
    assert dollhouse.export(home / "run", out, photos="d.jpg").removed == 2
    assert scenes_in(out) == ["a", "b-edited", "d"]
    assert ([path.name for path in (out / "b").iterdir()], (out / "c").exists()) == (["notes.txt"], False)

    dollhouse.export(home / "run", out, format="coco")
    assert (scenes_in(out), (out / "a/agreement.png").exists()) == (["a", "b-edited", "d"], True)
    put(home / "photos/a.jpg", 9)
    match(home / "photos", home / "run")
    dollhouse.export(home / "run", out, min_confidence=1)
    left = {path.relative_to(out).parts[0] for path in out.rglob("[!.]*")}
    assert left == {"b", "b-edited"}


def test_an_export_knows_its_scenes_in_a_folder_without_a_ledger(match, home):
    match(home / "photos", home / "run")
    dollhouse.export(home / "run", out := home / "scenes")
    (out / ".dollhouse-ledger.json").unlink()
    shutil.copytree(out / "b", out / "b-edited")
    dollhouse.export(home / "run", out, min_confidence=1)
    assert scenes_in(out) == ["b-edited"]


def test_rescore_pairs_whole_file_names(match, put, tmp_path):
    put(tmp_path / "photos/flatA/1.jpg", 0)
    match(tmp_path / "photos", tmp_path / "run")
    dollhouse.export(tmp_path / "run", tmp_path / "coco", format="coco")
    coco = json.loads((tmp_path / "coco/annotations.json").read_text())
    names = ["flatA/1.jpg", "flatB/1.jpg", ".\\flatA\\1.jpg"]
    coco["images"] = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    largest = max(coco["annotations"], key=lambda box: box["area"])
    coco["annotations"] = [largest | {"image_id": number, "score": 0.4} for number in range(3)]
    (tmp_path / "in.json").write_text(json.dumps(coco))
    dollhouse.rescore(tmp_path / "run", tmp_path / "in.json", tmp_path / "out.json")
    assert [box["score"] for box in json.loads((tmp_path / "out.json").read_text())["annotations"]] == [0.7, 0.4, 0.7]
