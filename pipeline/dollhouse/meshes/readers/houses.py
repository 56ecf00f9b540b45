"""3D-FRONT and ProcTHOR houses: rooms, and the places of pieces whose meshes are kept elsewhere."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from dollhouse.errors import UnusableModelError
from dollhouse.meshes.parts import FROM_Y_UP, Contents, Plan, Spot
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

COMPANIONS = ("model_info.json", "asset-database.json")
"""Files beside the houses that give their pieces' names and sizes."""

_Tree = dict[str, Any]


def read_house(content: bytes, references: References) -> Contents:
    """Either kind. A piece of unknown size has NaN for it."""
    house = json.loads(content)
    if isinstance(house, dict) and {"furniture", "scene", "mesh"} <= house.keys():
        return Contents(plans=list(_front_rooms(house, json.loads(references.find(COMPANIONS[0]) or "{}"))))
    if isinstance(house, dict) and {"rooms", "objects"} <= house.keys():
        return Contents(plans=list(_procthor_rooms(house, json.loads(references.find(COMPANIONS[1]) or "{}"))))
    raise UnusableModelError("It is neither a 3D-FRONT nor a ProcTHOR house. Leave it out.")


def _front_rooms(house: _Tree, models: Any) -> Iterator[Plan]:
    """Y up. A piece's position is the middle of its base."""
    models = models if isinstance(models, dict) else {model["model_id"]: model for model in models}
    furniture = {item["uid"]: item for item in house["furniture"]}
    floors = {mesh["uid"]: mesh["xyz"] for mesh in house["mesh"] if mesh["type"] == "Floor"}
    for room in house["scene"]["room"]:
        spots, corners = [], []
        for child in room["children"]:
            corners += floors.get(child["ref"], [])
            if item := furniture.get(child["ref"]):
                model = models.get(item["jid"], {})
                size = _front_size(item, model) * np.abs(child["scale"])[[0, 2, 1]]
                ahead = FROM_Y_UP @ Rotation.from_quat(child["rot"]).apply((0, 0, np.sign(child["scale"][2])))
                name = item.get("title") or model.get("category") or item.get("category") or ""
                center = FROM_Y_UP @ child["pos"] + np.nan_to_num(size) * (0, 0, 0.5)
                spots.append(Spot(item["jid"], name, center, size, float(np.arctan2(ahead[0], -ahead[1]))))
        if corners:
            hull = shapely.MultiPoint((np.array(corners, float).reshape(-1, 3) @ FROM_Y_UP.T)[:, :2]).convex_hull
            yield Plan(room["type"], shapely.get_coordinates(hull), spots)


def _front_size(item: _Tree, model: _Tree) -> Array:
    if box := model.get("boundingBox"):
        return np.array([box["xLen"], box["yLen"], box["zLen"]]) / 100
    if item.get("size"):
        return np.array(item["size"], float)
    return np.ravel(item["bbox"]).astype(float)[[0, 2, 1]] if item.get("bbox") else np.full(3, np.nan)


def _procthor_rooms(house: _Tree, database: _Tree) -> Iterator[Plan]:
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

    every = list(spots(house["objects"]))
    for room in house["rooms"]:
        outline = np.array([ours(point)[:2] for point in room["floorPolygon"]])
        area = shapely.Polygon(outline)
        yield Plan(room["roomType"], outline, [spot for spot in every if shapely.contains_xy(area, *spot.center[:2])])
