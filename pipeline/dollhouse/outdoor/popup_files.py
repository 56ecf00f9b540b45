"""The files that stand for one pop-up."""

import json
from typing import Any

import cv2
import numpy as np
import shapely
import trimesh
from PIL import Image

from dollhouse.exporting.gltf import with_cameras
from dollhouse.exporting.maps import encode
from dollhouse.meshes.materials import by_material, painted
from dollhouse.meshes.parts import Part, rectangle
from dollhouse.outdoor.classes import NAMES
from dollhouse.outdoor.panels import FARTHEST
from dollhouse.outdoor.popping import Popup
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.shell import QUAD
from dollhouse.store.results import camera_fields

TEXTURE_AREA = 3_000_000

_COLORS = np.array(
    [(60, 180, 75), (70, 160, 255), (240, 60, 60), (255, 170, 40), (200, 70, 230), (255, 240, 70), (0, 110, 90)],
    np.uint8,
)
_TILE = 14  # cells: glTF cannot project a texture, so large faces are cut until its error does not show


def popup_files(popup: Popup, pixels: Array, facts: dict[str, Any]) -> dict[str, bytes]:
    """By file name, with `scene.json` last."""
    size = int(popup.camera.width), int(popup.camera.height)
    millimetres = np.where((depth := popup.depth() * 1000) < 65535, depth, 0).astype(np.uint16)
    maps = {"labels.png": popup.classes, "depth.png": millimetres}
    planes = [
        {"name": f"plane_{number}", "class": NAMES[panel.label], "from_stereo": panel.from_stereo}
        | {"ground_line": panel.ground_line(popup.rays).round(2).tolist()}
        for number, panel in enumerate(popup.panels)
    ]
    facts = (
        facts | camera_fields(popup.camera) | {"scale": "stereo" if popup.metric else "camera height", "planes": planes}
    )
    return {
        name: encode(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT), ".png")
        for name, image in maps.items()
    } | {
        "overlay.jpg": encode(_overlay(popup, pixels), ".jpg"),
        "scene.glb": _model(popup, pixels),
        "scene.json": json.dumps(facts, indent=1).encode(),
    }


def _overlay(popup: Popup, pixels: Array) -> Array:
    """The classes in colour, each plane's outline in white, and its ground line in red (K figure 4.7)."""
    size, camera = size_of(pixels), popup.camera
    picture = cv2.addWeighted(pixels, 0.55, cv2.resize(_COLORS[popup.classes], size), 0.45, 0)
    pen, scale = max(size[0] // 700, 1), np.divide(size, size_of(popup.classes))
    for panel in popup.panels:
        rings = cv2.findContours(panel.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(picture, [((ring + 0.5) * scale).astype(np.int32) for ring in rings], True, (255, 255, 255), pen)
    for panel in popup.panels:
        ends = (np.insert(panel.ground_line(popup.rays), 2, 0, axis=1) - camera.position) @ camera.projection(*size).T
        cv2.line(
            picture, *(ends[:, :2] / ends[:, 2:].clip(0.1)).astype(int).tolist(), (255, 0, 0), 2 * pen, cv2.LINE_AA
        )
    return picture


def _triangles(mask: Array) -> Array:
    """(F, 3, 2) corners, in cells, that cover a mask."""
    rings, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    lines = [ring[:, 0] + 0.5 for ring in rings]
    holes = [(parent, line) for line, (*_, parent) in zip(lines, nesting[0], strict=True) if len(line) > 3]
    areas = [
        shapely.make_valid(shapely.Polygon(line, [hole for parent, hole in holes if parent == number]))
        for number, (line, (*_, parent)) in enumerate(zip(lines, nesting[0], strict=True))
        if parent < 0 and len(line) > 3
    ]
    area = shapely.GeometryCollection(areas).buffer(1.0, join_style="bevel").simplify(0.5)
    near = cv2.dilate(mask.view(np.uint8), np.ones((_TILE + 2,) * 2, np.uint8), anchor=(1, 1))
    y, x = _TILE * np.argwhere(near[::_TILE, ::_TILE]).T
    rows, columns = mask.shape
    tiles = shapely.box(x, y, np.minimum(x + _TILE, columns), np.minimum(y + _TILE, rows))
    shapely.prepare(area)
    partial = ~shapely.contains(area, tiles)
    tiles[partial] = shapely.intersection(area, tiles[partial])
    return shapely.get_coordinates(shapely.constrained_delaunay_triangles(tiles)).reshape(-1, 4, 2)[:, :3]


def _model(popup: Popup, pixels: Array) -> bytes:
    """The photo lies on the sheets unlit, since it holds its own light. Hidden ground gets the ground's colour."""
    camera, grid, model = popup.camera, size_of(popup.classes), trimesh.Scene()
    picture = Image.fromarray(pixels)
    picture.format, picture.info = "JPEG", {"shrunk": True}
    material = painted("photo", picture=picture)
    to_rays = np.linalg.inv(camera.projection(*grid)).T
    extent = []
    for number, (mask, plane) in enumerate(sheets := popup.sheets()):
        if len(corners := _triangles(mask)):
            places, faces = np.unique(corners.reshape(-1, 2) @ (1, 1j), return_inverse=True)
            rays = np.c_[places.real, places.imag, np.ones(len(places))] @ to_rays
            extent.append(vertices := camera.position + rays / (rays @ plane).clip(1 / FARTHEST)[:, None])
            uv = np.c_[places.real / grid[0], 1 - places.imag / grid[1]]
            name = f"plane_{number - 1}" if number else "ground"
            model.add_geometry(*by_material([Part((), vertices, faces.reshape(-1, 3), material, uv=uv)]), name, name)
    low, high = np.percentile(np.concatenate([*extent, [camera.position]])[:, :2], (1, 99), axis=0)
    colour = np.median(cv2.resize(pixels, grid, interpolation=cv2.INTER_AREA)[sheets[0][0]], axis=0) / 255
    base = Part((), np.insert(rectangle(low, high), 2, -0.03, axis=1), QUAD, painted("hidden ground", colour))
    model.add_geometry(*by_material([base]), "hidden_ground", "hidden_ground")
    return with_cameras(model, [camera], _unlit)


def _unlit(tree: dict[str, Any]) -> None:
    tree["extensionsUsed"] = ["KHR_materials_unlit"]
    for material in tree["materials"]:
        material["extensions"] = {"KHR_materials_unlit": {}}
