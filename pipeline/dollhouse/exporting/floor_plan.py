"""A floor plan as SVG, in centimetres. What the photo shows is solid; what is inferred is dashed."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from dollhouse.analysis.measurements import Measurements
from dollhouse.exporting.joinery import leaf_spans
from dollhouse.exporting.masonry import solid_stretches
from dollhouse.exporting.palette import COLOR_OF
from dollhouse.io.templates import fill
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout, Opening
from dollhouse.scene.mesh import Mesh

_LINES_OF_TEXT = 34  # that would fill the plan's longer side
_FAR = 40  # metres: beyond any wall
_RAISED = 0.12  # metres above a piece's usual top from which a part, such as a pillow or a backrest, is outlined


def floor_plan(scene: Scene) -> str:
    """Seen from above, with +Y up the page. A scene without observations counts as wholly known."""
    layout = scene.layout

    def on_page(point: Any) -> list[float]:
        return np.round([100 * (point[0] - layout.min[0]), 100 * (layout.max[1] - point[1])], 1).tolist()

    def is_seen(name: str) -> bool:
        return name in scene.seen or not scene.observations

    width, depth = on_page((layout.max[0], layout.min[1]))
    return fill(
        "dollhouse.exporting",
        "floor_plan.svg",
        width=width,
        depth=depth,
        font=round(max(width, depth) / _LINES_OF_TEXT, 1),
        outline=[on_page(corner) for corner in layout.outline],
        walls=[
            (*on_page(start), *on_page(end), is_seen(wall.name))
            for wall in layout.walls
            for start, end in wall.point_at(solid_stretches(layout, wall), 0)
        ],
        openings=[
            {"item": item, "at": on_page(layout.wall_of(item).start), "color": COLOR_OF[item.kind]}
            | _symbol(layout, item)
            for item in layout.openings
        ],
        sides=_sides(scene),
        scale=scene.scale_interval,
        views=[[on_page(corner) for corner in _wedge(view.camera)] for view in scene.observations],
        pieces=[
            {"item": item, "at": on_page(np.array(item.center)), "turn": round(-np.degrees(item.yaw), 1)}
            | {"color": COLOR_OF[item.category], "outlines": _outlines(item.shared_mesh), "flat": item.category in FLAT}
            | {"stretch": np.divide(item.size, item.shared_mesh.size)[:2].round(3).tolist()}
            for item in sorted(scene.objects, key=lambda item: item.center[2] + item.size[2] / 2)
        ],
    )


def _sides(scene: Scene) -> list[str]:
    """The words for the width and the length."""
    if not scene.observations:
        return [f"{side:.2f} m" for side in np.subtract(scene.layout.max, scene.layout.min)[:2]]
    words = []
    for estimate, low, high in np.array(Measurements.of_scene(scene)[:2])[..., 0]:
        interval = "" if low == high else f" ({np.floor(10 * low) / 10:.1f} to {np.ceil(10 * high) / 10:.1f})"
        words.append(f"at least {np.floor(10 * low) / 10:.1f} m" if np.isnan(high) else f"{estimate:.2f} m{interval}")
    return words


def _symbol(layout: Layout, opening: Opening) -> dict[str, Any]:
    """In centimetres along its wall, which is turned by `turn` degrees. A door's hinges are a guess."""
    wall = layout.wall_of(opening)
    span = wall.span(opening)
    leaves = np.multiply(leaf_spans(span), 100).round(1).tolist() if opening.kind == "door" else []
    return {"turn": round(-np.degrees(np.arctan2(*wall.direction[::-1])), 1), "leaves": leaves} | {
        "span": np.multiply(span, 100).round(1).tolist()
    }


def _wedge(camera: Camera) -> Array:
    """The camera, and a point far out along each side of its view."""
    sides = np.linalg.inv(camera.projection(1, 1)) @ [[0, 0, 1], [0, 0.5, 0.5], [0, 1, 1]]
    return camera.position + _FAR * sides.T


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
