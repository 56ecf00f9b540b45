"""Matching explains detections: one piece for each, and none without a reason."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import dollhouse
import numpy as np
import pytest
import trimesh
from dollhouse.analysis.extents import Extents
from dollhouse.analysis.occupancy import Occupancy
from dollhouse.catalog.catalog import Catalog
from dollhouse.cues import architecture as net
from dollhouse.cues.cues import Cues
from dollhouse.cues.detections import DETECTION
from dollhouse.matching.believed import believed_detections
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.judging import Judge
from dollhouse.matching.piece_scores import Witnessed, unlikely
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import finalists_for, match_photo, viewpoints_for
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.scene.detection import CLASSES
from dollhouse.store.results import match_fields, scene_from
from PIL import Image

ANY_PICTURE = MatchSettings(reject=False)


@pytest.fixture(scope="module")
def dining(furnished):
    chairs = [("dining-chair-03", x, y, yaw) for x in (1.45, 2.1, 2.75) for y, yaw in ((2.35, np.pi), (3.65, 0))]
    scene = furnished(("dining-table-13", 2.1, 3, 0), *chairs)
    return replace(scene, objects=tuple(replace(item, name=str(n)) for n, item in enumerate(scene.objects)))


def detections(*found):
    return np.array([(CLASSES.index(kind), score, 0, box, (0, 0)) for kind, score, box in found], DETECTION)


def in_a(room_type, *found):
    cues = Cues.blank(384).with_detections(detections(*found))
    cues.record["summary"][net.ROOM_LOGITS] = 10 * np.equal(ROOM_TYPES, room_type)
    return {CLASSES[each["kind"]]: float(each["score"]) for each in believed_detections(cues)}


def test_a_table_with_six_chairs_is_a_table_with_six_chairs_that_face_it(dining, perfect_cues, models):
    scene = match_photo(perfect_cues(dining), models, ANY_PICTURE).scene
    shown = [item for item in scene.objects if item.visible]
    assert Counter(item.category for item in shown) == {"table": 1, "chair": 6}
    table = next(item for item in shown if item.category == "table")
    for chair in (item for item in shown if item is not table):
        assert np.subtract(table.center, chair.center)[:2] @ (np.sin(chair.yaw), -np.cos(chair.yaw)) > 0.2


def test_pieces_stretch_within_their_limits_and_products_not_at_all(dining, perfect_cues, models):
    assets = {asset.id: asset for asset in models.catalog.assets}
    objects = match_photo(perfect_cues(dining), models, ANY_PICTURE).scene.objects
    factors = np.log([np.divide(item.size, assets[item.asset].mesh.size) for item in objects])
    assert np.abs(factors).max() > 0.02
    assert (np.abs(factors).max(axis=1) < np.log([assets[item.asset].stretch for item in objects]) + 0.01).all()

    rigid = Catalog([replace(asset, stretch=1.0) for asset in assets.values()], models.catalog.rooms)
    of_products = replace(models, search=replace(models.search, catalog=rigid))
    objects = match_photo(perfect_cues(dining), of_products, ANY_PICTURE).scene.objects
    assert len(objects) > 5
    assert all(item.mesh is assets[item.asset].mesh for item in objects)


def test_a_stretched_piece_is_stored_as_its_assets_mesh_and_its_size(dining, perfect_cues, models):
    match = match_photo(perfect_cues(dining), models, ANY_PICTURE)
    meshes = {asset.mesh.digest: asset.mesh for asset in models.catalog.assets}
    for stored, item in zip(
        scene_from(match_fields(match), meshes.get, None).objects, match.scene.objects, strict=True
    ):
        assert np.array_equal(stored.world_vertices(), item.world_vertices())
        assert stored.score == item.score


def test_a_picture_gets_a_piece_only_if_it_is_detected(furnished, perfect_cues, models):
    cues, box = perfect_cues(furnished()), (0.3, 0.1, 0.42, 0.25)
    assert match_photo(cues, models, ANY_PICTURE).scene.objects == ()
    scene = match_photo(cues.with_detections(detections(("picture", 0.8, box))), models, ANY_PICTURE).scene
    (picture,) = scene.objects
    u, v, z = scene.camera.projection(1, 1) @ (picture.world_vertices() - scene.camera.position).T
    assert (min(u / z), min(v / z), max(u / z), max(v / z)) == pytest.approx(box, abs=0.015)


def test_a_lamp_of_which_only_the_shade_is_detected_is_no_pendant(furnished, perfect_cues, models):
    room = furnished(("dining-table-13", 2.1, 3, 0))
    asset = next(asset for asset in models.catalog.assets if asset.kind == "table-lamp")
    top = room.objects[0].size[2]
    lamp = asset.place("lamp", (2.1, 3, top + asset.mesh.size[2] / 2), 0)
    cues = perfect_cues(replace(room, objects=(*room.objects, lamp)))
    found = cues.detections.copy()
    (box,) = found["box"][is_lamp := found["kind"] == CLASSES.index("lamp")]
    found["box"][is_lamp, 3] = 0.3 * box[1] + 0.7 * box[3]
    objects = match_photo(cues.with_detections(found), models, ANY_PICTURE).scene.objects
    (fitted,) = (item for item in objects if item.category == "lamp")
    assert fitted.center[2] - fitted.size[2] / 2 < top + 0.1


def test_what_a_mirror_shows_is_no_piece_but_what_stands_before_it_is():
    mirror = "mirror", 0.7, (0.2, 0.1, 0.8, 0.6)
    found = in_a("bedroom", mirror, ("bed", 0.8, (0.3, 0.4, 0.7, 0.6)), ("lamp", 0.6, (0.6, 0.4, 0.7, 0.75)))
    assert found.keys() == {"mirror", "lamp"}


def test_a_bathroom_doubts_a_sofa_and_a_toilet_inside_a_toilet():
    toilets = ("toilet", 0.9, (0.1, 0.4, 0.3, 0.9)), ("toilet", 0.6, (0.1, 0.4, 0.3, 0.6))
    found = in_a("bathroom", *toilets, ("sofa", 0.6, (0.5, 0.5, 0.9, 0.9)))
    assert found["toilet"] == pytest.approx(0.9, abs=0.01)
    assert found["sofa"] < 0.3


def test_confidence_and_scores_fall_when_the_pieces_are_wrong_within_the_right_outline(dining, perfect_cues, models):
    cues = perfect_cues(dining)
    judge = Judge(cues, models.catalog, models.ranker, {})
    right = finalists_for(cues, viewpoints_for(cues, models, ANY_PICTURE), models, ANY_PICTURE, judge)[0][0]
    renamed = [replace(asset, category="dresser") for asset in models.catalog.assets]
    wrong = Judge(cues, Catalog(renamed, models.catalog.rooms), models.ranker, {}).choose([right])
    assert judge.choose([right]).confidence > 0.75
    assert wrong.confidence < 0.3
    assert max(item.score for item in wrong.scene.objects) < 0.5
    assert judge.choose([Candidate.empty(right.viewpoint)]).confidence < 0.2


def test_an_unlikely_piece_is_dropped_unless_it_is_storage_or_carries_a_better_one(furnished, catalog):
    room = furnished(("dining-table-13", 2, 3, 0), ("dining-chair-03", 1, 4, 0), ("wardrobe-08", 3, 4.6, 0))
    lamp = next(asset for asset in catalog.assets if asset.kind == "table-lamp")
    objects = [*room.objects, lamp.place("lamp", (2.3, 3, room.objects[0].size[2] + lamp.mesh.size[2] / 2), 0)]
    seen = Witnessed(np.tile((0, 0, 0.2, 0.2), (4, 1)), [], 0)
    assert unlikely(objects, seen, np.array([0.1, 0.1, 0.1, 0.9])).tolist() == [False, True, False, False]
    assert unlikely(objects, seen, np.array([0.1, 0.5, 0.1, 0.1])).tolist() == [True, False, False, True]


def test_most_fixtures_of_real_kitchens_and_bathrooms_stand_square_at_a_wall(data, models, kitchens):
    gaps, bathrooms = [], sorted(data.glob("unlabelled/*bathroom*"))[::20]
    for scene in kitchens + [match_photo(photo, models, ANY_PICTURE).scene for photo in bathrooms]:
        for item in (item for item in scene.objects if item.category in ("toilet", "vanity", "stove", "refrigerator")):
            back = turn_about_z(item.yaw)[:, 1]
            axis = np.abs(back).argmax()
            wall = (scene.layout.max if back[axis] > 0 else scene.layout.min)[axis]
            gaps.append(abs(wall - item.center[axis]) - item.reach[axis] if abs(back[axis]) > 0.99 else np.inf)
    assert len(gaps) > 30
    assert np.mean(np.less(gaps, 0.2)) > 0.7


@pytest.fixture(scope="module")
def kitchens(data, models):
    return [match_photo(photo, models, ANY_PICTURE).scene for photo in sorted(data.glob("unlabelled/*kitchen*"))[::10]]


def test_real_kitchens_seldom_get_two_stoves(kitchens):
    stoves = Counter(sum(item.category == "stove" for item in scene.objects) for scene in kitchens)
    assert stoves[1] > 0.65 * len(kitchens)
    assert len(kitchens) - stoves[0] - stoves[1] <= 1


def test_a_real_still_life_is_a_close_up(data, matcher):
    with pytest.raises(dollhouse.NoRoomError, match="close-up"):
        matcher.match(data / "interiors/train/photos/29870857.webp")


def test_real_house_fronts_and_outdoor_scenes_are_rejected(data, matcher, models):
    photos, passed = sorted(data.glob("not-rooms/*.jpg"))[::3], 0
    for photo in photos:
        with suppress(dollhouse.NoRoomError):
            models.gate.check(matcher.cues(photo))
            passed += 1
    assert passed < 0.1 * len(photos)


def test_rugs_pictures_and_curtains_take_up_no_room(furnished):
    bare = furnished()
    dressed = furnished(("rug-07", 2, 2.5, 0), ("curtain-05", 2, 4.9, 0), ("picture-05", 1, 4.95, 0))
    assert not Occupancy.of(dressed).solid.any()
    assert Extents.of_scene(dressed).free_area == Extents.of_scene(bare).free_area


def test_coco_has_each_pieces_score_and_a_3d_box_that_holds_its_mesh(finished_run, tmp_path):
    dollhouse.export(finished_run, tmp_path / "coco", format="coco")
    dollhouse.export(finished_run, tmp_path / "scenes", photos="lounge.jpg")
    coco, file = json.loads((tmp_path / "coco/annotations.json").read_text()), next(tmp_path.rglob("scene.json"))
    scene, model = json.loads(file.read_text()), trimesh.load(file.with_suffix(".glb"))
    (image,) = (image["id"] for image in coco["images"] if image["file_name"] == scene["path"])
    boxes = {box["name"]: box for box in coco["annotations"] if box["image_id"] == image}
    assert len(boxes) > 2
    for item in (item for item in scene["objects"] if item["name"] in boxes):
        assert 0 < boxes[item["name"]]["score"] == item["score"] <= 1
        matrix, name = model.graph[item["name"]]
        world = trimesh.transform_points(model.geometry[name].vertices, matrix)[:, [0, 2, 1]] * (1, -1, 1)
        seen = (world - scene["camera"]["position"]) @ np.transpose(scene["camera"]["rotation"])
        box = boxes[item["name"]]["box_3d"]
        assert np.abs((seen - box["center"]) @ box["rotation"]).max(axis=0) * 2 == pytest.approx(box["size"], abs=0.005)


def test_no_reject_gives_any_picture_a_room(command, tmp_path):
    Image.new("RGB", (320, 240), "white").save(tmp_path / "blank.png")
    with pytest.raises(dollhouse.NoRoomError):
        dollhouse.Matcher().match(tmp_path / "blank.png")
    assert "1 ok" in command("match", tmp_path / "blank.png", "--out", tmp_path / "run", "--no-reject").stdout
