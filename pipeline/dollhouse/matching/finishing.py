"""From a candidate to the scene that users get."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import Asset, Mount
from dollhouse.cues.cues import Cues
from dollhouse.render.cpu import cells_alone, draw
from dollhouse.render.interface import Buffers
from dollhouse.render.planes import FINE_GRID
from dollhouse.scene.arrays import Array, point, vector
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout, Opening
from dollhouse.scene.observation import Observation
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.closing import closed_layout

_LEAST_SEEN = 0.005  # share of the picture in which a face must be both drawn and recognised
_RECOGNISED = 0.5  # probability of the class that is drawn
_FACING = 0.6  # cosine between a face's normal and the predicted one
_LEAST_VISIBLE = 0.01  # of a piece that shows at all, since 0 means that it is inferred
_HANGS_WITHIN = 0.02  # metres from one of the box's faces; further off, a piece hangs on a block
_LATTICE = np.stack(np.meshgrid(*[np.linspace(-0.45, 0.45, 6)] * 3), axis=-1).reshape(-1, 3)


def scene_of(viewpoint: Viewpoint, pieces: Array, assets: Sequence[Asset]) -> Scene:
    """PIECE records as a scene."""
    objects, counts = [], Counter[str]()
    for index, x, y, z, cos, sin, stretch in pieces.tolist():
        asset = assets[index]
        item = asset.place(f"{asset.category}_{counts[asset.category]}", (x, y, z), float(np.arctan2(sin, cos)))
        objects.append(item.stretched((item.size * (1 + stretch.astype(float))).tolist()))
        counts[asset.category] += 1
    layout = closed_layout(viewpoint, objects)
    hung = (_hung(item, assets[i].mount, viewpoint, layout) for item, i in zip(objects, pieces["asset"], strict=True))
    return Scene.seen_by(viewpoint.camera, layout, tuple(hung))


def _hung(item: Placement, mount: Mount, viewpoint: Viewpoint, layout: Layout) -> Placement:
    """A piece follows its wall or ceiling, which has been moved since if it is out of view."""
    if mount not in ("wall", "ceiling"):
        return item
    towards = turn_about_z(item.yaw)[:, 1] if mount == "wall" else np.array((0, 0, 1))
    axis, center = int(np.abs(towards).argmax()), np.array(item.center)
    was, now = (room.max[axis] if towards[axis] > 0 else room.min[axis] for room in (viewpoint.room, layout))
    if abs(was - center[axis]) < item.reach[axis] + _HANGS_WITHIN:
        center[axis] = now - np.sign(towards[axis]) * item.reach[axis]
    return replace(item, center=vector(center))


def publish(buffers: Buffers, cues: Cues, scores: Sequence[float | None], openings: tuple[Opening, ...] = ()) -> Scene:
    """A drawn scene with its room on the origin, its camera in the whole photo, and what is seen marked."""
    scene, corner = buffers.scene, np.array(buffers.scene.layout.min)
    objects = tuple(
        replace(item, center=vector(item.center - corner), visible=visible, score=score)
        for item, visible, score in zip(scene.objects, _visible(buffers), scores, strict=True)
    )
    principal_point = point(scene.camera.principal_point + cues.content_origin)
    pose = scene.camera.rotation, scene.camera.position - corner
    camera = Camera(*cues.photo_size, scene.camera.focal_px, principal_point, *pose)
    layout = replace(scene.layout, openings=openings).moved(-corner)
    return Scene(layout, objects, (Observation(camera, seen_faces(buffers, cues), cues.packed()),))


def as_seen(scene: Scene) -> Scene:
    """With each piece's `visible` for the first camera alone."""
    shares = zip(scene.objects, _visible(draw(scene, *FINE_GRID)), strict=True)
    return replace(scene, objects=tuple(replace(item, visible=share) for item, share in shares))


def _visible(buffers: Buffers) -> list[float]:
    """The share of each piece that is in the frame, times the share of that which other pieces leave to be seen."""
    scene, projection = buffers.scene, buffers.scene.camera.projection(1, 1)
    counts = np.bincount(buffers.pieces[buffers.furnished], minlength=len(scene.objects)).tolist()
    shares, numbers = [0.0] * len(counts), np.flatnonzero(counts).tolist()
    for number, alone in zip(numbers, cells_alone(scene, numbers, *buffers.size), strict=True):
        item, shown = scene.objects[number], counts[number]
        u, v, z = projection @ (item.to_world(_LATTICE * item.size) - scene.camera.position).T
        in_frame = np.mean((u > 0) & (u < z) & (v > 0) & (v < z))
        shares[number] = round(max(float(in_frame * shown / max(alone, shown)), _LEAST_VISIBLE), 3)
    return shares


def seen_faces(buffers: Buffers, cues: Cues) -> tuple[str, ...]:
    """The names of those that the cues bear out, for a drawing on a grid twice as fine as theirs."""
    faces, surfaces, names = buffers.faces[::2, ::2], buffers.surfaces[::2, ::2], buffers.scene.layout.face_names
    recognised = np.take_along_axis(cues.classes, surfaces[None], 0)[0] > _RECOGNISED
    facing = np.einsum("ijk,kij->ij", buffers.normals[::2, ::2], cues.normals) > _FACING
    counts = np.bincount(buffers.instances[::2, ::2][recognised & facing & (surfaces < Surface.CLUTTER)])
    return tuple(name for name, count in zip(names, counts, strict=False) if count >= _LEAST_SEEN * faces.size)
