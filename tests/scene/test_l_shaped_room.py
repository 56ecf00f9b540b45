"""Everything after matching works on any layout, and on any number of views of it."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
import shapely
import trimesh
from dollhouse import UsageError
from dollhouse.analysis.affordances import Affordances
from dollhouse.analysis.extents import COLUMNS, Extents, known_bounds
from dollhouse.analysis.fitting import Question, fit_piece
from dollhouse.analysis.occupancy import VOXEL, Occupancy
from dollhouse.analysis.placement import Placer
from dollhouse.analysis.places import PlaceFinder
from dollhouse.exporting.coco import annotations
from dollhouse.exporting.floor_plan import floor_plan
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.maps import LABELS, draw_maps
from dollhouse.exporting.masonry import THICKNESS
from dollhouse.exporting.model import Model
from dollhouse.render.cpu import draw
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.footprint import box_corners
from dollhouse.scene.observation import Observation
from dollhouse.staging.lights import Lighting
from dollhouse.store.results import SCHEMA, scene_fields, scene_from
from rooms import L_CAMERA, L_SHAPED

FLOOR = shapely.Polygon(L_SHAPED.outline)
DOORWAY = shapely.box(4.2, 2.2, 5.1, 3)


@pytest.fixture(scope="module")
def scene(furnished):
    room = furnished(("queen-bed-05", 1, 3.8, 0), layout=L_SHAPED)
    return replace(room, observations=(Observation(L_CAMERA, L_SHAPED.face_names),))


def showing(scene, *faces):
    return replace(scene, observations=(Observation(L_CAMERA, faces),))


def assert_stands_free(center, size, yaw):
    footprint = shapely.Polygon(box_corners(center, size, yaw)[:4, :2])
    assert FLOOR.buffer(0.03).contains(footprint)
    assert footprint.intersection(DOORWAY).area < 0.03


def test_a_row_keeps_the_outline_the_door_and_what_is_seen(scene):
    partly = showing(scene, "x_max_2", "y_max", "floor")
    (row,) = pa.Table.from_pylist([scene_fields(partly)], SCHEMA).to_pylist()
    assert row["room"]["outline_seen"] == [False, False, False, True, True, False]
    stored = scene_from(row, lambda digest: scene.objects[0].mesh, None)
    assert (stored.layout, stored.seen) == (L_SHAPED, partly.seen)


def test_areas_are_the_outlines_also_beside_a_box(scene, furnished):
    rows = pa.RecordBatch.from_pylist(map_fields(scene, furnished()), pa.schema(map(SCHEMA.field, COLUMNS)))
    extents, (width, depth, _) = Extents(rows), scene.objects[0].size
    assert extents.area == pytest.approx([FLOOR.area, 20])
    assert extents.free_area[0] == pytest.approx(FLOOR.area - width * depth)
    assert Occupancy.of(scene.emptied()).floor().sum() * VOXEL**2 == pytest.approx(2.5 * 2)


def map_fields(*scenes):
    return [scene_fields(scene) for scene in scenes]


def test_a_view_ends_at_an_inner_wall_and_a_second_view_adds_to_it(scene):
    at_inner_wall = Camera.centred(640, 480, 2000, rotation_from_angles(np.pi / 2, 0), (1, 4, 1.5))
    one = replace(scene.emptied(), observations=(Observation(at_inner_wall, ("x_max_2",)),))
    assert known_bounds(one)[:, 0] == pytest.approx([1, 3.5])
    both = replace(one, observations=(*one.observations, Observation(L_CAMERA, ("x_max",))))
    assert (both.seen, known_bounds(both)[1, 0]) == (("x_max", "x_max_2"), 6)
    assert len(ElementTree.fromstring(floor_plan(both)).findall("{*}circle")) == 2


def test_a_piece_fits_only_within_the_outline_and_clear_of_the_door(scene):
    assert fit_piece(scene.emptied(), Question((4, 4, 1), at_wall=False)).answer == "no"
    assert fit_piece(showing(scene.emptied(), "x_min", "y_min"), Question((4, 4, 1), at_wall=False)).answer == "unknown"
    for size in ((1.6, 0.6, 2), (0.6, 0.4, 1)):
        for center, yaw, _ in (places := fit_piece(scene, Question(size, at_wall=True)).places):
            assert_stands_free(center, size, yaw)
        inner = {place.wall: place for place in places if place.wall.endswith("_2")}
        assert inner["x_max_2"].center[0] == pytest.approx(3.5 - size[1] / 2, abs=0.03)
        assert ("y_max_2" in inner) == (size[0] < 0.9)


def test_places_reach_the_inner_walls_and_leave_the_door_free(scene, catalog):
    wardrobe = next(asset for asset in catalog.assets if asset.id == "wardrobe-08")
    places = PlaceFinder(scene, catalog).places(scene, wardrobe)
    for _, x, y, z, cos, sin, _ in places.pieces[::7].tolist():
        assert_stands_free((x, y, z), wardrobe.mesh.size, np.arctan2(sin, cos))
    likely = places.pieces[places.likelihood > 0.5 * np.median(np.sort(places.likelihood)[-40:])]
    assert ((np.abs(likely["x"] - 3.5 + wardrobe.mesh.size[1] / 2) < 0.02) & (likely["y"] > 3)).any()
    placer = Placer(scene, "bedroom", catalog)
    assert placer.obstacles(placer.put(wardrobe, 4.6, 2.9, 0)) == ["a wall", "a doorway"]
    with pytest.raises(UsageError, match="outside"):
        placer.put(wardrobe, 5, 4, 0)


def test_one_reaches_an_inner_wall_only_from_inside_and_only_if_it_is_seen(scene):
    def touches_inner_wall(room):
        stances = Affordances(room.emptied()).stances("reach")
        assert L_SHAPED.contains(stances["origin"]).all()
        x, y, _ = stances["contact"].T
        return ((np.abs(x - 3.5) < 0.1) & (y > 3.6) & (y < 4.4)).any()

    assert touches_inner_wall(scene)
    assert not touches_inner_wall(showing(scene, "x_min"))


def test_the_glb_has_the_floor_and_a_hole_that_the_door_fills(scene, gltf_errors, tmp_path):
    (tmp_path / "scene.glb").write_bytes(content := to_glb(Model(scene, {}, {})))
    parts = trimesh.load_scene(io.BytesIO(content), "glb").geometry
    meshes = {
        face: trimesh.util.concatenate(
            [trimesh.Trimesh(it.vertices, it.faces) for name, it in parts.items() if name.startswith(f"room_{face}.")]
        )
        for face in scene.layout.face_names
    }
    assert parts["room_y_max_2.0"].area == pytest.approx(2.5 * 2.5 - 1.8)
    assert meshes["floor"].volume == pytest.approx(0.1 * 6.2 * 5.2 - 0.1 * 2.5 * 2)
    assert meshes["door_0"].bounds[:, :2].ravel() == pytest.approx([4.2, 0, 5.1, 2])
    assert meshes["door_0"].volume > 0
    rays = np.c_[np.linspace(4.3, 5, 8), np.linspace(0.1, 1.9, 8), np.zeros(8)]
    assert meshes["door_0"].ray.intersects_any(rays, np.tile((0, 0, -1), (8, 1))).all()
    assert gltf_errors(tmp_path / "scene.glb") == []


def test_the_plan_draws_the_outline_with_a_gap_for_the_door(scene):
    plan = ElementTree.fromstring(floor_plan(showing(scene, "y_max_2")))

    def length(kind):
        corners = (wall.get("points").split() for wall in plan.findall(f"{{*}}polygon[@class='{kind}']"))
        walls = [shapely.Polygon([point.split(",") for point in points]) for points in corners]
        return sum(wall.area for wall in walls) / 1e4 / THICKNESS

    assert length("wall") == pytest.approx(2.5 - 0.9, abs=THICKNESS)
    assert length("wall assumed") == pytest.approx(FLOOR.length - 2.5, abs=6 * THICKNESS)
    assert ">Floor at least" in (imperial := floor_plan(showing(scene, "y_max_2"), "imperial"))
    assert "sq ft" in imperial
    assert " m<" not in imperial
    assert "door: 0.90 m x 2.00 m, score 1.00" in [title.text for title in plan.findall("{*}g/{*}title")]


def test_maps_and_masks_tell_the_room_from_its_piece(scene):
    labels = draw_maps(scene, 640, 480).labels
    (bed,) = annotations(scene, draw(scene, 640, 480).pieces)
    assert {LABELS[label] for label in np.unique(labels)} == {"wall", "floor", "ceiling", "bed", "door"}
    assert bed["area"] == (labels == LABELS.index("bed")).sum()


def test_lights_are_fitted_inside_it(scene):
    photo = np.full((*draw(scene, 96, 72).depth.shape, 3), 0.4, np.float32)
    lamps = Lighting.estimate(showing(scene, "y_max"), photo).lamps
    assert lamps
    assert all(L_SHAPED.contains((lamp.low + lamp.high) / 2, margin=0.01) for lamp, _ in lamps)
