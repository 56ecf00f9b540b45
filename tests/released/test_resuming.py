"""A released run is never mixed with today's results, and what is made from it holds no secrets."""

import json
import shutil

import dollhouse
import pytest
from dollhouse.photos import reading
from dollhouse.store.run import Run
from stored import files_with, rows_of


def test_reading_a_run_with_signed_urls_shows_no_secret_and_changes_nothing(stored, tmp_path):
    run = stored / "signed-run"
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    hits = dollhouse.search(run, group_by="thumbnail")
    assert hits[0]["path"] == hits[0]["group"] == "http://127.0.0.1:8731/bedroom.jpg"
    dollhouse.export(run, tmp_path / "coco", format="coco")
    assert json.loads((tmp_path / "coco/annotations.json").read_text())["images"][0]["folder"] == "bedroom"
    assert files_with(tmp_path / "coco", "SECRET") == files_with(run / "index", "SECRET") == []
    assert all(path.read_bytes() == content for path, content in before.items())


def test_match_leaves_a_run_with_rooms_as_it_is_and_names_the_way_on(stored, samples):
    run = stored / "run"
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    with pytest.raises(dollhouse.UsageError, match=r"method was 1, .* a new folder\.$"):
        dollhouse.match(samples[0], run, catalog=stored / "catalog")
    assert all(path.read_bytes() == content for path, content in before.items())


def test_its_cues_are_computed_again_and_its_catalog_still_furnishes_rooms(stored, samples, tmp_path):
    lounge = next(sample for sample in samples if sample.stem == "lounge")
    summary = dollhouse.match(lounge, tmp_path / "run", cues_from=stored / "run", catalog=stored / "catalog", workers=1)
    assert any("network" in name for name in summary.backends)
    assert any(item["source"] != "built-in" for item in rows_of(tmp_path / "run")["lounge"]["objects"])


def test_a_run_with_nothing_finished_starts_over_and_moves_its_secrets_to_their_place(stored, samples, monkeypatch):
    def expired():
        raise dollhouse.UnreadablePhotoError("The server answered 403 Forbidden.")

    monkeypatch.setattr(reading, "_downloading", lambda entry, limits: expired)
    run = stored / "signed-run"
    shutil.rmtree(run / "results")
    shutil.rmtree(run / "done")
    summary = dollhouse.match(samples[1], run, workers=1)
    assert (summary.photos, summary.ok, Run.open(run).header.format_version) == (2, 1, 2)
    assert files_with(run, "SECRET") == ["secrets/000000.parquet"]
