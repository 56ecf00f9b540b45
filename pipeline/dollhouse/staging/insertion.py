"""Rendering a piece into a photo by differential rendering: the room with it, against the room without (S 6.2)."""

from dataclasses import replace

import cv2
import numpy as np

from dollhouse.meshes.detail import detailed
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.staging import path_tracer
from dollhouse.staging.lights import Lighting

_SHADOW_AREA, _SHADOW_SAMPLES = 40_000, 49
_PIECE_AREA, _PIECE_PATHS = 1_000_000, 3_500_000  # the most pixels, and the most paths, spent on the piece itself
_UNNOTICED = 0.04  # a smaller change in light leaves a pixel exactly as it was
_SHADOW_REACH = 1.0  # metres beyond the piece's diagonal, past which a difference is mostly the renderer's noise
_BAND = 512  # rows composed at once

_LINEAR = ((np.arange(256) / 255) ** path_tracer.GAMMA).astype(np.float32)

_Window = tuple[int, int, int, int]


def inserted(pixels: Array, scene: Scene, item: Placement) -> tuple[Array, float]:
    """The photo with the piece and its shadows, and the share of the picture that the piece covers."""
    small = cv2.resize(pixels, _grid(scene.camera, _SHADOW_AREA), interpolation=cv2.INTER_AREA)
    room = Lighting.estimate(scene, _LINEAR[small]).parts()
    furnished = path_tracer.world([*room, *path_tracer.shapes_of(item)])
    full = replace(scene, objects=(*scene.objects, *detailed(replace(scene, objects=(item,))).objects))
    covered = _coverage(full, *size_of(small))
    before, after = (
        path_tracer.trace(world, scene.camera, size_of(small), _SHADOW_SAMPLES)
        for world in (path_tracer.world(room), furnished)
    )
    apart = np.linalg.norm(draw(scene, *size_of(small)).points() - item.center, axis=2)
    reach = (np.linalg.norm(item.size) + _SHADOW_REACH - apart).clip(0, 1).astype(np.float32)
    picture = _shaded(pixels, _light_change(before, after, covered) ** reach)
    if window := _window(covered, pixels):
        left, top, right, bottom = window
        picture[top:bottom, left:right] = _with_piece(picture[top:bottom, left:right], full, furnished, window)
    return picture, float(covered.mean())


def _grid(camera: Camera, area: int) -> tuple[int, int]:
    scale = min(1, np.sqrt(area / (camera.width * camera.height)))
    return max(round(camera.width * scale), 1), max(round(camera.height * scale), 1)


def _coverage(scene: Scene, columns: int, rows: int) -> Array:
    """The share of each cell in which the scene's last piece is seen."""
    fine = draw(scene, 3 * columns, 3 * rows).pieces == len(scene.objects) - 1
    return cv2.resize(fine.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


def _light_change(before: Array, after: Array, covered: Array) -> Array:
    """The factor on each cell's light. Under the piece, it is carried in from around."""
    weights = (covered == 0) * (before.max(axis=2) < 4 * np.percentile(before, 90)).astype(np.float32)

    def ratio(blur: float) -> Array:
        with_it, without = (
            cv2.GaussianBlur(image.mean(axis=2) * weights, (0, 0), blur) + 1e-7 for image in (after, before)
        )
        return with_it / without - 1

    sharp, soft = ratio(0.7), ratio(3.0)
    change = soft + (sharp - soft) * (np.abs(sharp - soft) / 0.12).clip(0, 1) ** 2  # faint shadows are broad, and noisy
    return 1 + np.sign(change) * (np.abs(change) - _UNNOTICED).clip(0, 0.85) * np.where(change > 0, 0.3, 1).astype(
        np.float32
    )


def _shaded(pixels: Array, change: Array) -> Array:
    factor, picture = cv2.resize(change ** (1 / path_tracer.GAMMA), size_of(pixels)), pixels.copy()
    for top in range(0, len(pixels), _BAND):
        picture[top : top + _BAND] = cv2.convertScaleAbs(pixels[top : top + _BAND] * factor[top : top + _BAND, :, None])
    return picture


def _window(covered: Array, pixels: Array) -> _Window | None:
    left, top, wide, high = cv2.boundingRect((covered > 0).view(np.uint8))
    corners = np.array([(left - 2, top - 2), (left + wide + 2, top + high + 2)]) / size_of(covered)
    (left, top), (right, bottom) = (corners.clip(0, 1) * size_of(pixels)).round().astype(int).tolist()
    return (left, top, right, bottom) if wide else None


def _with_piece(backdrop: Array, scene: Scene, world: object, window: _Window) -> Array:
    (left, top, right, bottom), (x, y) = window, scene.camera.principal_point
    camera = replace(scene.camera, width=right - left, height=bottom - top, principal_point=(x - left, y - top))
    size = _grid(camera, _PIECE_AREA)
    alpha = _coverage(scene.from_camera(camera), *size)
    samples = int(np.clip(np.sqrt(_PIECE_PATHS / np.prod(size)), 2, 14)) ** 2
    srgb = (255 * path_tracer.trace(world, camera, size, samples).clip(0, 1) ** (1 / path_tracer.GAMMA)).astype(
        np.uint8
    )
    srgb = cv2.fastNlMeansDenoisingColored(srgb, None, 30 / np.sqrt(samples), 8, 5, 13).astype(np.float32)
    whole = (alpha > 0.99).astype(np.float32)[..., None]  # edge pixels hold some of the rendered room
    nearby = np.atleast_3d(cv2.GaussianBlur(whole, (0, 0), 1))
    srgb = np.where((whole > 0) | (nearby < 0.02), srgb, cv2.GaussianBlur(srgb * whole, (0, 0), 1) / nearby.clip(0.02))
    soft = [cv2.resize(cv2.GaussianBlur(layer, (3, 3), 0.45), size_of(backdrop)) for layer in (srgb, alpha)]
    return cv2.convertScaleAbs(backdrop + (soft[0] - backdrop) * soft[1][..., None])
