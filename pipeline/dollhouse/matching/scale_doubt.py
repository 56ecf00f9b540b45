"""What makes a finished room's metres doubtful. The ranker turns that into its `scale_interval`."""

from dataclasses import replace

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.render.cpu import draw
from dollhouse.render.planes import COARSE_GRID
from dollhouse.scene.categories import ROOM_TYPES, Surface
from dollhouse.scene.furnished import Match

ESTIMATED, STATED = "estimated", "stated"
"""Every room has one of these two doubts."""

_SOME_FLOOR = 0.04  # share of the picture at which half of the doubt for lack of floor is due


def scale_doubts(match: Match, cues: Cues) -> dict[str, float]:
    """Each is 0 for the easiest photo. Those of a room whose scale the user has fixed are named apart."""
    camera, scene = match.scene.camera, match.scene
    lens = abs(float(np.log(camera.focal_px / cues.span)) - cues.log_focal)
    little_floor = float(_SOME_FLOOR / (_SOME_FLOOR + cues.classes[Surface.FLOOR].mean()))
    if scene.scale_is_stated and not match.conflicts:
        return {STATED: 1.0, "stated_lens": lens, "stated_little_floor": little_floor}
    closed = replace(scene, layout=replace(scene.layout, openings=()))  # as deep, and quicker to draw
    predicted = cues.depth * camera.focal_px / cues.span
    return {
        ESTIMATED: 1.0,
        "lens": lens,
        "little_floor": little_floor,
        "against_depth": abs(float(np.median(np.log(draw(closed, *COARSE_GRID).depth / predicted)))),
        "no_home": float(cues.room_type_odds[np.isin(ROOM_TYPES, ("office", "other"))].sum()),
        "unexplained": 1 - match.confidence,
    }
