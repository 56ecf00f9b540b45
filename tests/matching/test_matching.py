from dataclasses import replace

import dollhouse
import numpy as np
import pytest
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import match_photo
from dollhouse.render.cpu import draw
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.store.results import match_fields
from PIL import Image


@pytest.fixture(scope="module")
def matched(strange_rooms, perfect_cues, models):
    return [(scene, match_photo(perfect_cues(scene), models, MatchSettings(reject=False))) for scene in strange_rooms]


def overlap(a, b):
    ours, theirs = (draw(scene, 128, 96).faces >= 6 for scene in (a, b))
    return (ours & theirs).sum() / (ours | theirs).sum()


def test_refined_rooms_are_possible(matched, assert_possible):
    for _, match in matched:
        assert_possible(match.scene)
        assert match.score >= match.empty_score
        assert 0 <= match.confidence <= 1


def test_refinement_finds_furniture_that_the_catalog_does_not_hold(matched, perfect_cues, models):
    unrefined = [
        overlap(scene, match_photo(perfect_cues(scene), models, MatchSettings(refine=False, reject=False)).scene)
        for scene, _ in matched
    ]
    assert np.mean([overlap(scene, match.scene) for scene, match in matched]) > max(np.mean(unrefined) + 0.05, 0.8)


def test_beds_face_the_right_way(matched):
    def front(scene):
        bed = max((item for item in scene.objects if item.category == "bed"), key=lambda item: item.size[0])
        return scene.camera.rotation @ (np.sin(bed.yaw), -np.cos(bed.yaw), 0)

    cosines = [front(scene) @ front(match.scene) for scene, match in matched if scene.objects[0].category == "bed"]
    assert len(cosines) > 5
    assert np.mean(np.greater(cosines, 0.9)) > 0.85


def test_an_empty_room_stays_empty_and_only_its_faces_in_view_are_seen(perfect_cues, models):
    camera = Camera.centred(640, 480, 520, rotation_from_angles(0.6, -0.3), (1, 1.5, 1.4))
    scene = match_photo(
        perfect_cues(Scene.seen_by(camera, Layout.of_size(4, 5, 2.5))), models, MatchSettings(reject=False)
    ).scene
    assert scene.objects == ()
    assert scene.room.seen == ("x_max", "y_max", "floor")
    assert np.subtract(scene.room.max, scene.camera.position)[:2] == pytest.approx((3, 3.5), rel=0.06)


def test_visible_is_zero_exactly_for_pieces_that_are_not_drawn(matched):
    for _, match in matched:
        shown = np.unique(draw(match.scene, 128, 96).instances) - 6
        assert [item.visible > 0 for item in match.scene.objects] == [
            i in shown for i in range(len(match.scene.objects))
        ]


def test_the_same_picture_gives_the_same_room_however_it_arrives(matcher, samples, tmp_path):
    with Image.open(samples[1]) as image:
        image.save(tmp_path / "same.png")
        arrivals = samples[1], tmp_path / "same.png", np.array(image), matcher.cues(samples[1])
    first, *others = (match_fields(matcher.match(photo)) for photo in arrivals)
    assert all(other == first for other in others)


def test_a_users_feature_takes_part_in_the_choice(samples):
    def dislike(comparison):
        return -float(len(comparison.buffers.scene.objects))

    assert dollhouse.Matcher(features={"dislike": (dislike, 10.0)}).match(samples[0]).scene.objects == ()


def test_supplied_depth_sets_the_scale(matcher, samples):
    own = matcher.match(samples[0]).scene
    depth = draw(own, 160, 120).depth
    near, far = (matcher.match(samples[0], depth=depth * factor).scene.camera.position[2] for factor in (0.85, 1.15))
    assert far / near == pytest.approx(1.15 / 0.85, rel=0.1)


def test_layout_only_gives_walls_and_no_furniture(samples):
    match = dollhouse.Matcher(layout_only=True).match(samples[0], focal_px=500)
    assert (match.scene.objects, match.renders, match.scene.camera.focal_px) == ((), 0, 500)
    assert replace(match.scene.room, seen=()) != match.scene.room


def test_maps_and_lenses_in_the_wrong_units_are_named(matcher, samples):
    cues = matcher.cues(samples[0])
    metres, normals = (
        cues.depth * matcher.match(cues).scene.camera.focal_px / cues.span,
        cues.normals.transpose(1, 2, 0),
    )
    mistakes = {
        "millimetres": {"depth": (metres * 1000).astype(np.uint16)},
        "feet": {"depth": metres * 3.28},
        "inverse": {"depth": 1 / metres},
        "face the camera": {"normals": normals * (1, -1, -1)},
        "too short": {"focal_px": 100},
    }
    for cause, given in mistakes.items():
        with pytest.raises(dollhouse.UsageError, match=cause):
            matcher.match(cues, **given)
    assert matcher.match(cues, depth=metres, normals=normals).scene.objects
