import numpy as np
import pytest
import shapely
from dollhouse.jit import kernel
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.collision import separation
from dollhouse.scene.room import INWARD_NORMALS, Room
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


def test_faces_wind_inward():
    for face, normal in enumerate(INWARD_NORMALS):
        a, b, c, _ = Room((0, 0, 0), (1, 1, 1)).corners(face)
        assert np.cross(b - a, c - a) == pytest.approx(normal)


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
