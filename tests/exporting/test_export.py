import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import dollhouse
import numpy as np
import pytest
import trimesh
from dollhouse.exporting import maps
from dollhouse.exporting.coco import annotations
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.model import Model
from dollhouse.render.cpu import draw
from pycocotools import mask as rle
from pycocotools.coco import COCO

Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
FILES = {
    "scene.json",
    "scene.glb",
    "overlay.jpg",
    "floorplan.svg",
    "depth.png",
    "normals.png",
    "labels.png",
    "instances.png",
    "agreement.png",
}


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
    scene = json.loads((folder / "scene.json").read_text())
    model = trimesh.load_scene(folder / "scene.glb")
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
    assert (
        np.isclose(depth, (points - camera["position"]) @ camera["rotation"][2], atol=2e-3).mean() > 0.95
    )  # skirting and frames stand out


@pytest.mark.parametrize("principal_point", [(320, 240), (300, 330)])
def test_the_glb_camera_is_rigid_and_its_view_offset_is_the_photo(strange_rooms, principal_point):
    camera = replace(strange_rooms[0].camera, principal_point=principal_point)
    data = to_glb(Model(strange_rooms[0].from_camera(camera), {}, {}))
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    pose = np.reshape(next(node for node in tree["nodes"] if node.get("camera") == 0)["matrix"], (4, 4)).T
    assert pose[:3, :3] @ pose[:3, :3].T == pytest.approx(np.eye(3))
    lens, (*whole, x, y, width, height) = tree["cameras"][0]["perspective"], tree["cameras"][0]["extras"]["view_offset"]
    half = np.tan(lens["yfov"] / 2) * np.array([lens["aspectRatio"], -1])
    in_view = half * (2 * np.array([(x, y), (x + width, y + height)]) / whole - 1)
    corners = trimesh.transform_points(np.insert(in_view, 2, -1, axis=1), Z_UP @ pose)
    projected = (corners - camera.position) @ camera.projection(640, 480).T
    assert projected[:, :2] / projected[:, 2:] == pytest.approx(np.array([[0, 0], [640, 480]]), abs=0.01)
    assert (whole == [640, 480]) == (principal_point == (320, 240))


def test_every_glb_passes_the_khronos_validator(exported, gltf_errors):
    assert gltf_errors(*exported.rglob("*.glb")) == []


def test_the_agreement_mask_drops_what_the_cues_deny(strange_rooms, perfect_cues):
    scene = strange_rooms[0]
    cues, shown = perfect_cues(scene), draw(scene, 640, 480).instances == 6
    assert maps.agreement_mask(scene, cues).mean() > 0.85 * 255
    assert maps.agreement_mask(replace(scene, objects=scene.objects[1:]), cues)[shown].mean() < 0.15 * 255


def test_the_plan_dashes_the_walls_that_were_not_seen(exported, samples):
    folder = exported / samples[0].stem
    walls = ElementTree.parse(folder / "floorplan.svg").findall("{*}polygon[@class='wall assumed']")
    seen = set(json.loads((folder / "scene.json").read_text())["room"]["seen"]) - {"floor", "ceiling"}
    assert len(walls) == 4 - len(seen) > 0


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


@pytest.fixture(scope="module")
def coco(finished_run, tmp_path_factory):
    dollhouse.export(finished_run, out := tmp_path_factory.mktemp("coco"), format="coco")
    return COCO(out / "annotations.json")


def test_coco_masks_are_the_instance_maps_and_lie_within_the_whole_ones(coco, exported):
    assert coco.anns
    for annotation in coco.anns.values():
        folder = exported / coco.imgs[annotation["image_id"]]["folder"]
        names = [item["name"] for item in json.loads((folder / "scene.json").read_text())["objects"]]
        shown, whole = (rle.decode(annotation[key]) > 0 for key in ("segmentation", "amodal_segmentation"))
        assert np.array_equal(
            shown, cv2.imread(str(folder / "instances.png"), 0) == 1 + names.index(annotation["name"])
        )
        assert annotation["bbox"] == list(cv2.boundingRect(shown.astype("u1")))
        assert whole[shown].all()


def test_coco_leaves_out_a_piece_that_is_wholly_hidden(furnished):
    scene = furnished(("wardrobe-14", 1.5, 2.5, -0.5), ("nightstand-01", 1.9, 3.3, 0), ("queen-bed-01", 3, 3.8, 0))
    found = {item["name"]: item for item in annotations(scene, draw(scene, 640, 480).pieces)}
    assert "nightstand-01" not in found
    assert found["wardrobe-14"]["amodal_area"] == found["wardrobe-14"]["area"]


def test_rescoring_raises_only_boxes_that_agree_in_place_and_kind(coco, finished_run, tmp_path):
    bed = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds("bed")))[0]
    boxes = [(1, bed["bbox"]), (2, bed["bbox"]), (1, [0, 0, 40, 40])]
    detections = {
        "images": [coco.imgs[bed["image_id"]]],
        "categories": [{"id": 1, "name": "bed"}, {"id": 2, "name": "couch"}],
    }
    results = [{"image_id": bed["image_id"], "category_id": kind, "bbox": box, "score": 0.4} for kind, box in boxes]
    (tmp_path / "in.json").write_text(json.dumps(detections | {"annotations": results}))
    (tmp_path / "list.json").write_text(json.dumps(results))
    assert dollhouse.rescore(finished_run, tmp_path / "in.json", tmp_path / "out.json") == (1, 3)
    dollhouse.rescore(finished_run, tmp_path / "list.json", tmp_path / "out.json", images=tmp_path / "in.json")
    assert [box["score"] for box in json.loads((tmp_path / "out.json").read_text())] == [0.7, 0.4, 0.4]
    with pytest.raises(dollhouse.UsageError, match="would be lost"):
        dollhouse.rescore(finished_run, tmp_path / "in.json", tmp_path / "in.json")
