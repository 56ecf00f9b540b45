"""`merge`, and the commands that take its rooms."""

import csv
import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import dollhouse
import pyarrow.parquet as pq
import pytest
from dollhouse.batch import merging
from pycocotools.coco import COCO

BOTH = [["bed-0", "bed-1"], ["sofa-0", "sofa-1"]]


def rooms_in(run):
    return sorted([Path(path).stem for path in row["photos"]] for row in pq.read_table(run / "rooms").to_pylist())


def listed(folder, run, rows):
    (folder / "list.csv").write_text("path,listing\n" + "".join(f"{path},{group}\n" for path, group in rows))
    dollhouse.match(folder / "list.csv", run, workers=1)


def test_each_photo_is_in_one_row_with_its_camera_and_the_columns_that_agree(merged_run):
    assert rooms_in(merged_run) == BOTH
    for row in pq.read_table(merged_run / "rooms").to_pylist():
        assert (row["listing"], row["shot"], len(row["cameras"])) == ("A", None, 2)


def test_only_changed_groups_are_redone_and_stale_rooms_are_refused(own_run, home, samples, tmp_path):
    assert dollhouse.merge(own_run, "listing").redone == 0
    copy = shutil.copy(samples[0], tmp_path / "copy.jpg")
    listed(tmp_path, own_run, [(samples[0], "B"), (copy, "B"), (samples[1], ""), (samples[2], "")])
    with pytest.raises(dollhouse.UsageError, match="changed since it was merged"):
        dollhouse.search(own_run, merged=True)
    assert dollhouse.merge(own_run, "listing").redone == 4
    assert rooms_in(own_run) == sorted([*BOTH, [samples[0].stem, "copy"], [samples[1].stem], [samples[2].stem]])

    listed(tmp_path, own_run, [(home[0] / "bed-1.jpg", "C")])
    with pytest.raises(dollhouse.UsageError, match="changed since it was merged"):
        dollhouse.search(own_run, merged=True)
    assert dollhouse.merge(own_run, "listing").redone == 4
    assert ["bed-1"] in rooms_in(own_run)


def test_an_interrupted_merge_is_not_read_and_goes_on(own_run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(merging, "_merged", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            dollhouse.merge(own_run, "shot")
    with pytest.raises(dollhouse.UsageError, match="has not been merged"):
        dollhouse.search(own_run, merged=True)
    assert dollhouse.merge(own_run, "shot").rooms == 4


def test_a_cluster_gives_the_same_rooms(own_run, merged_run, monkeypatch):
    shutil.rmtree(own_run / "rooms")
    monkeypatch.setattr("dollhouse.commands.merge._FEW_PHOTOS", 0)
    dollhouse.merge(own_run, "listing", workers=2)
    assert pq.read_table(own_run / "rooms").equals(pq.read_table(merged_run / "rooms"))


def test_a_column_that_tells_nothing_apart_is_refused_and_the_rooms_stay(own_run, monkeypatch):
    monkeypatch.setattr("dollhouse.commands.merge.MOST_PHOTOS", 3)
    with pytest.raises(dollhouse.UsageError, match="4 photos have the listing 'A'"):
        dollhouse.merge(own_run, "listing")
    with pytest.raises(dollhouse.UsageError, match="It has listing"):
        dollhouse.merge(own_run, "house")
    assert len(dollhouse.search(own_run, merged=True)) == 2


def test_photos_that_moved_keep_their_room_under_the_new_paths(home, tmp_path):
    photos = [shutil.copy(home[0] / f"bed-{number}.jpg", tmp_path) for number in range(2)]
    listed(tmp_path, run := tmp_path / "run", [(photo, "A") for photo in photos])
    dollhouse.merge(run, "listing")
    moved = [shutil.move(photo, photo.replace("bed-", "moved-")) for photo in photos]
    listed(tmp_path, run, [(photo, "A") for photo in moved])
    with pytest.raises(dollhouse.UsageError, match="changed since it was merged"):
        dollhouse.search(run, merged=True)
    Path(moved[1]).unlink()
    assert dollhouse.merge(run, "listing").without_photo == 1
    assert sorted(name for room in rooms_in(run) for name in room) == ["moved-0", "moved-1"]


def test_an_export_has_every_camera_and_gives_way_to_the_next(own_run, tmp_path, gltf_errors):
    out = tmp_path / "out"
    assert dollhouse.export(own_run, out, merged=True, photos="bed-1.jpg").scenes == 1
    scene, glb = json.loads((out / "bed-0/scene.json").read_text()), (out / "bed-0/scene.glb").read_bytes()
    nodes = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])["nodes"]
    places = {node["name"]: node["matrix"][12:15] for node in nodes if "camera" in node}
    for name, camera in zip(("camera", "camera_2"), scene["cameras"], strict=True):
        x, y, z = camera["position"]
        assert places[name] == pytest.approx([x, z, -y], abs=1e-4)
    assert (out / "bed-0/depth.png").read_bytes() != (out / "bed-0/depth-2.png").read_bytes()
    assert gltf_errors(out / "bed-0/scene.glb") == []
    dollhouse.export(own_run, out)
    assert not list(out.glob("*/*-2.*"))


