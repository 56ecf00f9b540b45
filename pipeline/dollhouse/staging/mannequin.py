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
_SEATS = {"sofa": 3, "armchair": 3, "chair": 3, "bed": 2, "stool": 2}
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
    worth = (
        -6 * ((u - 0.5) ** 2 + (v - 0.55) ** 2) - 2 * (depth < 1.8) - 2 * hidden - buffers.sight(stances["origin"])[3]
    )
    worth -= (activity == "reach") * 3 * np.abs(contact[:, 2] - 1.35)
    for item in scene.objects if activity != "reach" else ():
        local = np.abs(item.to_local(contact)) / item.size
        on_it = (local[:, :2] < 0.5).all(axis=1) & (contact[:, 2] > 0.2)
        across = activity == "lie" and item.category == "sofa"
        aligned = np.abs(np.sin(stances["yaw"] - item.yaw)) if across else np.cos(stances["yaw"] - item.yaw)
        worth += on_it * (
            _SEATS.get(item.category, 0.5) + 2 * (activity == "lie" and item.category == "bed") + aligned - local[:, 0]
        )
    worth += 0.3 * np.cos(4 * stances["yaw"])
    worth[(depth < 0.8) | (np.abs(u - 0.5) > 0.5) | (np.abs(v - 0.5) > 0.5)] = -np.inf
    return stances[worth.argmax()] if np.isfinite(worth).any() else None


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
