"""Continuing a surface where no photo shows it: its paint smoothly, and its pattern by repeating a sample."""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, size_of

# Metres.
_LIGHTING = 0.3  # what changes more slowly than this is light, and the rest is pattern
_SHADOW_REACH = 0.22  # from what hides a surface
_RIM = 0.12
_SAMPLE = (0.2, 1.3)  # the least and the largest side
_FADING = 0.5  # over which the colour at the edge of what shows gives way to the usual one
_FEATHER = 0.04

_SHADOW = 0.8  # share of the usual brightness
_STRAY = 45  # levels from the usual colour
_STAIN = 12  # levels from the colour round it, from which a spot's is not carried on
_PATTERNED = 2.5  # grey levels of detail that most of a wall must have
_ODD = 2.0  # times the usual detail, from which it is no part of a pattern


def spread(image: Array, weights: Array, levels: int, usual: Array) -> Array:
    """A float (rows, columns, 3) image where its weights are 1, and elsewhere a blend of what is near, then `usual`."""
    sums = [np.dstack([image * weights[..., None], weights])]
    for _ in range(levels):
        sums.append(cv2.pyrDown(sums[-1]))
    result = np.broadcast_to(usual.astype(np.float32), (*sums[-1].shape[:2], 3))
    for level in reversed(sums):
        result = cv2.resize(result, size_of(level))
        own = level[..., 3:]
        result += (level[..., :3] - own * result) * (1 / np.maximum(own, 0.4))
    return result


def continued(seen: Array, known: Array, sharp: Array, per_metre: float, is_floor: bool) -> Array:
    """A uint8 texture with all but its `known` texels filled in. Its pattern is sampled where it is `sharp`."""
    step = max(round(per_metre * _LIGHTING / 8), 1)
    light, usual = _light(seen, known, step, per_metre / step)
    may_repeat = is_floor or np.median(_distance(seen, cv2.blur(seen, (9, 9)))[known]) > _PATTERNED
    usable = known & sharp & _is_usual(seen, usual, per_metre)
    if may_repeat and (pattern := _pattern(seen, usable, per_metre, is_floor)) is not None:
        ground = cv2.resize(_blurred(light, per_metre / step / 2), size_of(seen)) * pattern
    else:
        ground = cv2.resize(light, size_of(seen))
    width = 2 * round(_FEATHER * per_metre / 2) + 1
    inside = cv2.blur(cv2.erode(known.astype(np.float32), np.ones((width, width), np.uint8)), (width, width))
    return cv2.blendLinear(seen, cv2.convertScaleAbs(ground), inside, 1 - inside)


def _light(seen: Array, known: Array, step: int, per_metre: float) -> tuple[Array, Array]:
    """The colour everywhere, in cells of so many texels; and the usual one. Stains are not carried on."""
    cells = tuple(-(-side // step) for side in size_of(seen))
    share = cv2.resize(known.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    colors = cv2.resize(cv2.copyTo(seen, known.view(np.uint8)), cells, interpolation=cv2.INTER_AREA)
    colors = colors / share[..., None].clip(0.05)
    usual, weights = np.median(colors[share >= share.max() / 2], axis=0), share * (share > 0.2)
    nearby = _blurred(weights, per_metre).clip(1e-4)
    broad = _blurred(colors * weights[..., None], per_metre) / nearby[..., None]
    weights /= 1 + (np.abs(colors - broad).mean(axis=2) / _STAIN) ** 4
    weights = (weights * nearby / _blurred(weights, per_metre).clip(1e-4)).clip(max=1)
    return spread(colors, weights, max(round(np.log2(_FADING * per_metre)), 1), usual), usual


def without_traces(seen: Array, known: Array, covered: Array, per_metre: float) -> Array:
    """`known`, less the shadows and the stray rims of what has `covered` other texels."""
    width, shown = 2 * round(_FEATHER * per_metre) + 1, known.astype(np.float32)
    usual = np.median(seen[::3, ::3][known[::3, ::3]], axis=0) if known[::3, ::3].any() else seen[known][0]
    grey = cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY)
    dark = cv2.blur(grey * shown, (width, width)) < _SHADOW * usual.mean() * cv2.blur(shown, (width, width))
    odd = _distance(seen, usual) > _STRAY
    metres = cv2.distanceTransform((~covered).view(np.uint8), cv2.DIST_L2, 3) / per_metre
    kept = known & ~(dark & (metres < _SHADOW_REACH)) & ~(odd & (metres < _RIM))
    return cv2.morphologyEx(kept.view(np.uint8), cv2.MORPH_OPEN, np.ones((width, width), np.uint8)).view(bool)


def _blurred(image: Array, per_metre: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), _LIGHTING * per_metre)


def _is_usual(seen: Array, usual: Array, per_metre: float) -> Array:
    """Where no patch of sun or shade lies."""
    width = 2 * round(_RIM * per_metre / 2) + 1
    return _distance(cv2.blur(seen, (width, width)), usual) < _STRAY


def _distance(pixels: Array, color: Array) -> Array:
    return cv2.transform(cv2.absdiff(pixels, color if color.ndim > 1 else (*color.tolist(), 0)), np.full((1, 3), 1 / 3))


def _pattern(seen: Array, usable: Array, per_metre: float, is_floor: bool) -> Array | None:
    """Factors on the light, from the largest square that is usable, mirrored in all directions. None for paint."""
    room = cv2.distanceTransform(np.pad(usable, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, reach, _, (column, row) = cv2.minMaxLoc(room)
    if 2 * (half := int(min(reach - 1, _SAMPLE[1] * per_metre / 2))) < max(_SAMPLE[0] * per_metre, 4):
        return None
    top, left = row - half, column - half
    sample = seen[top : row + half + 1, left : column + half + 1].astype(np.float32) + 1
    light = cv2.blur(cv2.blur(sample, (width := min(half, round(_LIGHTING * per_metre)) | 1, width)), (width, width))
    detail = (sample - light).mean(axis=2)
    if not is_floor and _is_uneven(detail):
        return None
    limit = _ODD * np.percentile(np.abs(detail), 80)
    factors = 1 + detail.clip(-limit, limit) / light.mean(axis=2)
    margins = top, len(seen) - top - len(sample), left, seen.shape[1] - left - len(sample)
    return cv2.copyMakeBorder(factors, *margins, cv2.BORDER_REFLECT)[..., None]


def _is_uneven(detail: Array) -> bool:
    """As a door or a picture is, and wallpaper is not."""
    ninths = cv2.resize(np.abs(detail - cv2.blur(detail, (7, 7))), (3, 3), interpolation=cv2.INTER_AREA)
    return bool(ninths.max() > 2 * ninths.min())
