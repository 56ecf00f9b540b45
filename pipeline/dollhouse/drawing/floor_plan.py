"""A floor plan as SVG, in centimetres. What the photo shows is solid; what is inferred is dashed."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from dollhouse.drawing.pages import fill
from dollhouse.drawing.palette import COLOR_OF
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Placement
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.room import Room

_RAISED = 0.12  # metres above a piece's usual top from which a part, such as a pillow or a backrest, is outlined


def floor_plan(room: Room, objects: Sequence[Placement], camera: Camera | None = None) -> str:
    """Seen from above, with +Y up the page."""

    def on_page(point: Array) -> list[float]:
        return np.round([100 * (point[0] - room.min[0]), 100 * (room.max[1] - point[1])], 1).tolist()

    width, depth = on_page(np.array([room.max[0], room.min[1]]))
    ends: dict[str, tuple[float, ...]] = {"x_min": (0, 0, 0, depth), "x_max": (width, 0, width, depth)}
    ends |= {"y_min": (0, depth, width, depth), "y_max": (0, 0, width, 0)}
    view = None
    if camera:
        sides = np.linalg.inv(camera.projection(1, 1)) @ [[0, 0, 1], [0, 0.5, 0.5], [0, 1, 1]]
        view = [on_page(camera.position + 40 * side) for side in sides.T]
    return fill(
        "floor_plan.svg",
        width=width,
        depth=depth,
        font=round(max(width, depth) / 34, 1),
        walls=[(*line, name in room.seen) for name, line in ends.items()],
        measured=[{f"{axis}_min", f"{axis}_max"} <= set(room.seen) for axis in "xy"],
        view=view,
        pieces=[
            {"item": item, "at": on_page(np.array(item.center)), "turn": round(-np.degrees(item.yaw), 1)}
            | {"color": COLOR_OF[item.category], "outlines": _outlines(item.mesh)}
            for item in sorted(objects, key=lambda item: item.center[2] + item.size[2] / 2)
        ],
    )


@lru_cache(maxsize=1024)
def _outlines(mesh: Mesh) -> list[str]:
    """SVG paths of a mesh seen from above: its whole outline, then that of its raised parts."""
    half = np.array(mesh.size[:2]) * 50 + 1
    corners = mesh.vertices[mesh.faces[mesh.normals[:, 2] > 0.05]]
    heights = np.zeros((2 * half[::-1] + 1).astype(int), np.float32)
    for triangle in corners[np.argsort(corners[..., 2].mean(axis=1))]:
        top = float(triangle[:, 2].mean() + mesh.size[2] / 2)
        cv2.fillConvexPoly(heights, np.round(triangle[:, :2] * (100, -100) + half).astype(np.int32), top)
    paths = []
    for mask in (heights > 0, heights > np.median(np.append(heights[heights > 0], 0)) + _RAISED):
        contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        rings = [cv2.approxPolyDP(contour, 0.9, True)[:, 0] - half for contour in contours]
        paths.append("".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in ring) + "Z" for ring in rings))
    return paths
