"""From detected doors, windows and passages to rectangles in a room's walls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.matching.believed import believed_detections
from dollhouse.matching.gaps import gaps_in
from dollhouse.render.cpu import draw
from dollhouse.render.planes import COARSE_GRID
from dollhouse.scene.arrays import Array, point
from dollhouse.scene.camera import Camera
from dollhouse.scene.detection import CLASSES, areas, cells_in
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import OPENING_KINDS, Layout, Opening, OpeningKind, Wall
from dollhouse.scene.odds import logit

_IS_OPENING = np.isin(CLASSES, OPENING_KINDS)
_LEAST_DETECTION = {"door": 0.25, "window": 0.2, "passage": 0.25}
_AT_THE_FRAME = 0.015  # share of a side within which a box is cut off by the picture's edge
_ROUND_THE_CORNER = 0.35  # share of a window's box on a second wall, from which that has a window too

# Metres.
_DOOR_TOP, _DOOR_WIDTH, _SILL = 2.03, 0.8, 0.9  # what is assumed beyond the picture's edge
_LOWEST_DOOR, _SMALLEST = 1.5, 0.25
_JAMB = 0.03  # of wall that is left beside and above an opening
_IN_LINE = 0.15  # within which the heads, or the sills, of openings are taken to be level


@dataclass(frozen=True)
class Sighting:
    """An opening on its wall, with what speaks for it."""

    kind: OpeningKind
    wall: Wall
    left: float
    """Metres along the wall, as is `right`."""
    right: float
    bottom: float
    top: float
    features: dict[str, float]

    def opening(self, score: float) -> Opening:
        start, end = (point(self.wall.point_at(along, 0)) for along in (self.left, self.right))
        return Opening(self.kind, start, end, self.bottom, self.top, round(score, 3))


def find_openings(scene: Scene, cues: Cues, score: Callable[[dict[str, float]], float]) -> tuple[Opening, ...]:
    """For a scene whose camera spans the cues."""
    return tuple(item.opening(score(item.features)) for item in sightings(scene, cues))


def sightings(scene: Scene, cues: Cues) -> list[Sighting]:
    """The surest first. No two overlap."""
    found, layout, kept = believed_detections(cues), scene.layout, list[Sighting]()
    walls = draw(scene.emptied(), *COARSE_GRID)
    found, faces = np.r_[found[_IS_OPENING[found["kind"]]], gaps_in(walls, cues)], walls.faces
    for detection in found[np.argsort(-found["score"], kind="stable")]:
        kind, box = cast(OpeningKind, CLASSES[detection["kind"]]), detection["box"].astype(float)
        if detection["score"] < _LEAST_DETECTION[kind]:
            continue
        features = {
            "opening": 1.0,
            f"is_{kind}": 1.0,
            "opening_detection": float(logit(detection["score"].clip(max=0.98))),
        }
        features["opening_log_area"] = float(np.log(areas(box) + 1e-4))
        for wall in _walls_in(layout, faces[cells_in(box, faces.shape)], kind):
            sighting = _completed(Sighting(kind, wall, *_rectangle(scene.camera, wall, box), features), box, layout)
            if clear := _clear_of(sighting, kept):
                kept.append(clear)
    return _levelled(kept)


def _walls_in(layout: Layout, faces: Array, kind: OpeningKind) -> list[Wall]:
    cells = np.bincount(faces.ravel(), minlength=layout.face_count)[: len(layout.walls)]
    least = _ROUND_THE_CORNER * cells.sum() if kind == "window" else cells.max()
    return [layout.walls[i] for i in np.argsort(-cells)[: 1 + (kind == "window")] if cells[i] >= max(least, 1)]


def _is_cut(box: Array) -> Array:
    """(4,) for its left, top, right and bottom."""
    return np.r_[box[:2], 1 - box[2:]] < _AT_THE_FRAME


def _rectangle(camera: Camera, wall: Wall, box: Array) -> tuple[float, float, float, float]:
    """From and to along a wall and in height: what touches a box's sides from within, or covers those that are cut.

    Seen from inside, a wall runs from right to left.
    """
    frame = np.c_[np.r_[wall.direction, 0], (0, 0, 1), wall.point_at(0, 0) - camera.position]
    u, v, depth = camera.projection(1, 1) @ frame
    left, top, right, bottom = u - box[0] * depth, v - box[1] * depth, box[2] * depth - u, box[3] * depth - v
    cut_left, cut_top, cut_right, cut_bottom = _is_cut(box)

    def along(side: Array, heights: Array, otherwise: float) -> Array:
        """Where one of the box's upright sides crosses those heights; `otherwise` if behind the camera."""
        places = -(side[1] * heights + side[2]) / side[0]
        return np.where(depth[0] * places + depth[1] * heights + depth[2] > 0, places, otherwise).clip(0, wall.length)

    heights = np.full(2, camera.position[2])
    for _ in range(2):
        starts, ends = along(right, heights, 0), along(left, heights, wall.length)
        span = np.array([starts.min() if cut_right else starts.max(), ends.max() if cut_left else ends.min()])
        lows, highs = (-(side[0] * span + side[2]) / side[1] for side in (bottom, top))
        heights = np.array([lows.min() if cut_bottom else lows.max(), highs.max() if cut_top else highs.min()]).clip(0)
    return float(span[0]), float(span[1]), float(heights[0]), float(heights[1])


