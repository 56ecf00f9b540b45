"""Training examples for the cue network, from labelled photos and from rendered rooms, in one form."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.evaluation.truth import UNLABELLED, Truth
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import ROOM_TYPES, Surface
from dollhouse.synthetic.painting import paint
from dollhouse.synthetic.views import random_view

PICTURE, MAPS = (512, 384), (256, 192)

_RENDERED = (640, 480)
_SNAP_DEG = 18  # a sensor's normals scatter by about 9 degrees on a flat wall
_BORDER = 8 / 640  # the share of a photo's width that a sensor's white frame may cover


class Example(NamedTuple):
    """A picture and its truth. Unknown numbers are NaN."""

    picture: Array  # (3, rows, columns) uint8
    geometry: Array  # (4, rows, columns) float16: depth, and the camera-frame normal
    surfaces: Array  # (1, rows, columns) uint8
    intrinsics: Array  # (3, 3): the camera frame to coordinates that run from -1 to 1 across the picture
    up: Array
    camera_height: Array
    room_type: Array
    usable: Array  # how far out, in those coordinates, the picture is free of any frame


def photographed(truth: Truth) -> Example:
    """A labelled photo, its noisy normals snapped to the room's axes where they are close."""
    picture = cv2.imdecode(np.fromfile(truth.photo, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    along = np.nan_to_num(truth.normals) @ truth.rotation
    snapped = np.where(np.abs(along) > np.cos(np.radians(_SNAP_DEG)), np.sign(along), 0)
    normals = np.where(snapped.any(axis=-1, keepdims=True), snapped @ truth.rotation.T, truth.normals)
    # Thin unlabelled strips are the gaps between outlines; wider unlabelled areas are props.
    props = cv2.morphologyEx((truth.surfaces == UNLABELLED).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    surfaces = np.where((props > 0) & np.isfinite(truth.depth), np.uint8(Surface.CLUTTER), truth.surfaces)
    facts = truth.rotation[:, 2], truth.camera_height, truth.room_type, 1 - 2 * _BORDER * 4 / 3
    return _example(picture, np.dstack([truth.depth, normals]), surfaces, truth.intrinsics, *facts)


def rendered(seed: int) -> Example:
    """A built-in room through a random lens; one in eight is unfurnished."""
    rng, catalog = np.random.default_rng(seed), _catalog()
    room = int(rng.integers(len(catalog.rooms)))
    scene, room_type = random_view(catalog, room, rng, _RENDERED, field_deg=(60, 118)), catalog.rooms.types[room]
    if rng.random() < 1 / 8:
        scene, room_type = scene.emptied(), "other"
    camera = scene.camera
    buffers = draw(scene, *_RENDERED)
    intrinsics = camera.projection(*_RENDERED) @ camera.rotation.T
    facts = camera.rotation[:, 2], camera.position[2], room_type, 1.0
    return _example(
        paint(buffers, rng), np.dstack([buffers.depth, buffers.normals]), buffers.surfaces, intrinsics, *facts
    )


@cache
def _catalog() -> Catalog:
    return Catalog.load()


def _example(
    picture: Array,
    geometry: Array,
    surfaces: Array,
    intrinsics: Array,
    up: Array,
    camera_height: float,
    room_type: str,
    usable: float,
) -> Example:
    rows, columns = picture.shape[:2]
    to_unit = np.array([[2 / columns, 0, -1], [0, 2 / rows, -1], [0, 0, 1]])
    geometry = cv2.resize(geometry.astype(np.float32), MAPS, interpolation=cv2.INTER_NEAREST_EXACT)
    return Example(
        cv2.resize(picture, PICTURE, interpolation=cv2.INTER_AREA).transpose(2, 0, 1),
        geometry.transpose(2, 0, 1).astype(np.float16),
        cv2.resize(surfaces, MAPS, interpolation=cv2.INTER_NEAREST_EXACT)[None],
        (to_unit @ intrinsics).astype(np.float32),
        up.astype(np.float32),
        np.array(camera_height, np.float32),
        np.array(ROOM_TYPES.index(room_type)),
        np.array(usable, np.float32),
    )
