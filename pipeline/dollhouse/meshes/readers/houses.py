"""3D-FRONT and ProcTHOR houses: rooms, and the places of pieces whose meshes are kept elsewhere."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from dollhouse.errors import UnusableModelError
from dollhouse.meshes.parts import FROM_Y_UP, Contents, Hole, Plan, Spot, outside_rooms
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import OPENING_KINDS, OpeningKind
from dollhouse.scene.polygons import outline_of

COMPANIONS = ("model_info.json", "asset-database.json")
"""Files beside the houses that give their pieces' names and sizes."""

_FRONT_HOLES: dict[str, OpeningKind] = {"Door": "door", "Window": "window", "Hole": "passage"}
_SEAM = 0.005  # metres of gap that are closed between a floor's triangles

_Tree = dict[str, Any]


def read_house(content: bytes, references: References) -> Contents:
    """Either kind. A piece of unknown size has NaN for it."""
    house = json.loads(content)
    if isinstance(house, dict) and {"furniture", "scene", "mesh"} <= house.keys():
        return Contents(plans=list(_front_rooms(house, json.loads(references.find(COMPANIONS[0]) or "{}"))))
    if isinstance(house, dict) and {"rooms", "objects"} <= house.keys():
        return _procthor_rooms(house, json.loads(references.find(COMPANIONS[1]) or "{}"))
    raise UnusableModelError("It is neither a 3D-FRONT nor a ProcTHOR house. Leave it out.")


def _front_rooms(house: _Tree, models: Any) -> Iterator[Plan]:
    """Y up. A piece's position is the middle of its base."""
    models = models if isinstance(models, dict) else {model["model_id"]: model for model in models}
    furniture = {item["uid"]: item for item in house["furniture"]}
    floors = {mesh["uid"]: mesh for mesh in house["mesh"] if mesh["type"] == "Floor"}
    ceilings = {mesh["uid"]: mesh for mesh in house["mesh"] if mesh["type"] == "Ceiling" and mesh["xyz"]}
    holes = [
        Hole(kind, _front_points(it)) for it in house["mesh"] if (kind := _FRONT_HOLES.get(it["type"])) and it["xyz"]
    ]
    for room in house["scene"]["room"]:
        spots, references = [], [child["ref"] for child in room["children"]]
        for child in room["children"]:
            if item := furniture.get(child["ref"]):
                model = models.get(item["jid"], {})
                size = _front_size(item, model) * np.abs(child["scale"])[[0, 2, 1]]
                ahead = FROM_Y_UP @ Rotation.from_quat(child["rot"]).apply((0, 0, np.sign(child["scale"][2])))
                name = item.get("title") or model.get("category") or item.get("category") or ""
                center = FROM_Y_UP @ child["pos"] + np.nan_to_num(size) * (0, 0, 0.5)
                spots.append(Spot(item["jid"], name, center, size, float(np.arctan2(ahead[0], -ahead[1]))))
        if triangles := [_front_floor(floors[name]) for name in references if name in floors]:
            floor = shapely.union_all(shapely.buffer(np.concatenate(triangles), _SEAM, join_style="mitre"))
            if not (floor := floor.buffer(-_SEAM, join_style="mitre")).is_empty:
                heights = [float(_front_points(ceilings[name])[:, 2].max()) for name in references if name in ceilings]
                yield Plan(room["type"], np.array(outline_of(floor)), spots, holes, max(heights, default=None))


def _front_points(mesh: _Tree) -> Array:
    return np.array(mesh["xyz"], float).reshape(-1, 3) @ FROM_Y_UP.T


def _front_floor(mesh: _Tree) -> Array:
    """Its triangles as shapely's polygons or, if it lists none, the hull of its points."""
    points = _front_points(mesh)[:, :2]
    corners = points[np.reshape(mesh["faces"], (-1, 3))] if mesh.get("faces") else points[None]
    return np.asarray(shapely.convex_hull(shapely.multipoints(corners)))


def _front_size(item: _Tree, model: _Tree) -> Array:
    if box := model.get("boundingBox"):
        return np.array([box["xLen"], box["yLen"], box["zLen"]]) / 100
    if item.get("size"):
        return np.array(item["size"], float)
    return np.ravel(item["bbox"]).astype(float)[[0, 2, 1]] if item.get("bbox") else np.full(3, np.nan)


def _procthor_rooms(house: _Tree, database: _Tree) -> Contents:
    """Left-handed and Y up, so that exchanging y and z gives our frame. Fronts face +Z, and turn clockwise."""
    models = {model["assetId"]: model for kind in database.values() for model in kind}

    def ours(point: _Tree) -> Array:
        return np.array([point["x"], point["z"], point["y"]], float)

    def spots(objects: list[_Tree]) -> Iterator[Spot]:
        for item in objects:
            model = models.get(item["assetId"])
            name, size = (model["objectType"], ours(model["boundingBox"])) if model else (item["assetId"], np.nan)
            yaw = np.pi - np.radians(item["rotation"]["y"])
            yield Spot(item["assetId"], name, ours(item["position"]), np.broadcast_to(size, 3), yaw)
            yield from spots(item.get("children") or [])

    walls = {wall["id"]: np.array(list(map(ours, wall["polygon"]))) for wall in house.get("walls", ())}

    def hole(item: _Tree, kind: OpeningKind) -> Hole:
        """Its x runs along its first wall, from that wall's first point."""
        start, end = walls[item["wall0"]][:2]
        along, _, height = np.array(list(map(ours, item["holePolygon"]))).T
        points = start + along[:, None] * (end - start) / np.linalg.norm(end - start) + height[:, None] * (0, 0, 1)
        return Hole("passage" if item["assetId"].startswith("Doorframe") else kind, points)

    holes = [hole(item, kind) for kind in OPENING_KINDS for item in house.get(f"{kind}s", ()) if item["wall0"] in walls]
    every, height = list(spots(house["objects"])), max((float(it[:, 2].max()) for it in walls.values()), default=None)
    plans = []
    for room in house["rooms"]:
        outline = np.array([ours(point)[:2] for point in room["floorPolygon"]])
        inside = [spot for spot in every if shapely.contains_xy(shapely.Polygon(outline), *spot.center[:2])]
        plans.append(Plan(room["roomType"], outline, inside, holes, height))
    return Contents(plans=plans, problems=outside_rooms(every, plans))