def _completed(seen: Sighting, box: Array, layout: Layout) -> Sighting:
    """With the usual sizes where the picture ends, and within its wall."""
    cut_left, cut_top, cut_right, cut_bottom = _is_cut(box)
    lacking = max(_DOOR_WIDTH - (seen.right - seen.left), 0)
    left, right = seen.left - lacking * cut_right, seen.right + lacking * cut_left
    bottom = 0.0 if seen.kind != "window" else min(seen.bottom, _SILL) if cut_bottom else seen.bottom
    top = max(seen.top, _DOOR_TOP) if cut_top else seen.top
    left, right, top = max(left, _JAMB), min(right, seen.wall.length - _JAMB), min(top, layout.height - _JAMB)
    return replace(seen, left=float(left), right=float(right), bottom=bottom, top=top)


def _clear_of(new: Sighting, others: Sequence[Sighting]) -> Sighting | None:
    """Narrowed to keep out of surer openings; None if little is left, or if it is too small for its kind."""
    left, right = new.left, new.right
    for other in others:
        if other.wall is new.wall and other.bottom < new.top + _IN_LINE and new.bottom < other.top + _IN_LINE:
            if other.left - left > right - other.right:
                right = min(right, other.left - _JAMB)
            else:
                left = max(left, other.right + _JAMB)
    is_tall_enough = new.top - new.bottom > (_SMALLEST if new.kind == "window" else _LOWEST_DOOR)
    is_wide_enough = right - left > max(_SMALLEST, (new.right - new.left) / 2)
    return replace(new, left=left, right=right) if is_tall_enough and is_wide_enough else None


def _levelled(found: list[Sighting]) -> list[Sighting]:
    """Heads that are nearly level take their mean height, and so do sills."""

    def in_line(levels: list[float]) -> list[float]:
        heights, done = np.array(levels), np.zeros(len(levels), bool)
        for number, level in enumerate(levels):
            if not done[number]:
                alike = ~done & (np.abs(heights - level) < _IN_LINE / 2) & ((heights > 0) == (level > 0))
                heights[alike], done = heights[alike].mean(), done | alike
        return list(heights.tolist())

    levels = zip(in_line([item.bottom for item in found]), in_line([item.top for item in found]), strict=True)
    return [replace(item, bottom=bottom, top=top) for item, (bottom, top) in zip(found, levels, strict=True)]
