"""A room's surfaces, rectified from its photos."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.appearance.filling import continued, without_traces
from dollhouse.appearance.masks import ROOM, Masks
from dollhouse.appearance.sheets import Sheet
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Scene

_PER_METRE = {"wall": 80, "floor": 100, "ceiling": 30, "rug": 100, "curtain": 80}
_OF_PICTURES = 160  # texels per metre, also for mirrors and openings
_LONGEST = 640  # texels
_LEAST_SHOWN = 30  # pixels, or texels
_SMEARED = 10.0  # pixels to the metre, under which the photo shows only streaks
_SHARP = 0.25  # share of the best sharpness from which a pattern may be sampled
_BEST_VIEW = 4  # the power of its sharpness by which a view counts


class Texture(NamedTuple):
    """The RGB pixels that span a sheet."""

    sheet: Sheet
    pixels: Array


def textures_of(scene: Scene, views: Sequence[Masks]) -> dict[str, Texture]:
    """By name, for those faces, pictures, mirrors, rugs and curtains that the photos show."""
    found = ((name, _texture(sheet, kind, views, masks)) for name, kind, sheet, masks in _surfaces(scene, views))
    return {name: texture for name, texture in found if texture}


def _surfaces(scene: Scene, views: Sequence[Masks]) -> Iterator[tuple[str, str, Sheet, list[Array]]]:
    layout = scene.layout
    for face, (name, kind) in enumerate(zip(layout.face_names, layout.face_kinds, strict=True)):
        yield name, kind, Sheet.of_face(layout, face), [view.face(face) for view in views]
    for number, item in enumerate(scene.objects):
        if item.category in FLAT and item.visible and not item.model:
            yield item.name, item.category, Sheet.of_piece(item), [view.piece(number) for view in views]


def _texture(sheet: Sheet, kind: str, views: Sequence[Masks], masks: list[Array]) -> Texture | None:
    shown = [(view, mask) for view, mask in zip(views, masks, strict=True) if np.count_nonzero(mask) > _LEAST_SHOWN]
    per_metre = min(_PER_METRE.get(kind, _OF_PICTURES), _LONGEST / sheet.sides.max())
    columns, rows = np.ceil(sheet.sides * per_metre).astype(int).clip(2).tolist()
    layers = [_layer(sheet, kind, view, mask, (columns, rows), per_metre) for view, mask in shown]
    if not layers:
        return None
    seen, sharpness = _best_of(layers)
    if np.count_nonzero(known := sharpness > 0) < _LEAST_SHOWN:
        return None
    sharp = sharpness > _SHARP * np.percentile(sharpness[known], 90)
    return Texture(sheet, continued(seen, known, sharp, per_metre, kind in ("floor", "rug")))


def _layer(
    sheet: Sheet, kind: str, view: Masks, mask: Array, size: tuple[int, int], per_metre: float
) -> tuple[Array, Array]:
    """One photo's texels, and their sharpness: 0 where it does not show the surface itself."""
    camera, photo = view.scene.camera, view.guide.pixels
    twice = sheet.rectified(photo, camera, (2 * size[0], 2 * size[1]), cv2.BORDER_REPLICATE)
    seen, sharpness = (
        cv2.resize(twice, size, interpolation=cv2.INTER_AREA),
        sheet.sharpness(camera, size_of(photo), size),
    )

    def within(pixels: Array) -> Array:
        return sheet.rectified(pixels.view(np.uint8) * 255, camera, size, cv2.BORDER_CONSTANT) > 128

    known = within(mask) & (sharpness > (_SMEARED / per_metre) ** 2)
    if kind in ("wall", "floor", "ceiling") and known.any():
        known = without_traces(seen, known, within(((view.pieces != ROOM) | view.clutter) & ~mask), per_metre)
    return seen, sharpness * known


def _best_of(layers: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Each further photo is brought to the exposure of those before it, and takes over where it is sharper."""
    (seen, sharpness), *others = sorted(layers, key=lambda layer: -np.count_nonzero(layer[1]))
    for pixels, own in others:
        both, new = (sharpness > 0) & (own > 0), own > 0
        if not new.any():
            continue
        ours, theirs = (both, both) if np.count_nonzero(both) > _LEAST_SHOWN else (sharpness > 0, new)
        gain = (np.median(seen[ours], axis=0) + 1) / (np.median(pixels[theirs], axis=0) + 1)
        levelled = cv2.multiply(pixels, (*gain.clip(0.6, 1.6).tolist(), 0))
        old, added = ((one / np.maximum(sharpness, own).clip(1e-9)) ** _BEST_VIEW for one in (sharpness, own))
        seen, sharpness = cv2.blendLinear(seen, levelled, old, added), np.maximum(sharpness, own)
    return seen, sharpness
