"""Joint rooms, against the rendered rooms that the photos were made from."""

import shutil
from collections import Counter
from dataclasses import replace

import cv2
import dollhouse
import numpy as np
import pytest
from dollhouse.evaluation.pairs import Motion
from dollhouse.merging.adjusting import Ties, adjusted
from dollhouse.merging.keypoints import Keypoints
from dollhouse.merging.merger import Merger
from dollhouse.merging.poses import QUARTER, Pose
from dollhouse.merging.rooms import joint_verdict, rooms_of
from dollhouse.merging.standing import Floor, Hold
from dollhouse.merging.ties import room_ties
from dollhouse.merging.views import View
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.furnished import Scene
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

poses = st.builds(
    Pose.upright, st.floats(-7, 7), st.floats(0.5, 2), st.tuples(*[st.floats(-5, 5)] * 3).map(np.array)
)  # fmt: skip
POINTS = np.random.default_rng(0).uniform(0, 3, (30, 3))


def stretch(camera, zoom, turn=(0.0, 0, 0)):
    """About a camera: along its axis, and then by a rotation vector."""
    matrix = np.eye(3) + (zoom - 1) * np.outer(camera.rotation[2], camera.rotation[2])
    return Pose.taking(camera.position, camera.position, Rotation.from_rotvec(turn).as_matrix() @ matrix)


def pixels(camera, points):
    seen = (points - camera.position) @ camera.projection(640, 480).T
    return seen[:, :2] / seen[:, 2:]


@given(poses, poses)
def test_poses_compose_invert_and_leave_a_cameras_picture_alone(one, other):
    assert one.after(other)(POINTS) == pytest.approx(one(other(POINTS)), abs=1e-9)
    assert one.inverse(one(POINTS)) == pytest.approx(POINTS, abs=1e-9)
    camera = Camera.centred(640, 480, 400, rotation_from_angles(0.3, -0.2), (1, -4, 1.5))
    before, after = ((p - c.position) @ c.rotation.T for c, p in ((camera, POINTS), (one.camera(camera), one(POINTS))))
    assert after == pytest.approx(one.scale * before, abs=1e-9)


@given(poses, st.floats(0.7, 1.4))
def test_a_stretch_along_the_line_of_sight_is_a_change_of_lens(pose, zoom):
    camera = Camera.centred(640, 480, 400, rotation_from_angles(0.3, -0.2), (1, -4, 1.5))
    pose = pose.after(stretch(camera, zoom))
    assert pose.camera(camera).focal_px == pytest.approx(400 * zoom)
    assert pixels(pose.camera(camera), pose(POINTS)) == pytest.approx(pixels(camera, POINTS))


def test_adjusting_recovers_a_pose_in_spite_of_wrong_ties(furnished, perfect_cues):
    view = View.of(scene := furnished(), perfect_cues(scene), None)
    true, theirs = Pose.upright(QUARTER, 1.1, np.array([2, 1, 0])), POINTS.copy()
    ours = true(theirs)
    theirs[:5] += 1
    ties = Ties(np.array([ours, theirs]), np.tile(0.02**2 * np.eye(3), (2, len(ours), 1, 1)))
    rough = [Pose.unmoved(), Pose.upright(QUARTER, 1, np.array([2.2, 0.9, 0]))]
    here, there = adjusted([view, view], rough, {(0, 1): ties}, (0.02, 0.01, 0, 0))
    assert here.inverse.after(there)(POINTS) == pytest.approx(true(POINTS), abs=0.02)


@pytest.mark.parametrize("lens_is_known", [False, True])
def test_shared_points_mend_a_wrong_tilt_and_lens_but_leave_a_known_lens(furnished, perfect_cues, lens_is_known):
    true = furnished()
    mistake = stretch(true.camera, 1.15, (0.06, 0, 0))
    mistaken = true.from_camera(mistake.camera(true.camera))
    views = [View.of(true, perfect_cues(true), None, True), View.of(mistaken, perfect_cues(true), None, lens_is_known)]
    ties = Ties(np.array([POINTS, mistake(POINTS)]), np.tile(0.01**2 * np.eye(3), (2, len(POINTS), 1, 1)))
    poses = adjusted(views, [Pose.unmoved()] * 2, {(0, 1): ties}, (0.05, 0.02, 0.01, 0, 0, 0))
    first, second = (pose.camera(view.scene.camera) for pose, view in zip(poses, views, strict=True))
    assert second.focal_px == pytest.approx((mistaken if lens_is_known else true).camera.focal_px, rel=0.005)
    assert lens_is_known or Motion.between(first, second).is_near(Motion(np.eye(3), np.zeros(3)), 0.2, 0.02)


@pytest.mark.parametrize("mistaken_gap", [-0.3, 0.8])
def test_a_camera_is_drawn_to_where_one_can_stand_before_the_wall_behind_it(furnished, perfect_cues, mistaken_gap):
    first = furnished(seen=("floor", "y_max"))
    second = Scene.seen_by(
        Camera.centred(640, 480, 400, rotation_from_angles(np.pi, -0.2), (2, 4.6, 1.5)), first.layout, (), ("floor",)
    )
    views = [View.of(scene, perfect_cues(scene), None) for scene in (first, second)]
    rough = Pose.upright(0, 1, np.array([0, 0.4 - mistaken_gap, 0]))
    here, there = adjusted(views, [Pose.unmoved(), rough], {(0, 1): room_ties(*views, rough)}, (0, 0, 0))
    assert 5 - here.inverse.after(there)(views[1].eye)[1] == pytest.approx(0.35, abs=0.05)


