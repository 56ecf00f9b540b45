"""Outlines, openings and stated sizes, on rendered rooms whose truth is known."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import shapely
from dollhouse.evaluation.size_measures import room_figures
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import match_photo
from dollhouse.render.cpu import draw
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.footprint import box_corners
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout, Opening
from dollhouse.store.results import scene_fields
from dollhouse.synthetic.photographing import photograph
from dollhouse.synthetic.views import random_view
from dollhouse.viewpoint.plans import as_blocks, plan_of
from dollhouse.viewpoint.seen_through import walled_up
from dollhouse.viewpoint.wall_runs import AHEAD, LEFT, RIGHT, Run
from rooms import L_CAMERA, L_SHAPED

ACROSS = Camera.centred(640, 480, 300, rotation_from_angles(0.12, -0.08), (1.8, 0.5, 1.35))
WINDOW, DOOR = Opening("window", (3.1, 5), (1.6, 5), 0.9, 2.1), Opening("door", (4, 3.2), (4, 4.1), 0, 2.05)
PASSAGE = Opening("passage", (3.0, 5), (1.6, 5), 0, 2.05)
BOX = Layout.of_size(4, 5, 2.5)
BREAST = Layout(((0, 0), (4, 0), (4, 5), (0, 5), (0, 4), (0.6, 4), (0.6, 2.6), (0, 2.6)), 2.5)
PARTITION = Layout(((0, 0), (4, 0), (4, 3), (2.6, 3), (2.6, 3.12), (4, 3.12), (4, 5), (0, 5)), 2.5)


def matched(models, cues, **stated):
    return match_photo(cues, models, MatchSettings(reject=False, **stated))


def from_camera(scene):
    return scene.moved(scene.camera.position * (-1, -1, 0))


@pytest.mark.parametrize(
    ("layout", "camera", "corner"),
    [(replace(L_SHAPED, openings=()), L_CAMERA, (3.5, 3)), (BREAST, ACROSS, (0.6, 2.6)), (PARTITION, ACROSS, (2.6, 3))],
    ids=["L", "chimney breast", "partition"],
)
def test_a_corner_that_juts_into_the_room_is_found_in_its_place(models, perfect_cues, layout, camera, corner):
    cues = perfect_cues(Scene.seen_by(camera, layout))
    found = from_camera(matched(models, cues, camera_height=camera.position[2]).scene)
    assert np.hypot(*(np.array(found.layout.outline) + camera.position[:2] - corner).T).min() < 0.25
    ours, true = (draw(scene.emptied(), 64, 48).depth for scene in (found, Scene.seen_by(camera, layout)))
    assert np.abs(np.log(ours / true)).mean() < 0.04


def test_boxes_stay_boxes_and_pieces_stay_inside_any_outline(models, perfect_cues, catalog):
    rng, figures = np.random.default_rng(3), []
    for room in rng.integers(len(catalog.rooms), size=60).tolist():
        true = random_view(catalog, room, rng, field_deg=(70, 105), as_built=True)
        scene = matched(models, perfect_cues(true)).scene
        floor = shapely.Polygon(scene.layout.outline)
        assert floor.is_valid
        assert floor.contains(shapely.Point(scene.camera.position[:2]))
        for item in scene.objects:
            assert floor.buffer(0.02).contains(shapely.Polygon(box_corners(item.center, item.size, item.yaw)[:4, :2]))
        figures.append(room_figures(scene, scene_fields(true)))
    means = {name: np.mean([each[name] for each in figures if name in each]) for each in figures for name in each}
    assert means.pop("false_corner") <= 0.05
    assert means.pop("corner_found") >= 0.7
    assert min(means.values()) >= 0.9


@pytest.mark.parametrize("seed", range(40))
def test_a_box_less_its_blocks_is_the_plan_of_any_walls(seed):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.uniform(-0.9, 0.9, 5))
    runs = []
    for first, last in itertools.pairwise(edges):
        sides = [AHEAD, *[LEFT] * int(last < -0.2), *[RIGHT] * int(first > 0.2)]
        runs.append(Run(int(rng.choice(sides)), 1.5 ** rng.permutation(5)[0] + len(runs) / 100, first, last, True))
    plan = shapely.make_valid(shapely.Polygon(corners := plan_of(runs)))
    (left, right, near, far), blocks = as_blocks(corners)
    rebuilt = shapely.box(left, near, right, far) - shapely.union_all(shapely.box(*blocks.T[[0, 2, 1, 3]]))
    assert (rebuilt ^ plan).intersection(shapely.box(-20, -20, 20, 20)).area < 1e-6


def test_a_door_and_a_window_get_their_walls_places_and_sizes(models, perfect_cues):
    true = Scene.seen_by(ACROSS, replace(BOX, openings=(WINDOW, DOOR)))
    found = from_camera(matched(models, perfect_cues(true), camera_height=1.35).scene).layout.openings
    assert sorted(item.kind for item in found) == ["door", "window"]
    for ours, theirs in zip(
        sorted(found, key=lambda item: item.kind), from_camera(true).layout.openings[::-1], strict=True
    ):
        assert (*ours.start, *ours.end, ours.bottom, ours.top) == pytest.approx(
            (*theirs.start, *theirs.end, theirs.bottom, theirs.top), abs=0.17
        )
        assert ours.score > 0.7


@pytest.mark.parametrize("detected", [True, False])
def test_the_room_behind_a_passage_does_not_push_its_wall_back(models, perfect_cues, detected):
    true = Scene.seen_by(ACROSS, replace(BOX, openings=(PASSAGE,)))
    cues, buffers = perfect_cues(true), draw(true, 64, 48)
    further = np.where(buffers.faces > true.layout.ceiling_face, 1.8, 1)
    cues = cues.with_maps(log_depth=np.log(cues.depth * further))
    if detected:
        assert np.abs(np.log(walled_up(cues).depth * further / cues.depth)).mean() < 0.01
    cues = cues if detected else cues.with_detections(cues.detections[:0])
    layout = from_camera(matched(models, cues, camera_height=1.35).scene).layout
    assert (len(layout.outline), [item.kind for item in layout.openings]) == (4, ["passage"])
    assert layout.max[1] == pytest.approx(4.5, abs=0.25)


def test_a_rendered_passage_shows_another_room_and_openings_never_overlap(catalog):
    true = Scene.seen_by(ACROSS, replace(BOX, openings=(PASSAGE,)))
    shot = photograph(buffers := draw(true, 320, 240), np.random.default_rng(0))
    through = buffers.faces > true.layout.ceiling_face
    assert np.median(shot.depth[through] - buffers.depth[through]) > 0.9
    assert (shot.depth[~through] == buffers.depth[~through]).all()
    for room in range(0, len(catalog.rooms), 100):
        layout = random_view(catalog, room, np.random.default_rng(room), as_built=True).layout
        for wall in layout.walls:
            assert (np.diff(np.ravel([wall.span(item) for item in layout.openings_in(wall)])) > 0).all()


@pytest.fixture(scope="module")
def misjudged(perfect_cues):
    """The box, for a network that takes everything to be a fifth larger than it is."""
    cues = perfect_cues(Scene.seen_by(ACROSS, BOX))
    return cues.with_maps(log_depth=np.log(1.2 * cues.depth), elevation=1.2 * cues.elevation)


@pytest.mark.parametrize("stated", [{"camera_height": 1.35}, {"ceiling_height": 2.5}, {"room_width": 4.0}], ids=str)
def test_one_stated_size_is_exact_and_mends_the_others(models, misjudged, stated):
    free, match = matched(models, misjudged).scene, matched(models, misjudged, **stated)
    scene = match.scene
    sizes = {"camera_height": scene.camera.position[2], "ceiling_height": scene.layout.height}
    sizes["room_width"] = scene.layout.max[0]
    assert {name: sizes[name] for name in stated} == pytest.approx(stated, abs=1e-4)
    assert list(sizes.values()) == pytest.approx([1.35, 2.5, 4], rel=0.04)
    assert free.layout.max[0] > 4.15
    assert free.scale_interval[0] < scene.scale_interval[0] < 1 < scene.scale_interval[1] < free.scale_interval[1]
    assert match.conflicts == ()


def test_sizes_whose_ends_do_not_show_place_the_unseen_faces(models, perfect_cues):
    camera = Camera.centred(640, 480, 600, rotation_from_angles(0.5, -0.35), (1.5, 1.5, 1.35))
    cues = perfect_cues(Scene.seen_by(camera, BOX))
    match = matched(models, cues, ceiling_height=3.1, room_width=6)
    assert not {"ceiling", "x_min"} & set(match.scene.seen)
    assert (match.scene.layout.max[0], match.scene.layout.height, match.conflicts) == (
        pytest.approx(6),
        pytest.approx(3.1),
        (),
    )
    assert match.scene.camera.position[2] == pytest.approx(1.35, abs=0.1)


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"camera_height": 0.7}, "camera_height 0.70 m contradicts the photo"),
        ({"camera_height": 1.25, "ceiling_height": 3.2}, "ceiling_height 3.20 m contradicts camera_height 1.25 m"),
        ({"camera_height": 2.6, "ceiling_height": 2.4}, "neither is used"),
    ],
)
def test_contradictions_are_reported_and_leave_the_interval_wide(models, misjudged, stated, words):
    match = matched(models, misjudged, **stated)
    assert words in " ".join(match.conflicts)
    assert match.scene.scale_interval[1] > matched(models, misjudged, camera_height=1.35).scene.scale_interval[1]
