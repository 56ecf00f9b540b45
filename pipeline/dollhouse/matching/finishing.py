"""From a candidate to the scene that users get."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import Asset
from dollhouse.cues.cues import Cues
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array, vector
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.room import FACES, FLOOR, Room, Viewpoint
from dollhouse.viewpoint.boxes import BEYOND_VIEW, closed

_LEAST_SEEN = 0.005  # share of the picture in which a face must be both drawn and recognised
_FACING = 0.6  # cosine between a face's normal and the predicted one
_LATTICE = np.stack(np.meshgrid(*[np.linspace(-0.45, 0.45, 6)] * 3), axis=-1).reshape(-1, 3)


def scene_of(viewpoint: Viewpoint, pieces: Array, assets: Sequence[Asset]) -> Scene:
    """PIECE records as a scene, with the faces that are out of view drawn in around the furniture."""
    objects, counts = [], dict[str, int]()
    for asset, x, y, z, cos, sin in pieces.tolist():
        category = assets[asset].category
        counts[category] = counts.get(category, -1) + 1
        objects.append(assets[asset].place(f"{category}_{counts[category]}", (x, y, z), float(np.arctan2(sin, cos))))
    eye = viewpoint.camera.position.repeat(2)
    (box,), (in_view,) = closed(viewpoint.camera, (viewpoint.room.bounds - eye)[None])
    for face in np.flatnonzero(~in_view).tolist():
        axis, outward = face // 2, 1 if face % 2 else -1
        reaches = [(_reach(item, axis, outward) - outward * eye[face], item) for item in objects]
        furthest, item = max(reaches, key=lambda pair: pair[0], default=(0.0, None))
        backs_on_it = item is not None and face < FLOOR and turn_about_z(item.yaw)[axis, 1] * outward > 0.9
        box[face] = outward * max(furthest, abs(box[face]) - BEYOND_VIEW * (backs_on_it and furthest > 0))
    box[FLOOR] = -eye[FLOOR]
    low, high = (box + eye).reshape(3, 2).T
    return Scene(viewpoint.camera, Room(vector(low), vector(high)), tuple(objects))


def _reach(item: Placement, axis: int, outward: int) -> float:
    return outward * item.center[axis] + float(np.abs(turn_about_z(item.yaw)[axis]) @ item.size) / 2


def publish(buffers: Buffers, cues: Cues) -> Scene:
    """A drawn scene with its room on the origin, its camera in the whole photo, and what is seen marked."""
    scene, instances = buffers.scene, buffers.instances
    shown = np.bincount(instances.ravel(), minlength=len(FACES) + len(scene.objects))[len(FACES) :]
    corner = np.array(scene.room.min)
    objects = tuple(
        replace(item, center=vector(item.center - corner), visible=_visible(scene, item, count, instances.shape))
        for item, count in zip(scene.objects, shown, strict=True)
    )
    x, y = (scene.camera.principal_point + cues.content_origin).tolist()
    camera = Camera(
        *cues.photo_size, scene.camera.focal_px, (x, y), scene.camera.rotation, scene.camera.position - corner
    )
    return Scene(camera, Room((0.0, 0.0, 0.0), vector(scene.room.max - corner), _seen(buffers, cues)), objects)


def _visible(scene: Scene, item: Placement, shown: int, shape: tuple[int, ...]) -> float:
    if not shown:
        return 0.0
    alone = np.count_nonzero(draw(replace(scene, objects=(item,)), *shape[::-1]).faces >= len(FACES))
    points = (_LATTICE * item.size) @ turn_about_z(item.yaw).T + item.center - scene.camera.position
    u, v, z = scene.camera.projection(1, 1) @ points.T
    in_frame = np.mean((u > 0) & (u < z) & (v > 0) & (v < z))
    return round(max(float(in_frame * shown / max(alone, shown)), 0.01), 3)


def _seen(buffers: Buffers, cues: Cues) -> tuple[str, ...]:
    faces, surfaces = buffers.faces[::2, ::2], buffers.surfaces[::2, ::2]
    recognised = np.take_along_axis(cues.classes, surfaces[None], 0)[0] > 0.5
    facing = np.einsum("ijk,kij->ij", buffers.normals[::2, ::2], cues.normals) > _FACING
    counts = np.bincount(faces[recognised & facing & (surfaces < Surface.CLUTTER)], minlength=len(FACES))
    return tuple(name for name, count in zip(FACES, counts, strict=True) if count >= _LEAST_SEEN * faces.size)
