import dollhouse
import numpy as np
import pytest
from dollhouse.cues import architecture as net
from dollhouse.cues.cues import Cues
from dollhouse.evaluation.measures import face_error
from dollhouse.evaluation.true_layouts import layout_image
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.synthetic.negative_examples import NegativeExamples
from dollhouse.viewpoint.calibration import propose_cameras
from dollhouse.viewpoint.proposals import propose_viewpoints
from dollhouse.viewpoint.transfer import SolvedLayouts
from PIL import Image, ImageDraw, ImageOps

ROOM = Layout.of_size(4, 5, 2.5)


def worst_axis_deg(a, b):
    return np.degrees(np.arccos(np.abs(a.T @ b).max(axis=1).min().clip(max=1)))


def edited(cues, **fields):
    record = cues.record.copy()
    for name, value in fields.items():
        record[name] = value
    return Cues(record)


def misled(cues):
    """As if the network had guessed a lens a fifth too long, and a centred principal point."""
    summary = cues.record["summary"].astype(float)
    summary[net.LOG_FOCAL] += 0.2
    return edited(cues, summary=summary)


@pytest.mark.parametrize(
    "camera",
    [
        Camera.centred(640, 480, 520, rotation_from_angles(0.5, -0.2, 0.03), (0.6, 0.5, 1.4)),
        Camera.centred(640, 480, 230, rotation_from_angles(-0.6, -0.1), (3.4, 0.5, 1.4)),
        Camera.centred(480, 640, 450, rotation_from_angles(0.6, -0.2), (0.6, 0.5, 1.4)),
        Camera(640, 480, 350, (320, 170), rotation_from_angles(0.5, 0), np.array([0.6, 0.5, 1.4])),
    ],
    ids=["plain", "wide", "portrait", "straightened"],
)
def test_lines_recover_the_camera(perfect_cues, camera):
    found = propose_cameras(misled(perfect_cues(Scene.seen_by(camera, ROOM))))[0]
    assert worst_axis_deg(found.rotation, camera.rotation) < 1
    assert found.focal_px == pytest.approx(camera.focal_px, rel=0.03)
    assert found.principal_point == pytest.approx(camera.principal_point, abs=8)


def test_a_head_on_view_admits_that_its_focal_length_is_open(perfect_cues):
    camera = Camera.centred(640, 480, 350, rotation_from_angles(0, 0), (2, 0.4, 1.4))
    cameras = propose_cameras(perfect_cues(Scene.seen_by(camera, ROOM)))
    assert worst_axis_deg(cameras[0].rotation, camera.rotation) < 1
    assert cameras[0].focal_uncertainty > 0.08
    assert np.ptp([found.focal_px for found in cameras]) > 50


def test_a_supplied_focal_length_wins_and_exif_only_if_the_lines_agree(perfect_cues):
    cues = misled(
        perfect_cues(
            Scene.seen_by(Camera.centred(640, 480, 400, rotation_from_angles(0.6, -0.2), (0.6, 0.5, 1.4)), ROOM)
        )
    )
    assert {found.focal_px for found in propose_cameras(edited(cues, exif_focal_px=400), known_focal=777)} == {777}
    assert propose_cameras(edited(cues, exif_focal_px=250))[0].focal_px == pytest.approx(400, rel=0.03)
    assert propose_cameras(edited(cues, exif_focal_px=333, lines=0))[0].focal_px == pytest.approx(333, rel=0.02)


def test_viewpoints_are_twenty_varied_canonical_and_led_by_the_true_box(perfect_cues, strange_rooms, models):
    errors = []
    for scene in strange_rooms[:10]:
        cues = perfect_cues(scene)
        viewpoints = propose_viewpoints(cues, propose_cameras(cues), models.box_weights, 20)
        assert len({(view.room.max, view.camera.focal_px) for view in viewpoints}) > 10
        assert len(viewpoints) == 20
        assert all(abs(view.camera.heading) < np.radians(47) for view in viewpoints)
        ours = layout_image(Scene.seen_by(viewpoints[0].camera, viewpoints[0].room.layout), 64, 48)
        true = layout_image(scene, 64, 48)
        errors.append((face_error(ours, true), abs(viewpoints[0].camera.position[2] - scene.camera.position[2])))
    assert (np.mean(errors, axis=0) < (0.04, 0.1)).all()


def test_a_borrowed_box_is_mirrored_to_suit_the_heading(perfect_cues):
    right = Scene.seen_by(Camera.centred(640, 480, 400, rotation_from_angles(0.5, -0.2), (0.5, 1, 1.25)), ROOM)
    left = right.from_camera(Camera.centred(640, 480, 400, rotation_from_angles(-0.5, -0.2), (3.5, 1, 1.25)))
    cues = perfect_cues(left)
    (box,) = SolvedLayouts.of([(perfect_cues(right), right)]).boxes_like(cues, propose_cameras(cues)[0])
    assert box * 1.25 == pytest.approx([-3.5, 0.5, -1, 4, -1.25, 1.25])


def test_a_border_and_a_watermark_hardly_move_the_camera(samples):
    with Image.open(samples[0]) as image:
        plain = dollhouse.calibrate(np.array(image))
        framed = ImageOps.expand(image, (30, 30, 30, 90), "black")
    ImageDraw.Draw(framed).text((400, 480), "FOR SALE", fill="white", font_size=48)
    marked = dollhouse.calibrate(np.array(framed))
    assert worst_axis_deg(plain.rotation, marked.rotation) < 1
    assert marked.principal_point == pytest.approx(np.add(plain.principal_point, 30), abs=6)


def test_sketch_lines_leave_a_clear_view_as_it_is(samples):
    plain, sketched = (dollhouse.calibrate(samples[0], sketch_lines=choice) for choice in (False, True))
    assert 0 < worst_axis_deg(plain.rotation, sketched.rotation) < 1.5


@pytest.mark.parametrize("kind", ["drawing", "collage", "panorama", "fisheye", "blank"])
def test_what_is_no_view_of_a_room_is_rejected(matcher, samples, catalog, kind):
    rng = np.random.default_rng(5)

    def photos():
        return open_photo(rng.choice(samples)).pixels

    with pytest.raises(dollhouse.NoRoomError, match=kind):
        matcher.match(NegativeExamples(photos, photos, catalog, rng).make(kind))


def test_a_picture_of_one_pixel_is_rejected_not_a_crash(matcher):
    for shape in ((1, 1), (2, 3000), (3000, 2)):
        with pytest.raises(dollhouse.NoRoomError, match="too small"):
            matcher.match(np.zeros(shape, np.uint8))
