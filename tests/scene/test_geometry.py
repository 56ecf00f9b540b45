import numpy as np
import pytest
import shapely
import trimesh
from dollhouse.jit import kernel
from dollhouse.scene.box import FACES, INWARD_NORMALS
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.collision import separation
from dollhouse.scene.footprint import box_corners, reach
from dollhouse.scene.layout import Layout, Opening
from dollhouse.scene.shell import shell_triangles
from hypothesis import given
from hypothesis import strategies as st

angles = st.floats(-1.2, 1.2)
boxes = st.tuples(st.floats(-1, 1), st.floats(-1, 1), st.floats(-4, 4), st.floats(0.1, 1), st.floats(0.1, 1))


def test_a_level_camera_facing_y_has_the_documented_rotation():
    assert rotation_from_angles(0, 0) == pytest.approx(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]))


@given(angles, angles, angles)
def test_rays_project_back_to_their_cell_centres(heading, pitch, roll):
    camera = Camera(640, 427, 500.0, (300, 190), rotation_from_angles(heading, pitch, roll), np.zeros(3))
    x, y, z = camera.rotation @ camera.rays(64, 48)[:, 7, 20]
    assert (500 * x + 300, 500 * y + 190, z) == pytest.approx((20.5 * 10, 7.5 * 427 / 48, 1))
    assert np.linalg.det(camera.rotation) == pytest.approx(1)


@st.composite
def layouts(draw):
    """A row of rectangles of different depths on one straight wall, with a door in that wall."""
    depths = draw(st.lists(st.integers(2, 6), min_size=1, max_size=4, unique=True))
    far = [(x, depth) for n, depth in enumerate(depths) for x in (2 * n, 2 * n + 2)]
    door = Opening("door", (1.5, 0), (0.5, 0), 0, draw(st.sampled_from([2.0, 2.5])))
    return Layout(((0, 0), (2 * len(depths), 0), *far[::-1]), 2.5, (door,))


@given(layouts(), st.floats(-1, 9), st.floats(-1, 7))
def test_a_layout_agrees_with_shapely(layout, x, y):
    floor = shapely.Polygon(layout.outline)
    assert layout.area == pytest.approx(floor.area)
    assert layout.wall_distances((x, y)).min() == pytest.approx(floor.boundary.distance(shapely.Point(x, y)), abs=1e-9)
    assert layout.contains((x, y), margin=1e-9) == floor.buffer(1e-9).covers(shapely.Point(x, y))


@given(layouts())
def test_a_layouts_faces_look_inward_and_enclose_its_volume(layout):
    corners, faces = shell_triangles(layout)
    shell = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False)
    assert shell.face_normals == pytest.approx(layout.face_normals[faces])
    assert -shell.volume == pytest.approx(layout.area * layout.height)
    assert shell.area == pytest.approx(2 * layout.area + shapely.Polygon(layout.outline).length * layout.height)
    assert len(set(layout.face_names)) == layout.face_count


def test_a_rectangular_layouts_faces_are_numbered_like_a_boxs():
    layout = Layout.of_size(4, 5, 2.5)
    assert (layout.face_names, layout.face_normals.tolist()) == (FACES, INWARD_NORMALS.tolist())


def test_an_impossible_layout_is_refused():
    with pytest.raises(ValueError, match="counter-clockwise"):
        Layout(((0, 0), (0, 1), (1, 1), (1, 0)), 2.5)
    with pytest.raises(ValueError, match="in no wall"):
        Layout(((0, 0), (4, 0), (4, 4), (0, 4)), 2.5, (Opening("door", (1, 1), (2, 1), 0, 2),))


@given(boxes)
def test_a_footprint_is_shapelys_turned_rectangle(box):
    x, y, yaw, w, d = box
    turned = shapely.affinity.rotate(shapely.box(x - w, y - d, x + w, y + d), yaw, use_radians=True)
    assert reach(np.cos(yaw), np.sin(yaw), w, d) == pytest.approx(np.subtract(turned.bounds[2:], (x, y)))
    assert shapely.Polygon(box_corners((x, y, 0), (2 * w, 2 * d, 1), yaw)[:4, :2]).hausdorff_distance(turned) < 1e-9


@kernel
def gap(a, b):
    return separation(a, b)


@given(boxes, boxes)
def test_boxes_meet_exactly_when_shapely_says_so(a, b):
    found = gap(*[(x, y, 0.0, np.cos(yaw), np.sin(yaw), w, d, 1.0) for x, y, yaw, w, d in (a, b)])
    one, other = (
        shapely.affinity.rotate(shapely.box(x - w, y - d, x + w, y + d), yaw, use_radians=True)
        for x, y, yaw, w, d in (a, b)
    )
    assert abs(found) < 1e-9 or (found < 0) == one.intersects(other)
