"""Making a viewpoint agree with the sizes that the user states, and saying where they do not agree with the photo."""

import itertools
from dataclasses import replace

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import CEILING, FACES, FLOOR, RoomBox
from dollhouse.scene.categories import Surface
from dollhouse.scene.stated import StatedSizes
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.viewpoint.boxes import reach_of_view

_LEFT, _RIGHT = FACES.index("x_min"), FACES.index("x_max")
_SHOWN = 0.005  # share of the picture from which a ceiling can be measured to
_WEIGHTS = {"camera_height": 1.0, "ceiling_height": 1.0, "room_width": 0.5}  # a wall is found less exactly
_ENOUGH_FLOOR = 0.08  # share of the picture
_STRAIN = 1.0  # score lost per squared logarithm by which a stated size is not the one that was found
_HEADROOM = 0.05  # metres between the camera and the ceiling
_AGAINST_THE_PHOTO, _AGAINST_EACH_OTHER = 1.4, 1.25  # factors from which sizes are reported


def obeying(viewpoint: Viewpoint, stated: StatedSizes, cues: Cues) -> Viewpoint:
    """Scaled as the sizes ask, and with the faces that they speak of held exactly there."""
    if not stated.given:
        return viewpoint
    room, eye = viewpoint.room, viewpoint.camera.position.repeat(2)
    factors, limits = _factors(viewpoint, stated, cues)
    factor = _agreed(factors, cues) if factors else min([1.0, *limits.values()])
    box, blocks = (room.bounds - eye) * factor, (room.block_bounds - eye[:FLOOR]) * factor
    held = [FLOOR]
    if stated.camera_height:
        box[FLOOR] = -stated.camera_height
    if stated.ceiling_height:
        box[FLOOR] = max(box[FLOOR], _HEADROOM - stated.ceiling_height)
        box[CEILING] = stated.ceiling_height + box[FLOOR]
        held.append(CEILING)
    if stated.room_width:
        blocks[:, :2] *= _widen(box, _reach(viewpoint) * factor, room.seen, stated.room_width)
        held += [_LEFT, _RIGHT]
    low = box[::2]
    return Viewpoint(
        replace(viewpoint.camera, position=-low),
        RoomBox.of_bounds(box - low.repeat(2), blocks - low[:2].repeat(2), room.seen),
        viewpoint.depth_scale * factor,
        viewpoint.prior - _STRAIN * float(np.square(np.log([*factors.values(), *limits.values()])).sum()),
        tuple(FACES[face] for face in held),
    )


def conflicts(viewpoint: Viewpoint, stated: StatedSizes, cues: Cues) -> tuple[str, ...]:
    """What is wrong with the sizes, given the viewpoint that the photo alone suggests."""
    if not stated.given:
        return ()
    measured, limits = _factors(viewpoint, stated, cues)
    factors, words = measured | limits, {name: f"{name} {metres:.2f} m" for name, metres in stated.given.items()}
    found = [
        f"{words[name]} contradicts the photo, which suggests {'at least ' * (name in limits)}"
        f"{stated.given[name] / factor:.1f} m."
        for name, factor in factors.items()
        if abs(np.log(factor)) > np.log(_AGAINST_THE_PHOTO)
    ]
    for one, other in itertools.combinations(measured, 2):
        if abs(np.log(factors[one] / factors[other])) > np.log(_AGAINST_EACH_OTHER):
            implied = stated.given[other] * factors[one] / factors[other]
            found.append(f"{words[other]} contradicts {words[one]}, by which the photo shows {implied:.1f} m.")
    return tuple(found)


def _agreed(factors: dict[str, float], cues: Cues) -> float:
    """Where little floor shows, the camera's height says more of where the floor is than of the scale."""
    trust = {"camera_height": min(cues.classes[Surface.FLOOR].mean() / _ENOUGH_FLOOR, 1)}
    weights = np.array([_WEIGHTS[name] * trust.get(name, 1) for name in factors])
    total = max(weights.sum(), max(_WEIGHTS[name] for name in factors))
    return float(np.exp(weights @ np.log(list(factors.values())) / total))


def _reach(viewpoint: Viewpoint) -> Array:
    """(6,) metres from the camera to the furthest that the photo shows towards each face."""
    room, eye = viewpoint.room, viewpoint.camera.position.repeat(2)
    return reach_of_view(viewpoint.camera, (room.bounds - eye)[None], room.block_bounds - eye[:FLOOR])[0][0].clip(0)


def _factors(viewpoint: Viewpoint, stated: StatedSizes, cues: Cues) -> tuple[dict[str, float], dict[str, float]]:
    """By size: the factor on the room that it asks for, if both of its ends show.

    And, for a size that does not show but is less than what does, the largest factor that it allows.
    """
    room, height, reach = viewpoint.room, viewpoint.camera.position[2], _reach(viewpoint)
    shows_ceiling = "ceiling" in room.seen and cues.classes[Surface.CEILING].mean() > _SHOWN
    shows_width = {"x_min", "x_max"} <= set(room.seen)
    found = {
        "camera_height": (True, height),
        "ceiling_height": (shows_ceiling, room.max[2] if shows_ceiling else height + reach[CEILING]),
        "room_width": (shows_width, reach[_LEFT] + reach[_RIGHT]),
    }
    ratios = {name: metres / found[name][1] for name, metres in stated.given.items()}
    factors = {name: ratio for name, ratio in ratios.items() if found[name][0]}
    return factors, {name: ratio for name, ratio in ratios.items() if name not in factors and ratio < 1}


def _widen(box: Array, reach: Array, seen: tuple[str, ...], width: float) -> float:
    """Put a box's side walls that far apart; return the factor by which what is seen of it was stretched."""
    sides = np.maximum(reach[[_LEFT, _RIGHT]], _HEADROOM)
    unseen = np.array([FACES[face] not in seen for face in (_LEFT, _RIGHT)])
    stretch = min(width / sides.sum(), 1) if unseen.any() else width / sides.sum()
    sides = sides * stretch + unseen * (width - stretch * sides.sum()) / max(unseen.sum(), 1)
    box[_LEFT], box[_RIGHT] = -sides[0], sides[1]
    return float(stretch)
