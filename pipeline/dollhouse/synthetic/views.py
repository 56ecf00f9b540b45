"""Standing a random camera in a catalog room, for pictures whose truth is known."""

from dataclasses import replace

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout

_CLEARANCE = 0.3  # metres between the camera and any piece
_CEILING_HEIGHTS = (2.3, 2.45, 3.1)  # the lowest, the likeliest and the highest
_STRAIGHTENED = 0.35  # share of views with upright verticals and a shifted horizon, as estate agents edit them


def random_view(
    catalog: Catalog,
    room: int,
    rng: np.random.Generator,
    size: tuple[int, int] = (640, 480),
    field_deg: tuple[float, float] = (40, 110),
) -> Scene:
    """A view across a catalog room from a free spot far from its first piece, with a horizontal field in that range."""
    objects = catalog.rooms.placements(room, catalog.assets)
    standing = [item for item in objects if item.category not in FLAT] or objects
    sides = catalog.rooms.sizes[room].astype(float)
    spots = rng.uniform(0.15, sides - 0.15, (60, 2))
    spots = spots[np.argsort([-min(_distance(spot, item) for item in standing).clip(max=_CLEARANCE) for spot in spots])]
    target = (np.array(objects[0].center[:2]) + sides / 2) / 2
    spot = max(spots[:6], key=lambda spot: float(np.linalg.norm(spot - target)))
    heading = np.arctan2(*(target - spot)) + rng.normal(0, 0.22)
    if rng.random() < 0.15:
        heading = np.round(heading / (np.pi / 2)) * np.pi / 2 + rng.normal(0, 0.02)
    field = np.radians(rng.uniform(*field_deg))
    pitch = rng.normal(-0.34 + 0.15 * field, 0.08)  # narrow lenses are pointed down at the furniture
    focal_px = size[0] / 2 / np.tan(field / 2)
    position = np.r_[spot, rng.uniform(0.95, 1.75)]
    camera = Camera.centred(*size, focal_px, rotation_from_angles(heading, pitch, rng.normal(0, 0.02)), position)
    if rng.random() < _STRAIGHTENED:
        horizon = size[1] / 2 + np.clip(focal_px * np.tan(pitch), -0.2 * size[1], 0.2 * size[1])
        camera = replace(camera, rotation=rotation_from_angles(heading, 0), principal_point=(size[0] / 2, horizon))
    tallest = max(item.center[2] + item.size[2] / 2 for item in objects)
    height = max(rng.triangular(*_CEILING_HEIGHTS), tallest + 0.02)
    return Scene.seen_by(camera, Layout.of_size(sides[0], sides[1], height), objects)


def _distance(spot: np.ndarray, item: Placement) -> np.floating:
    local = item.to_local(np.r_[spot, 0])[:2]
    return np.max(np.abs(local) - np.array(item.size[:2]) / 2)
