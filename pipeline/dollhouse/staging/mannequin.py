"""A person drawn into a photo, where the room lets one sit, lie or reach."""

import itertools
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from dollhouse.analysis.poses import POSES, Joint
from dollhouse.catalog.shapes.joinery import Joinery
from dollhouse.exporting.overlay import lighting
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array, size_of, vector
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Placement
from dollhouse.scene.mesh import Mesh

_TINT, _SKIN = np.array((0, 140, 255)), np.array((255, 190, 60))
_BALL = np.array(
    [
        (np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), np.sin(b))
        for a in np.arange(10) * 0.628
        for b in np.linspace(-1.4, 1.4, 6)
    ]
)
_SEATS = {"sofa": 3, "armchair": 3, "chair": 3, "bed": 2, "stool": 2.0}
# What makes a stance a good one to draw, on the scale of those worths of seats.
_ANY_TOP, _LYING_IN_BED, _SQUARE_WORTH = 0.5, 2, 0.3
_OFF_CENTRE_COST, _HIDDEN_COST, _TOO_NEAR_COST, _STRETCH_COST = 6, 2, 2, 3
_LEAST_DEPTH, _COMFORTABLE_DEPTH, _EASY_REACH, _OFF_THE_FLOOR = 0.8, 1.8, 1.35, 0.2  # metres
_MOST_WEIGHED = 1500


@cache
def _body(joints: tuple[Joint, ...]) -> tuple[Mesh, Array]:
    """A mannequin, and where its middle is from the pose's origin."""
    head, shoulders, hips, knees, ankles, elbows, hands = (np.array([0, -ahead, up]) for ahead, up in joints)
    parts: list[list[tuple[Array, float]]] = [[(head, 0.1)], [(head, 0.04), (shoulders, 0.05)]]
    sides = np.array([(-1, 0, 0), (1, 0, 0)])
    parts.append([(joint + side * half, 0.09) for side in sides for joint, half in ((shoulders, 0.1), (hips, 0.07))])
    for side in sides:
        arm = (shoulders + 0.19 * side, 0.05), (elbows + 0.21 * side, 0.04), (hands + 0.15 * side, 0.035)
        leg = (hips + 0.09 * side, 0.08), (knees + 0.1 * side, 0.06), (ankles + 0.09 * side, 0.045)
        parts += [list(bone) for limb in (arm, leg) for bone in itertools.pairwise(limb)]
    clouds = [np.concatenate([middle + radius * _BALL for middle, radius in part]) for part in parts]
    piece = Joinery({"skin": tuple(_SKIN)}, Surface.CLUTTER, np.random.default_rng(0))
    every = np.concatenate(clouds)
    for cloud in clouds:
        piece.solid(cloud, "skin")
    return piece.finish()[0], (every.min(axis=0) + every.max(axis=0)) / 2


def _likeliest(buffers: Buffers, activity: str, stances: Array) -> Array | None:
    """In view, amid other valid places, and on a seat or a bed in the way that it is meant to be used."""
    stances, scene = stances[:: len(stances) // (8 * _MOST_WEIGHED) + 1], buffers.scene
    contact = stances["contact"]
    u, v, depth, hidden = buffers.sight(contact)
    origin_hidden = buffers.sight(stances["origin"])[3]
    worth = _SQUARE_WORTH * np.cos(4 * stances["yaw"]) - _OFF_CENTRE_COST * ((u - 0.5) ** 2 + (v - 0.55) ** 2)
    worth -= _HIDDEN_COST * (hidden + origin_hidden / 2) + _TOO_NEAR_COST * (depth < _COMFORTABLE_DEPTH)
    if activity == "reach":
        worth -= _STRETCH_COST * np.abs(contact[:, 2] - _EASY_REACH)
    else:
        worth += sum(_seat_worth(item, activity, stances) for item in scene.objects)
    worth[(depth < _LEAST_DEPTH) | (np.abs(u - 0.5) > 0.5) | (np.abs(v - 0.5) > 0.5)] = -np.inf
    return stances[worth.argmax()] if np.isfinite(worth).any() else None


def _seat_worth(item: Placement, activity: str, stances: Array) -> Array:
    """For the stances on a piece: more on a proper seat, near its middle, and facing the way that it is used."""
    local = np.abs(item.to_local(stances["contact"])) / item.size
    on_it = (local[:, :2] < 0.5).all(axis=1) & (stances["contact"][:, 2] > _OFF_THE_FLOOR)
    turn, worth = stances["yaw"] - item.yaw, _SEATS.get(item.category, _ANY_TOP)
    if activity == "lie" and item.category == "bed":
        worth += _LYING_IN_BED
    aligned = np.abs(np.sin(turn)) if activity == "lie" and item.category == "sofa" else np.cos(turn)
    return on_it * (worth + aligned - local[:, 0])


def with_figure(pixels: Array, buffers: Buffers, mask: Array, activity: str, stances: Array) -> Array:
    """The photo with the mask tinted, and one figure. All are on the grid of `buffers`."""
    picture = cv2.copyTo(
        cv2.addWeighted(pixels, 0.45, np.full_like(pixels, _TINT), 0.55, 0), mask.view(np.uint8), pixels.copy()
    )
    if (stance := _likeliest(buffers, activity, stances)) is not None:
        (mesh, middle), yaw = _body(POSES[activity][stance["pose"]].joints), float(stance["yaw"])
        person = Placement("", "other", "", "", mesh, vector(stance["origin"] + turn_about_z(yaw) @ middle), yaw)
        alone = draw(replace(buffers.scene, objects=(person,)), *size_of(pixels))
        shown = alone.furnished & (alone.depth < buffers.depth + 0.12)
        picture[shown] = (_SKIN * (0.72 + 0.3 * lighting(alone.face_normals()))).clip(0, 255)[alone.faces[shown]]
    return picture
