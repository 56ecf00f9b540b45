"""A photo's surface colours and lights, estimated so that the matched room renders like it (S 6.2)."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from scipy.optimize import nnls

from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.furnished import Scene
from dollhouse.scene.shell import face_patches
from dollhouse.staging import path_tracer

_COLUMNS, _FIT_COLUMNS, _FIT_SAMPLES = 192, 48, 16
_WHITE = 0.8  # the reflectance of the brightest broad surface, which is mostly white paint or linen
_GLARE, _LEAST_WINDOW, _MOST_WINDOWS = 0.85, 0.003, 3
_FROM_ABOVE = 2.5  # the usual share of light from the ceiling, against that of one window
_CEILING_PANEL = np.array([[0.4, 0.4, 1], [0.6, 0.6, 1]])  # an assumed lamp's corners, as shares of the room's size
_WINDOW_SPAN, _WINDOW_HEIGHTS = np.array([0.3, 0.7]), np.array([0.45, 0.85])  # an assumed window's, of its wall's
_HABIT = 0.25  # pull towards the usual shares, since pictures on walls and rugs mislead the fit


class Lamp(NamedTuple):
    """A glowing rectangle just inside one of the room's faces."""

    normal: Array
    """That face's."""
    low: Array
    high: Array

    @property
    def is_overhead(self) -> bool:
        return bool(self.normal[2] < 0)

    def emitter(self, radiance: Any) -> dict[str, Any]:
        normal = self.normal
        axes = np.roll(np.eye(3), -1 - int(np.abs(normal).argmax()), axis=0)[:2]  # the next two, in turn
        u, v = axes * np.maximum(self.high - self.low, 0.2) / 2
        matrix = np.r_[np.c_[u * normal.sum(), v, normal, (self.low + self.high) / 2 + 0.01 * normal], [[0, 0, 0, 1]]]
        glow = {"type": "area", "radiance": path_tracer.rgb(radiance)}
        white = {"type": "diffuse", "reflectance": path_tracer.rgb(0.7)}
        return {
            "type": "rectangle",
            "to_world": path_tracer.mitsuba().ScalarTransform4f(matrix.tolist()),
            "glow": glow,
            "skin": white,
        }


@dataclass(frozen=True, eq=False)
class Lighting:
    """One reflectance for each of the room's faces and pieces, and lamps with their radiance."""

    scene: Scene
    reflectances: Array
    lamps: list[tuple[Lamp, Any]]

    @classmethod
    def estimate(cls, scene: Scene, linear: Array) -> Self:
        """Windows are found by their glare, lamps out of view are assumed, and all are fitted to the shading."""
        photo, buffers = _reduced(scene, linear, _COLUMNS)
        reflectances = _reflectances(photo, buffers)
        lamps = [*_windows(photo, buffers), *_assumed_lamps(scene)]
        photo, buffers = _reduced(scene, linear, _FIT_COLUMNS)
        shapes, size = cls(scene, reflectances, []).parts(), size_of(photo)
        renders = np.array(
            [
                path_tracer.trace(path_tracer.world([*shapes, lamp.emitter(1)]), scene.camera, size, _FIT_SAMPLES)
                for lamp in lamps
            ]
        )
        plain = (photo.min(axis=2) < _GLARE) & (renders.max(axis=(0, 3)) < 0.99)
        plain |= plain.sum() < 20
        wanted, shading = photo[plain].mean(axis=1) + 0.02, renders[:, plain].mean(axis=2).T
        shares = np.array([_FROM_ABOVE if lamp.is_overhead else 1 for lamp in lamps])
        even = wanted.mean() * shares / shares.sum() / shading.mean(axis=0).clip(1e-6)
        system = np.r_[shading * even / wanted[:, None] / np.sqrt(len(wanted)), _HABIT * np.eye(len(lamps))]
        strengths = (
            even * nnls(system, np.r_[np.full(len(wanted), len(wanted) ** -0.5), np.full(len(lamps), _HABIT)])[0]
        )
        tint = photo[plain].mean(axis=0) / np.tensordot(strengths, renders[:, plain], 1).mean(axis=0).clip(1e-6)
        return cls(
            scene,
            reflectances,
            [(lamp, power * tint) for lamp, power in zip(lamps, strengths, strict=True) if power > 0],
        )

    def parts(self, without: Collection[int] = ()) -> list[Any]:
        """The room and its lamps, less the pieces of those numbers, for `path_tracer.world`."""
        meshes = [(patch.vertices, patch.triangles) for patch in face_patches(self.scene.layout)]
        meshes += [(item.world_vertices(), item.mesh.faces) for item in self.scene.objects]
        shapes = [
            path_tracer.shape(*mesh, path_tracer.rgb(color))
            for number, (mesh, color) in enumerate(zip(meshes, self.reflectances, strict=True))
            if number - self.scene.layout.face_count not in without
        ]
        return shapes + [lamp.emitter(radiance) for lamp, radiance in self.lamps]


def _reduced(scene: Scene, linear: Array, columns: int) -> tuple[Array, Buffers]:
    size = columns, max(round(columns * linear.shape[0] / linear.shape[1]), 1)
    return cv2.resize(linear, size, interpolation=cv2.INTER_AREA), draw(scene, *size)


def _reflectances(photo: Array, buffers: Buffers) -> Array:
    """Each surface's median colour, with the light's own colour taken from the brightest part of the photo."""
    instances, pixels = buffers.instances.ravel(), photo.reshape(-1, 3)
    white = np.percentile(pixels, 85, axis=0).clip(0.05) / _WHITE
    colors = np.tile(np.median(pixels, axis=0), (buffers.scene.layout.face_count + len(buffers.scene.objects), 1))
    for instance in np.unique(instances):
        colors[instance] = np.median(pixels[instances == instance], axis=0)
    return (colors / white).clip(0.04, _WHITE)


def _windows(photo: Array, buffers: Buffers) -> Iterator[Lamp]:
    glare, points = photo.min(axis=2) > max(_GLARE, 1.25 * np.median(photo)), buffers.points()
    layout, found = buffers.scene.layout, []
    for face in (face for face in range(layout.face_count) if face != layout.floor_face):
        mask = cv2.morphologyEx(
            (glare & (buffers.faces == face)).view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)
        )
        count, labels = cv2.connectedComponents(mask & (buffers.faces == face))
        found += [(face, points[labels == label]) for label in range(1, count)]
    for face, spots in sorted(found, key=lambda pair: -len(pair[1]))[:_MOST_WINDOWS]:
        if len(spots) > _LEAST_WINDOW * glare.size:
            yield Lamp(layout.face_normals[face], *np.percentile(spots, (3, 97), axis=0))


def _assumed_lamps(scene: Scene) -> Iterator[Lamp]:
    """One under the ceiling, and a window in each wall that is out of view."""
    layout = scene.layout
    low, size = np.array(layout.min), np.subtract(layout.max, layout.min)
    panel = low + size * _CEILING_PANEL
    if not layout.contains(panel).all():
        panel[:, :2] += scene.camera.position[:2] - panel[:, :2].mean(axis=0)
    yield Lamp(layout.face_normals[layout.ceiling_face], *panel)
    for wall in (wall for wall in layout.walls if wall.name not in scene.seen):
        ends = wall.point_at(wall.length * _WINDOW_SPAN, layout.height * _WINDOW_HEIGHTS)
        yield Lamp(wall.normal, ends.min(axis=0), ends.max(axis=0))
