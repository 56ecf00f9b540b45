"""Standing a random camera in a catalog room, for pictures whose truth is known."""

from dataclasses import replace

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout
from dollhouse.synthetic.building import reshaped, with_openings

_CLEARANCE = 0.3  # metres between the camera and any piece
_OFF_WALLS = 0.15  # and any wall
_UNDER_THE_CAMERA = 0.8  # metres up to which a piece does not block a view
_RESHAPED = 0.5
_CEILING_HEIGHTS = (2.3, 2.45, 3.1)  # the lowest, the likeliest and the highest
_STRAIGHTENED = 0.35  # share of views with upright verticals and a shifted horizon, as estate agents edit them


def random_view(
    catalog: Catalog,
    room: int,
    rng: np.random.Generator,
    size: tuple[int, int] = (640, 480),
    field_deg: tuple[float, float] = (40, 110),
    as_built: bool = False,
) -> Scene:
    """A view across a catalog room from a free spot far from its first piece, with a horizontal field in that range.

    `as_built` gives a plain rectangle openings and, in some views, further corners.
    """
    objects = list(catalog.rooms.placements(room, catalog.assets))
    tallest = max(item.center[2] + item.size[2] / 2 for item in objects)
    sides = catalog.rooms.sizes[room].astype(float)
    layout = Layout.of_size(sides[0], sides[1], max(rng.triangular(*_CEILING_HEIGHTS), tallest + 0.02))
    target = (np.array(objects[0].center[:2]) + sides / 2) / 2
    if own := catalog.rooms.layouts[room]:
        layout = replace(own, height=max(own.height, tallest + 0.02))
    if as_built and len(layout.walls) == 4 and not layout.openings:
        if rng.random() < _RESHAPED:
            layout, objects = reshaped(layout, objects, rng)
        layout = with_openings(layout, objects, rng)
    standing = [item for item in objects if item.category not in FLAT]
    spots = rng.uniform(_OFF_WALLS, sides - _OFF_WALLS, (60, 2))
    spots = spots[layout.contains(spots) & (layout.wall_distances(spots).min(axis=0) >= _OFF_WALLS)]
    if not len(spots):
        spots = np.array([objects[0].center[:2]])
    if len(layout.walls) > 4:
        spots = spots[np.argsort(~_see(layout, spots, target), kind="stable")[: len(spots) // 2 + 1]]
    spots = spots[np.argsort([-min([_CLEARANCE, *(_distance(spot, item) for item in standing)]) for spot in spots])]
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
    return Scene.seen_by(camera, layout, tuple(objects)).moved(-np.array(layout.min))


def from_opposite_corners(scene: Scene, rng: np.random.Generator, field_deg: tuple[float, float]) -> list[Scene]:
    """Two views of a scene, from free spots near the ends of one of its diagonals."""
    layout, (width, height) = scene.layout, (scene.camera.width, scene.camera.height)
    spots = rng.uniform(0, layout.max[:2], (600, 2))
    spots = spots[layout.contains(spots) & (layout.wall_distances(spots).min(axis=0) >= _OFF_WALLS)]
    tall = [item for item in scene.obstacles if item.center[2] + item.reach[2] > _UNDER_THE_CAMERA]
    crowded = np.array([any(_distance(spot, item) < _CLEARANCE for item in tall) for spot in spots])
    middle = np.divide(layout.max[:2], 2)
    along = (spots / middle - 1) @ np.array([1, rng.choice((-1, 1))])
    views = []
    for end in (-1, 1):
        spot, field = spots[(end * along - crowded).argmax()], np.radians(rng.uniform(*field_deg))
        angles = np.arctan2(*(middle - spot)) + rng.normal(0, 0.08), rng.normal(-0.15, 0.06), rng.normal(0, 0.015)
        pose = rotation_from_angles(*angles), np.r_[spot, rng.uniform(1.15, 1.65)]
        camera = Camera.centred(int(width), int(height), width / 2 / np.tan(field / 2), *pose)
        views.append(Scene.seen_by(camera, layout, scene.objects))
    return views


def _see(layout: Layout, spots: Array, target: Array) -> Array:
    """Whether no wall comes near the way from each of (N, 2) spots to a target, as a photographer would have it."""
    way = spots + np.linspace(0.1, 0.8, 30)[:, None, None] * (target - spots)
    return np.asarray((layout.contains(way) & (layout.wall_distances(way).min(axis=0) > _CLEARANCE)).all(axis=0))


def _distance(spot: Array, item: Placement) -> float:
    local = item.to_local(np.r_[spot, 0])[:2]
    return float(np.max(np.abs(local) - np.array(item.size[:2]) / 2))