def test_coco_has_an_image_for_each_photo(own_run, tmp_path):
    dollhouse.export(own_run, tmp_path / "out", merged=True, format="coco")
    coco = COCO(tmp_path / "out/annotations.json")
    beds = [it for it in coco.anns.values() if coco.cats[it["category_id"]]["name"] == "bed"]
    assert [Path(coco.imgs[it["image_id"]]["file_name"]).stem for it in beds] == BOTH[0]
    assert beds[0]["box_3d"]["size"] == beds[1]["box_3d"]["size"]
    assert beds[0]["bbox"] != beds[1]["bbox"]


def test_measure_and_search_count_rooms(own_run, command, tmp_path):
    assert command("measure", own_run, "--merged", "--out", tmp_path / "rooms.csv").returncode == 0
    with (tmp_path / "rooms.csv").open(encoding="utf-8-sig") as file:
        assert [row["photos"] for row in csv.DictReader(file)] == ["2", "2"]
    (hit,) = dollhouse.search(own_run, merged=True, has="bed")
    assert [Path(path).stem for path in hit["paths"]] == BOTH[0]
    (other,) = dollhouse.search(own_run, merged=True, like="bed-1.jpg")
    assert other["id"] != hit["id"]


@pytest.mark.parametrize("merged", [False, True])
def test_appearance_finds_the_same_room(own_run, home, tmp_path, merged):
    outside = shutil.copy(home[0] / "sofa-0.jpg", tmp_path / "outside.jpg")
    best, *others = dollhouse.search(own_run, merged=merged, like=outside, by="appearance")
    assert (Path(best["path"]).stem, len(others)) == ("sofa-0", 1 if merged else 3)
    assert best["similarity"] == pytest.approx(1, abs=0.01)
    assert Path(dollhouse.search(own_run, like="bed-0.jpg", by="appearance")[0]["path"]).stem == "bed-1"
    with pytest.raises(dollhouse.UsageError, match="--like"):
        dollhouse.search(own_run, by="appearance")


def test_the_report_shows_each_photo_of_a_room(own_run, browse):
    page = browse(path := dollhouse.report(own_run, merged=True))
    assert page.locator(".card").count() == 2
    page.get_by_text("2 photos").first.click()
    first = page.get_attribute("#layer", "src")
    page.select_option("#view", "1")
    assert len({name for name in (first, page.get_attribute("#layer", "src")) if (path.parent / name).is_file()}) == 2


def test_a_released_run_can_be_merged(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "released/version-1/run", tmp_path / "run")
    done = dollhouse.merge(run, "listing")
    assert done.photos == len(dollhouse.search(run)) == sum(map(len, rooms_in(run)))
    assert dollhouse.export(run, tmp_path / "out", merged=True).scenes == done.rooms


def test_rendered_homes_train_the_merger_and_measure_it(tmp_path):
    dollhouse.synthesize(truth := tmp_path / "homes", count=8, seed=3, homes=True, field_deg=(85, 100))
    assert dollhouse.train_merger(truth, tmp_path / "models")["brier_score"] < 0.1
    listed(tmp_path, run := tmp_path / "run", [(photo, "A") for photo in sorted(truth.glob("photos/*"))])
    dollhouse.merge(run, "listing")
    figures = dollhouse.evaluate(run, truth, merged=True)
    assert (figures["pairs"], figures["wrong_merges"]) == (4, 0)
    assert figures["pairs_together"] >= 0.5
    assert figures["median_merged_area_error"] < 0.3
