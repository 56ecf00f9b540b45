import cv2
import numpy as np
from dollhouse.cues.lines import detect_lines
from hypothesis import given
from hypothesis import strategies as st


@given(st.floats(0, 90), st.integers(25, 150))
def test_each_side_of_a_turned_rectangle_is_one_line_that_lies_on_it(angle, contrast):
    corners = cv2.boxPoints(((320, 240), (300, 200), angle))
    fine = cv2.fillConvexPoly(np.full((1920, 2560, 3), 60, np.uint8), np.int32(4 * corners), [60 + contrast] * 3)
    lines = detect_lines(cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA)).reshape(-1, 2, 2) * (640, 480)
    along = (np.array([[0.9, 0.1], [0.1, 0.9]]) @ lines).reshape(-1, 2).tolist()
    assert max(abs(cv2.pointPolygonTest(corners, point, True)) for point in along) < 0.5
    assert np.allclose(np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1), (300, 300, 200, 200), atol=8)


def test_a_blank_picture_has_none():
    assert detect_lines(np.zeros((30, 40, 3), np.uint8)).shape == (0, 4)
