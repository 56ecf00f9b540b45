"""Pieces as a plan draws them: line drawings from above, in centimetres about their middles."""

from functools import lru_cache

import cv2
import numpy as np

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Placement
from dollhouse.scene.mesh import Mesh

_RAISED = 0.12  # metres above an imported piece's usual top from which a part, such as a backrest, is outlined
_SMALLEST = 60  # square centimetres of a part that is drawn
_TO_PAGE = np.array([100, -100])


def shapes(item: Placement) -> list[str]:
    """SVG paths that are filled, each over those before it."""
    rings = (_solids if item.source == BUILT_IN else _contours)(item.shared_mesh)
    stretch = np.divide(item.size, item.shared_mesh.size)[:2]
    return ["M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in (ring * stretch).tolist()) + "Z" for ring in rings]


def marks(item: Placement) -> str:
    """An SVG path of the conventional strokes that tell one box from another."""
    x, y = np.multiply(item.size[:2], 50).round().tolist()
    cross = f"M{-x},{-y} L{x},{y} M{x},{-y} L{-x},{y}"
    hobs = "".join(_circle(a * x, b * y, 0.3 * min(x, y)) for a in (-0.45, 0.45) for b in (-0.45, 0.45))
    by_category = {"stove": hobs, "shower": cross + _circle(0, 0, 4), "wardrobe": f"M{-x},0 H{x}"}
    by_category |= {
        "lamp": f"M{-x / 2},0 H{x / 2} M0,{-y / 2} V{y / 2}",
        "refrigerator": cross,
        "sink": _circle(0, 0, 2),
    }
    return by_category.get(item.category, "")


def _circle(x: float, y: float, radius: float) -> str:
    return f"M{x - radius:.1f},{y:.1f} " + "".join(
        f"a{radius:.1f},{radius:.1f} 0 0 0 {way * 2 * radius:.1f},0" for way in (1, -1)
    )


@lru_cache(maxsize=1024)
def _solids(mesh: Mesh) -> list[Array]:
    """The outlines of its convex parts, the lowest first, but for those that a higher one hides."""
    clouds = (mesh.vertices[mesh.faces[mesh.solids == number].ravel()] for number in range(mesh.solids.max() + 1))
    rings = list[Array]()
    for cloud in sorted(clouds, key=lambda cloud: -cloud[:, 2].max()):
        ring = cv2.convexHull((cloud[:, :2] * _TO_PAGE).astype(np.float32))[:, 0]
        area = cv2.contourArea(ring)
        if not rings or (
            area > _SMALLEST and all(cv2.intersectConvexConvex(ring, it)[0] < 0.97 * area for it in rings)
        ):
            rings.append(ring)
    return rings[::-1]


@lru_cache(maxsize=1024)
def _contours(mesh: Mesh) -> list[Array]:
    """Its whole outline, then that of its raised parts."""
    half = np.array(mesh.size[:2]) * 50 + 1
    corners = mesh.vertices[mesh.faces[mesh.normals[:, 2] > 0.05]]
    heights = np.zeros((2 * half[::-1] + 1).astype(int), np.float32)
    for triangle in corners[np.argsort(corners[..., 2].mean(axis=1))]:
        top = float(triangle[:, 2].mean() + mesh.size[2] / 2)
        cv2.fillConvexPoly(heights, np.round(triangle[:, :2] * _TO_PAGE + half).astype(np.int32), top)
    rings = []
    for mask in (heights > 0, heights > np.median(np.append(heights[heights > 0], 0)) + _RAISED):
        contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        rings += [cv2.approxPolyDP(contour, 0.9, True)[:, 0] - half for contour in contours]
    return rings
