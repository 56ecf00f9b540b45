"""Taking pieces out of a photo. The room's textures fill the gap."""

from dataclasses import replace

import cv2
import numpy as np

from dollhouse.appearance.filling import spread
from dollhouse.appearance.masks import ROOM, Masks, widened
from dollhouse.appearance.textures import textures_of
from dollhouse.exporting.still import still
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.categories import SHELL
from dollhouse.scene.furnished import Scene

# Pixels of the masks' grid.
_MARGIN = 13
_BELONGING = 61  # within which what no piece explains goes with a removed one, as its cushions and throws do
_SHADOW_REACH = 91
_FEATHER = 7

_SHADOW = 0.9  # share of the brightness that a pixel has without the piece
_SEAM = 35  # levels: a larger step at the rim is the edge of something
_HEALING = 5  # halvings of the grid over which a step fades
_MOST_PIXELS = 2_000_000  # of the filling, which is enlarged for a larger photo


def removed(masks: Masks, kept: Scene, with_clutter: bool) -> Array:
    """The photo with only the pieces that are `kept`. `with_clutter` also clears what no piece stands for."""
    scene, photo, masks = masks.scene, masks.photo, replace(masks, margin=_MARGIN + _FEATHER)
    names = {item.name for item in kept.objects}
    is_gone = np.array([item.name not in names for item in scene.objects] + [False])
    gone, staying = is_gone[masks.pieces], ~is_gone[masks.pieces] & (masks.pieces != ROOM)
    drawn = widened(is_gone[draw(scene, *masks.bare.size).pieces.clip(ROOM)], _MARGIN)
    loose = masks.guide.whole(masks.classes[SHELL.stop :].sum(axis=0)) > 0.35
    belongs = widened(gone, _BELONGING) | (with_clutter & (masks.bare.faces <= scene.layout.ceiling_face))
    hole = widened(gone | ((drawn | (loose & belongs)) & ~staying), _MARGIN)
    scale = min(np.sqrt(_MOST_PIXELS / np.prod(size_of(photo))), 1)
    filling = still(kept, textures_of(scene, [masks]), *np.ceil(np.multiply(size_of(photo), scale)).astype(int))
    hole = (hole | _shadows(masks, filling, hole)) & ~staying
    alpha = cv2.resize(cv2.blur(hole.astype(np.float32), (_FEATHER, _FEATHER)), size_of(photo)).clip(0, 1)
    filling = _healed(masks, filling, hole)
    return cv2.blendLinear(cv2.resize(filling, size_of(photo)), photo, alpha, 1 - alpha)


def _healed(masks: Masks, filling: Array, hole: Array) -> Array:
    """Brought to the photo's colour along the rim of the hole, where they nearly agree."""
    steps = np.subtract(
        masks.guide.pixels, cv2.resize(filling, size_of(hole), interpolation=cv2.INTER_AREA), dtype="f4"
    )
    rim = widened(hole, _MARGIN) & ~hole & (np.abs(steps).max(axis=2) < _SEAM)
    change = spread(steps, rim.astype(np.float32), _HEALING, np.zeros(3))
    return cv2.add(filling, cv2.resize(change, size_of(filling)), dtype=cv2.CV_8U)


def _shadows(masks: Masks, filling: Array, hole: Array) -> Array:
    with_it, without = (
        cv2.blur(cv2.cvtColor(cv2.resize(image, size_of(hole)), cv2.COLOR_RGB2GRAY), (_MARGIN, _MARGIN))
        for image in (masks.guide.pixels, filling)
    )
    on_the_room = masks.bare.faces <= masks.scene.layout.floor_face
    return widened((with_it < _SHADOW * without) & on_the_room & widened(hole, _SHADOW_REACH), _MARGIN)
