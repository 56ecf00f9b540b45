"""A map of where in a photo a piece of some category would appear (S 4.3)."""

import cv2
import numpy as np

from dollhouse.analysis.places import Places
from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.camera import Camera
from dollhouse.scene.footprint import box_corners

_MOST_PLACES = 3000


def likelihood_map(places: Places, size: Vector, camera: Camera, columns: int, rows: int) -> Array:
    """From 0 to 1: at each pixel, the likeliest place whose box would cover it, against the likeliest of all."""
    heat, weights = np.zeros((rows, columns), np.float32), places.likelihood * places.visible
    for number in np.argsort(weights, kind="stable")[-_MOST_PLACES:]:
        x, y, z, cos, sin = places.pieces[["x", "y", "z", "cos", "sin"]][number].tolist()
        corners = box_corners((x, y, z), size, np.arctan2(sin, cos)) - camera.position
        projected = corners @ camera.projection(columns, rows).T
        if weights[number] > 0 and projected[:, 2].min() > 0.1:
            outline = cv2.convexHull((projected[:, :2] / projected[:, 2:]).astype(np.int32))
            cv2.fillConvexPoly(heat, outline, weights[number] / weights.max())
    return cv2.GaussianBlur(heat, (0, 0), columns / 100)
