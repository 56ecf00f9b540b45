import json
import shutil
import tarfile

import dollhouse
import pyarrow.parquet as pq
import pytest
from dollhouse.store import sharding
from dollhouse.store.results import match_fields
from PIL import ExifTags, Image
from stored import rows_of


def fitted(row):
    return {key: row[key] for key in ("camera", "room", "objects", "score")}


def test_every_input_has_one_row_with_its_status(finished_run, samples):
    rows = rows_of(finished_run)
    assert pq.read_table(finished_run / "results").num_rows == len(rows) == len(samples) + 4
    assert [rows[sample.stem]["status"] for sample in samples] == ["ok"] * len(samples)
    assert (rows["blank"]["status"], rows["blank"]["width"]) == ("rejected", 320)
    assert (rows["empty"]["status"], rows["empty"]["reason"][:17]) == ("failed", "The file is empty")


def test_a_copy_is_matched_once_and_gets_its_own_row(finished_run, samples):
    rows = rows_of(finished_run)
    original, copy = sorted(
        (rows[samples[0].stem], rows[f"more/{samples[0].stem}"]), key=lambda r: bool(r["duplicate_of"])
    )
    assert (original["duplicate_of"], copy["duplicate_of"]) == (None, original["id"])
    assert fitted(copy) == fitted(original)


def test_workers_give_what_one_process_gives(finished_run, samples, matcher):
    for sample in samples:
        assert fitted(rows_of(finished_run)[sample.stem]) == fitted(match_fields(matcher.match(sample)))


def test_the_same_command_does_only_what_is_missing(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "_SHARDS_PER_WORKER", 1)
    photos, run = tmp_path / "photos", tmp_path / "run"
    photos.mkdir()
    for name, sample in zip("abcd", (samples[0], samples[0], samples[1], samples[2]), strict=True):
        shutil.copy(sample, photos / f"{name}.jpg")
    (photos / "e.jpg").write_bytes(samples[3].read_bytes()[:2000])
    assert dollhouse.match(photos, run, workers=1).matched == 4
    before = rows_of(run)

    shutil.copy(samples[3], photos / "e.jpg")
    shutil.copy(samples[1], photos / "f.jpg")
    shutil.copy(samples[4], photos / "a.jpg")
    (photos / "d.jpg").touch()
    assert dollhouse.match(photos, run, workers=1).matched == 2  # a changed and e was mended; b keeps its row
    after = rows_of(run)
    assert [row["status"] for row in after.values()] == ["ok"] * 6
    assert (after["c"], after["d"]) == (before["c"], before["d"])
    assert fitted(after["b"]) == fitted(before["a"]) != fitted(after["a"])
    assert (after["b"]["duplicate_of"], after["f"]["duplicate_of"]) == (None, after["c"]["id"])
    assert dollhouse.match(photos, run).backends == []


def test_other_settings_or_other_files_are_refused_by_name(finished_run, samples, tmp_path):
    with pytest.raises(dollhouse.UsageError, match="preset was default, now fast"):
        dollhouse.match(samples[0], finished_run, preset="fast")
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(dollhouse.UsageError, match="thesis"):
        dollhouse.match(samples[0], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_stored_cues_give_the_same_room_without_the_network(command, finished_run, samples, tmp_path):
    no_weights = {"DOLLHOUSE_MODELS": str(tmp_path)}
    assert (
        command("match", samples[1], "--out", tmp_path / "run", "--cues-from", finished_run, env=no_weights).returncode
        == 0
    )
    assert fitted(rows_of(tmp_path / "run")[samples[1].stem]) == fitted(rows_of(finished_run)[samples[1].stem])


def test_layouts_can_be_borrowed_from_a_run(finished_run, samples, tmp_path):
    assert dollhouse.match(samples[1], tmp_path / "run", layouts_from=finished_run, layout_only=True).ok == 1
    with pytest.raises(dollhouse.UsageError, match="layouts was"):
        dollhouse.match(samples[1], tmp_path / "run", layout_only=True)


def test_manifest_columns_are_carried_and_tar_members_matched(samples, tmp_path):
    with tarfile.open(tmp_path / "0.tar", "w") as tar:
        tar.add(samples[1], "7.jpg")
    (tmp_path / "list.csv").write_text(f"path,focal_px,id,price\n{samples[0]},432,007,=1+1\ngone.jpg,,008,\n")
    dollhouse.match([tmp_path / "list.csv", tmp_path / "0.tar"], tmp_path / "run", workers=1)
    rows = rows_of(tmp_path / "run")
    listed = rows[samples[0].stem]
    assert (listed["camera"]["focal_px"], listed["source_id"], listed["price"]) == (432, "007", "=1+1")
    assert (rows["gone"]["status"], rows["gone"]["source_id"]) == ("failed", "008")
    assert (rows["0/7"]["status"], rows["0/7"]["source_id"]) == ("ok", None)


def test_no_exif_reaches_any_output(samples, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "12 Secret Street"
    with Image.open(samples[0]) as image:
        image.save(tmp_path / "home.jpg", exif=exif)
    assert b"Secret" in (tmp_path / "home.jpg").read_bytes()
    dollhouse.match(tmp_path / "home.jpg", tmp_path / "out/run")
    dollhouse.export(tmp_path / "out/run", tmp_path / "out/scenes")
    dollhouse.report(tmp_path / "out/run")
    for path in tmp_path.glob("out/**/*.*"):
        assert path.is_dir() or not any(word in path.read_bytes() for word in (b"Secret", b"Exif\0")), path


def test_a_run_of_a_later_format_is_refused(finished_run, tmp_path):
    header = json.loads((finished_run / "run.json").read_text())
    assert header["format_version"] == 2
    (tmp_path / "run.json").write_text(json.dumps(header | {"format_version": 3}))
    with pytest.raises(dollhouse.DollhouseError, match="newer"):
        dollhouse.status(tmp_path)
