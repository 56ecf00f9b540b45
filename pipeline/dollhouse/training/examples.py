"""Training examples for the cue network, from measured photos, taught photos and rendered rooms, in one form."""

from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.evaluation.truth import UNLABELLED, Truth
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import ROOM_TYPES, Surface
from dollhouse.scene.detection import CLASSES, areas
from dollhouse.synthetic.photographing import Shot
from dollhouse.synthetic.true_detections import true_detections
from dollhouse.training.boxes import Label, label_table
from dollhouse.training.instances import inside

PICTURE, MAPS = (512, 384), (192, 144)

_SNAP_DEG = 18  # a sensor's normals scatter by about 9 degrees on a flat wall
_BORDER = 8 / 640  # the share of a photo's width that a sensor's white frame may cover
_LEAST_SURE = 0.5  # probability from which a teacher's class is taught
_IN_BOX, _OUT_OF_BOX = 3.0, 0.15  # factors on a teacher's probability of a class whose boxes are known
_LEAST_SHOWN = 0.0015  # share of the picture that the box of a rendered piece must cover to be taught

_BOXED_SURFACES = {
    "bed": (Surface.BED,),
    "sofa": (Surface.SOFA,),
    "chair": (Surface.CHAIR,),
    "table": (Surface.TABLE, Surface.DESK, Surface.NIGHTSTAND),
    "lamp": (Surface.LAMP,),
    "tv": (Surface.TV,),
}


class View(NamedTuple):
    """A picture's camera."""

    intrinsics: Array  # (3, 3), in its pixels
    up: Array
    height: float  # metres above the floor
    usable: float = 1.0  # how far out, as a share of the way from its middle, the picture is free of any frame

    @classmethod
    def of(cls, camera: Camera, columns: int, rows: int) -> View:
        return cls(camera.projection(columns, rows) @ camera.rotation.T, camera.rotation[:, 2], camera.position[2])


class Example(NamedTuple):
    """A picture and its truth. Unknown numbers are NaN."""

    picture: Array  # (3, rows, columns) uint8
    geometry: Array  # (4, rows, columns) float16: depth, and the camera-frame normal
    surfaces: Array  # (1, rows, columns) uint8
    intrinsics: Array  # (3, 3): the camera frame to coordinates that run from -1 to 1 across the picture
    up: Array
    camera_height: Array
    room_type: Array
    usable: Array
    labels: Array  # see `boxes.label_table`
    judged: Array  # (classes,) whether a detection of that class is wrong where no label is


def measured(truth: Truth, labels: list[Label] | None) -> Example:
    """A photo with depth and class labels, its noisy normals snapped to the room's axes where they are close."""
    picture = cv2.imdecode(np.fromfile(truth.photo, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    along = np.nan_to_num(truth.normals) @ truth.rotation
    snapped = np.where(np.abs(along) > np.cos(np.radians(_SNAP_DEG)), np.sign(along), 0)
    normals = np.where(snapped.any(axis=-1, keepdims=True), snapped @ truth.rotation.T, truth.normals)
    # Thin unlabelled strips are the gaps between outlines; wider unlabelled areas are props.
    props = cv2.morphologyEx((truth.surfaces == UNLABELLED).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    surfaces = np.where((props > 0) & np.isfinite(truth.depth), np.uint8(Surface.CLUTTER), truth.surfaces)
    view = View(truth.intrinsics, truth.rotation[:, 2], truth.camera_height, 1 - 2 * _BORDER * 4 / 3)
    return _example(picture, np.dstack([truth.depth, normals]), surfaces, view, truth.room_type, labels)


def taught(
    picture: Array, cues: Cues, camera: Camera, room_type: str, labels: list[Label], known: tuple[str, ...]
) -> Example:
    """A photo with a teacher's cues for its truth, their classes corrected by the boxes of the `known` classes."""
    classes = cv2.resize(cues.classes.transpose(1, 2, 0), MAPS)
    for kind in set(known) & set(_BOXED_SURFACES):
        names = {surface.name.lower() for surface in _BOXED_SURFACES[kind]}
        boxed = np.zeros(classes.shape[:2], bool)
        for label in labels:
            boxed |= inside(label.box, boxed.shape, margin=0.005) & (label.kind in names)
        classes[..., _BOXED_SURFACES[kind]] *= np.where(boxed, _IN_BOX, _OUT_OF_BOX)[..., None]
    sure = classes.max(axis=2) > _LEAST_SURE * classes.sum(axis=2)
    surfaces = np.where(sure, classes.argmax(axis=2), UNLABELLED).astype(np.uint8)

    depth = cues.depth * camera.focal_px / cues.span
    height = np.median(cues.elevation - camera.rays(*depth.shape[::-1])[2] * depth)
    geometry = cv2.resize(np.dstack([depth, *cues.normals]).astype(np.float32), MAPS)
    view = View.of(camera, *picture.shape[1::-1])._replace(height=float(height))
    return _example(picture, geometry, surfaces, view, room_type, labels)


def rendered(shot: Shot, buffers: Buffers, room_type: str, unlabelled: tuple[str, ...]) -> Example:
    """A drawn scene. The picture may show things of the `unlabelled` classes that are not among its pieces."""
    scene, labels = buffers.scene, []
    for kind, _, _, box, facing in true_detections(buffers).tolist():
        labels.append(Label(CLASSES[kind], box, bool(areas(box) > _LEAST_SHOWN), tuple(facing)))
    geometry, view = np.dstack([shot.depth, shot.normals]), View.of(scene.camera, *buffers.size)
    example = _example(shot.picture, geometry, shot.surfaces, view, room_type, labels)
    return example._replace(judged=~np.isin(CLASSES, unlabelled))


def _example(
    picture: Array, geometry: Array, surfaces: Array, view: View, room_type: str, labels: list[Label] | None
) -> Example:
    rows, columns = picture.shape[:2]
    to_unit = np.array([[2 / columns, 0, -1], [0, 2 / rows, -1], [0, 0, 1]])
    geometry = cv2.resize(geometry.astype(np.float32), MAPS, interpolation=cv2.INTER_NEAREST_EXACT)
    return Example(
        cv2.resize(picture, PICTURE, interpolation=cv2.INTER_AREA).transpose(2, 0, 1),
        geometry.transpose(2, 0, 1).astype(np.float16),
        cv2.resize(surfaces, MAPS, interpolation=cv2.INTER_NEAREST_EXACT)[None],
        (to_unit @ view.intrinsics).astype(np.float32),
        view.up.astype(np.float32),
        np.array(view.height, np.float32),
        np.array(ROOM_TYPES.index(room_type)),
        np.array(view.usable, np.float32),
        label_table(labels or ()),
        np.full(len(CLASSES), labels is not None),
    )
