"""A released run goes on under today's code, and sheds its secrets."""

import json
import shutil

import dollhouse
import pytest
from dollhouse.cues.backbones import SMALL
from dollhouse.cues.weights import BACKBONE_FILE, MODELS_VARIABLE, backbone_file
from dollhouse.photos import reading
from dollhouse.store.run import Run
from released.test_answers import assert_holds
from stored import files_with, rows_of


@pytest.fixture(autouse=True)
def released_models(stored, monkeypatch):
    """A run goes on only with the models that it was made with."""
    (stored / "models" / BACKBONE_FILE).symlink_to(backbone_file(SMALL))
    monkeypatch.setenv(MODELS_VARIABLE, str(stored / "models"))


def resume(run, *sources, **options):
    """With the settings that the run was made with."""
    identity = Run.open(run).header.identity
    return dollhouse.match(sources, run, preset=identity["preset"], layout_only=identity["layout_only"], **options)


def test_reading_a_run_with_signed_urls_shows_no_secret_and_changes_nothing(stored, tmp_path):
    run = stored / "signed-run"
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    hits = dollhouse.search(run, group_by="thumbnail")
    assert hits[0]["path"] == hits[0]["group"] == "http://127.0.0.1:8731/bedroom.jpg"
    dollhouse.export(run, tmp_path / "coco", format="coco")
    assert json.loads((tmp_path / "coco/annotations.json").read_text())["images"][0]["folder"] == "bedroom"
    assert files_with(tmp_path / "coco", "SECRET") == files_with(run / "index", "SECRET") == []
    assert all(path.read_bytes() == content for path, content in before.items())


def test_matching_into_it_moves_the_secrets_to_their_place(stored, samples):
    assert resume(stored / "signed-run", samples[1], workers=1).ok == 2
    assert files_with(stored / "signed-run", "SECRET") == ["secrets/000000.parquet"]


def test_its_cues_give_a_clean_run_under_todays_models_after_its_link_has_expired(stored, tmp_path, monkeypatch):
    def expired():
        raise dollhouse.UnreadablePhotoError("The server answered 403 Forbidden.")

    monkeypatch.delenv(MODELS_VARIABLE)
    monkeypatch.setattr(reading, "_downloading", lambda entry, limits: expired)
    (url,) = rows_of(stored / "signed-run", "path")
    with pytest.raises(dollhouse.UsageError, match=r"ranker was .* --cues-from"):
        resume(stored / "signed-run", url)
    assert dollhouse.match(url, tmp_path / "run", cues_from=stored / "signed-run").ok == 1
    assert files_with(tmp_path / "run", "SECRET") == ["secrets/000000.parquet"]


def test_its_rooms_are_kept_and_follow_their_photos(stored, samples, tmp_path):
    before = rows_of(stored / "run", "id")
    with pytest.raises(dollhouse.UsageError, match="catalog was"):
        resume(stored / "run", samples[0])
    assert Run.open(stored / "run").header.format_version == 1
    photo = shutil.copy(next(sample for sample in samples if sample.stem == "lounge"), tmp_path)
    summary = resume(stored / "run", photo, catalog=stored / "catalog", workers=1)
    assert (summary.moved, summary.pending, Run.open(stored / "run").header.format_version) == (1, 0, 2)
    after = rows_of(stored / "run", "id")
    assert after.keys() == before.keys()
    for id_, row in before.items():
        assert_holds(after[id_], {key: row[key] for key in row.keys() - {"path", "name", "reason"}})
    assert dollhouse.export(stored / "run", tmp_path / "out", photos=photo).without_photo == 0
    assert (tmp_path / "out/lounge/agreement.png").exists()
