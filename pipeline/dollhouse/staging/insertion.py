"""Rendering a piece into a photo by differential rendering: the room with it, against the room without (S 6.2)."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from dollhouse.appearance.masks import Masks
from dollhouse.meshes.detail import detailed
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.staging import path_tracer
from dollhouse.staging.contact import contact_light
from dollhouse.staging.lights import Lighting

_SHADOW_AREA, _SHADOW_SAMPLES = 16_000, 25
_PIECE_AREA, _PIECE_PATHS = 1_000_000, 700_000  # the most pixels, and the most paths, spent on the piece itself
_UNNOTICED = 0.04  # a smaller change in light leaves a pixel exactly as it was
_SHADOW_REACH = 1.0  # metres beyond the piece's diagonal, past which a difference is mostly the renderer's noise
_THIN_PARTS = np.ones((7, 7), np.uint8)  # a leg may pass between the masks' pixels
_BAND = 512  # rows composed at once

_LINEAR = ((np.arange(256) / 255) ** path_tracer.GAMMA).astype(np.float32)

_Window = tuple[int, int, int, int]


def inserted(masks: Masks, items: Sequence[Placement]) -> tuple[Array, float]:
    """The photo with the pieces and their shadows, and the share of the picture that they cover."""
    scene, pixels = masks.scene, masks.photo
    small = cv2.resize(pixels, _grid(scene.camera, _SHADOW_AREA), interpolation=cv2.INTER_AREA)
    lighting, added = Lighting.estimate(scene, _LINEAR[small]), detailed(replace(scene, objects=tuple(items)))
    shapes = [shape for item in items for shape in path_tracer.shapes_of(item)]
    before, after = (
        path_tracer.trace(path_tracer.world([*lighting.parts(), *own]), scene.camera, size_of(small), _SHADOW_SAMPLES)
        for own in ([], shapes)
    )
    clear, hiding = _in_front(masks, added)
    covered = _coverage(added, *size_of(small)) * cv2.resize(clear, size_of(small), interpolation=cv2.INTER_AREA)
    change = _light_change(before, after, covered) ** _shadow_reach(draw(scene, *size_of(small)).points(), items)
    points = draw(scene, *size_of(clear)).points()[::2, ::2]
    seams = np.min([contact_light(points, item) for item in items], axis=0)
    picture = _shaded(pixels, cv2.resize(change, size_of(seams)) * seams)
    if window := _window(covered, pixels):
        left, top, right, bottom = window
        world = path_tracer.world([*lighting.parts(without=hiding), *shapes])
        clear = cv2.resize(clear, size_of(pixels))[top:bottom, left:right]
        picture[top:bottom, left:right] = _with_pieces(picture[top:bottom, left:right], added, world, window, clear)
    return picture, float(covered.mean())


def _in_front(masks: Masks, added: Scene) -> tuple[Array, list[int]]:
    """The share of each pixel in which the room's own pieces, by their outlines in the photo, do not hide the new ones.

    And the numbers of those that would hide any in a rendering.
    """
    size, hidden, hiding = masks.bare.size, np.zeros(masks.pieces.shape, bool), []
    new, old = draw(added, *size), draw(masks.scene, *size)
    depth = cv2.erode(np.where(new.furnished, new.depth, np.inf).astype(np.float32), _THIN_PARTS)
    drawn, shown = old.pieces, np.isfinite(depth)
    for number in np.unique(np.r_[masks.pieces[shown], drawn[shown]]).tolist():
        if number >= 0 and (own := drawn == number).any():
            nearest = distance_transform_edt(~own, return_distances=False, return_indices=True)
            is_nearer = shown & (old.depth[*nearest] < np.where(new.furnished, new.depth, depth))
            hidden |= is_nearer & (masks.pieces == number)
            hiding += [number] * bool((is_nearer & own).any())
    return cv2.blur(1 - hidden.astype(np.float32), (2, 2)), hiding


def _shadow_reach(points: Array, items: Sequence[Placement]) -> Array:
    """1 near the pieces, and 0 far from them all."""
    each = [np.linalg.norm(it.size) + _SHADOW_REACH - np.linalg.norm(points - it.center, axis=2) for it in items]
    return np.max(each, axis=0).clip(0, 1).astype(np.float32)


def _grid(camera: Camera, area: int) -> tuple[int, int]:
    scale = min(1, np.sqrt(area / (camera.width * camera.height)))
    return max(round(camera.width * scale), 1), max(round(camera.height * scale), 1)


def _coverage(scene: Scene, columns: int, rows: int) -> Array:
    """The share of each cell in which any piece is seen."""
    fine = draw(scene, 3 * columns, 3 * rows).furnished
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


def _with_pieces(backdrop: Array, scene: Scene, world: object, window: _Window, clear: Array) -> Array:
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
    return cv2.convertScaleAbs(backdrop + (soft[0] - backdrop) * (soft[1] * clear)[..., None])