@pytest.mark.parametrize(("gap", "left"), [(0.1, 0), (0.5, 0.5), (-0.3, 0)])
def test_a_standing_piece_follows_its_wall_only_a_little_way(furnished, gap, left):
    scene = furnished(("wardrobe-08", 2, 3, 0))
    (wardrobe,) = scene.objects
    wardrobe = replace(wardrobe, center=(2, 5 - gap - wardrobe.size[1] / 2, wardrobe.center[2]))
    placed = Floor(scene.layout, scene.camera.position[None]).settled(wardrobe, Hold("floor", at_wall=True))
    assert 5 - placed.center[1] - wardrobe.size[1] / 2 == pytest.approx(left, abs=1e-6)


def test_a_watermark_is_no_common_feature_but_a_camera_that_stood_still_has_many(samples):
    def stamped(photo):
        pixels = cv2.resize(open_photo(photo).pixels, (640, 480))
        cv2.rectangle(pixels, (200, 410), (640, 480), (20, 40, 90), cv2.FILLED)
        return Keypoints.of(
            cv2.putText(pixels, "Oak REALTY 2026", (220, 460), cv2.FONT_HERSHEY_DUPLEX, 1.4, (255,) * 3, 2)
        )

    one, other = stamped(samples[0]), stamped(samples[1])
    in_the_logo = (one.places > (0.33, 0.87)).all(axis=1)
    assert in_the_logo.sum() > 30
    assert in_the_logo[one.matches(other)[0]].sum() < 5
    assert len(one.matches(one)[0]) == len(np.unique(one.places, axis=0))


def test_photos_under_another_white_balance_are_still_one_room(home, matcher):
    first, second = (open_photo(home[0] / f"bed-{number}.jpg").pixels for number in range(2))
    assert matcher.match_room([first, (second * (1, 0.85, 0.65)).astype(np.uint8)]).photos == (0, 1)


@pytest.fixture(scope="module")
def bedroom(home, matcher):
    return matcher.match_room([home[0] / f"{name}.jpg" for name in ("bed-0", "sofa-0", "bed-1")])


def test_two_photos_give_one_room_with_one_bed_and_their_true_motion(bedroom, home, assert_possible):
    scene, true = bedroom.scene, Motion.between(home[1]["bed-0"].camera, home[1]["bed-1"].camera)
    assert (bedroom.photos, list(bedroom.left_out), bedroom.room_type) == ((0, 2), [1], "bedroom")
    assert Motion.between(*(view.camera for view in scene.observations)).is_near(true, 4, 0.3)
    assert Counter(item.category for item in scene.objects)["bed"] == 1
    assert_possible(scene)
    assert bedroom.overlay(1).shape == (480, 640, 3)
    assert bedroom.floor_plan().count("<title>camera") == 2


def test_the_interval_is_narrower_than_either_photos(bedroom, home, matcher):
    alone = [matcher.match(home[0] / f"bed-{number}.jpg").scene.scale_interval for number in range(2)]
    assert np.ptp(bedroom.scene.scale_interval) < np.ptp(alone, axis=1).min()


def test_stated_heights_hold_in_the_joint_room(home, matcher):
    photos = [home[0] / f"bed-{number}.jpg" for number in range(2)]
    scene = matcher.match_room(photos, camera_height=1.5, ceiling_height=2.5, focal_px=400).scene
    assert scene.layout.height == 2.5
    assert [(view.camera.position[2], view.camera.focal_px) for view in scene.observations] == [
        pytest.approx((1.5, 400))
    ] * 2


def test_a_piece_that_another_photo_rules_out_goes(home, matcher, models, catalog):
    photos = [open_photo(home[0] / f"sofa-{number}.jpg") for number in range(2)]
    views = [View.of(matcher.match(photo).scene, matcher.cues(photo), photo.pixels) for photo in photos]
    wardrobe = next(asset for asset in catalog.assets if asset.category == "wardrobe")
    scene = views[0].scene
    place = (*(scene.camera.position + 2 * scene.camera.rotation[2])[:2], wardrobe.mesh.size[2] / 2)
    guess = replace(wardrobe.place("guess", place, 0), visible=0, score=0.2)
    views[0] = replace(views[0], scene=replace(scene, objects=(*scene.objects, guess)))
    vars(views[0])["buffers"] = replace(views[0], scene=scene).buffers
    (room,) = rooms_of(views, Merger.load(), models.ranker)
    assert "wardrobe" not in {item.category for item in room.scene.objects}


def test_photos_that_cannot_be_used_are_named(home, matcher, tmp_path):
    Image.new("RGB", (320, 240), "white").save(blank := tmp_path / "blank.png")
    room = matcher.match_room([blank, shutil.copy(home[0] / "bed-0.jpg", tmp_path)])
    assert room.photos == (1,)
    assert room.left_out[0].startswith("blank")
    with pytest.raises(dollhouse.NoRoomError, match="None of the photos"):
        matcher.match_room([blank])
    with pytest.raises(dollhouse.UnreadablePhotoError, match="Photo 1"):
        matcher.match_room([blank, b"text"])
    for wrong in ([], str(blank)):
        with pytest.raises(dollhouse.UsageError, match="a list"):
            matcher.match_room(wrong)


def test_a_tie_between_room_types_goes_to_the_surer_photo():
    assert joint_verdict(["office", "bedroom"], [0.4, 0.8]) == ("bedroom", pytest.approx(0.6))
    assert joint_verdict(["office", "bedroom", "office"], [0.4, 0.8, 0.3])[0] == "office"
