import json
import shutil
from xml.etree import ElementTree

import cv2
import dollhouse
import numpy as np
import pytest
import trimesh
from dollhouse.drawing import maps

Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
FILES = {"scene.json", "scene.glb", "overlay.jpg", "floorplan.svg", "depth.png", "normals.png", "labels.png"}


@pytest.fixture(scope="module")
def exported(finished_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("export")
    dollhouse.export(finished_run, out)
    return out


def test_each_ok_photo_gets_a_folder_named_by_its_path(exported, samples):
    folders = {path.parent.relative_to(exported).as_posix(): path.parent for path in exported.rglob("scene.json")}
    assert set(folders) == {sample.stem for sample in samples} | {f"more/{samples[0].stem}"}
    assert all({file.name for file in folder.iterdir()} == FILES for folder in folders.values())


def test_the_glb_holds_the_objects_in_their_boxes_and_casts_the_depth_map(exported, samples):
    folder = exported / samples[0].stem
    scene, model = json.loads((folder / "scene.json").read_text()), trimesh.load_scene(folder / "scene.glb")
    assert scene["objects"]
    for item in scene["objects"]:
        transform, key = model.graph[item["name"]]
        world = trimesh.transform_points(model.geometry[key].vertices, Z_UP @ transform)
        local = (world - item["center"]) @ trimesh.transformations.rotation_matrix(item["yaw"], (0, 0, 1))[:3, :3]
        assert 2 * np.abs(local).max(axis=0) == pytest.approx(item["size"], abs=2e-3)

    camera, (rows, columns) = scene["camera"], np.mgrid[5:540:23, 5:720:23].reshape(2, -1)
    plane = (np.c_[columns, rows] + 0.5 - camera["principal_point"]) / camera["focal_px"]
    rays = np.c_[plane, np.ones(len(plane))] @ camera["rotation"]
    mesh = model.to_mesh().apply_transform(Z_UP)
    points, ray, _ = mesh.ray.intersects_location(
        np.tile(camera["position"], (len(rays), 1)), rays, multiple_hits=False
    )
    depth = cv2.imread(str(folder / "depth.png"), cv2.IMREAD_UNCHANGED)[rows, columns][ray] / 1000
    assert np.isclose(depth, (points - camera["position"]) @ camera["rotation"][2], atol=2e-3).mean() > 0.99


def test_the_glb_camera_looks_where_the_photo_did(exported, samples):
    data = (exported / samples[0].stem / "scene.glb").read_bytes()
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    camera = json.loads((exported / samples[0].stem / "scene.json").read_text())["camera"]
    pose = Z_UP @ np.reshape(next(node for node in tree["nodes"] if "camera" in node)["matrix"], (4, 4)).T
    assert pose[:3, 3] == pytest.approx(camera["position"])
    assert -pose[:3, 2] == pytest.approx(camera["rotation"][2])


def test_the_plan_dashes_the_walls_that_were_not_seen(exported, samples):
    folder = exported / samples[0].stem
    walls = ElementTree.parse(folder / "floorplan.svg").findall("{*}line")
    seen = set(json.loads((folder / "scene.json").read_text())["room"]["seen"]) - {"floor", "ceiling"}
    assert sum("stroke-dasharray" in wall.attrib for wall in walls) == 4 - len(seen) > 0


def test_maps_drawn_in_bands_are_those_drawn_at_once(strange_rooms, monkeypatch):
    whole = maps.draw_maps(strange_rooms[0], 200, 150)
    monkeypatch.setattr(maps, "_BAND", 200 * 40)
    assert (maps.draw_maps(strange_rooms[0], 200, 150).labels == whole.labels).mean() > 0.999


def test_photos_are_chosen_by_name_and_a_doubtful_name_is_refused(finished_run, samples, tmp_path):
    assert dollhouse.export(finished_run, tmp_path, photos=[samples[1].name]).scenes == 1
    for name, cause in ((samples[0].name, "fits 2 photos"), ("nowhere.jpg", "no photo"), ("blank.png", "rejected")):
        with pytest.raises(dollhouse.UsageError, match=cause):
            dollhouse.export(finished_run, tmp_path, photos=[name])


def test_a_folder_of_other_files_is_not_written_into(finished_run, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(dollhouse.UsageError, match="thesis"):
        dollhouse.export(finished_run, tmp_path)


def test_clashing_names_get_distinct_folders_and_a_run_outlives_its_photos(samples, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for name in ("room.jpg", "Room.jpeg"):
        shutil.copy(samples[0], photos / name)
    dollhouse.match(photos, tmp_path / "run", workers=1)
    shutil.rmtree(photos)
    exported = dollhouse.export(tmp_path / "run", tmp_path / "out")
    assert (exported.scenes, exported.without_photo) == (2, 2)
    assert len({path.parent.name.lower() for path in tmp_path.glob("out/*/scene.glb")}) == 2


def test_the_report_shows_every_room_and_keeps_names_as_text(finished_run, samples, tmp_path):
    page = dollhouse.report(shutil.copytree(finished_run, tmp_path / "run"))
    text = page.read_text(encoding="utf-8")
    assert text.count("<article>") == len(list(page.parent.glob("pictures/*-overlay.jpg"))) == len(samples) + 1
    assert "<img src=x" not in text
    assert "&lt;img src=x" in text
