"""What speaks for and against a pose: each view's room is drawn into the other, and compared with its photo."""

from dataclasses import replace

import numpy as np

from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.merging.landmarks import Landmarks, landmarks, paired
from dollhouse.merging.poses import Pose
from dollhouse.merging.ties import walls_behind
from dollhouse.merging.views import IN_FRONT, View, color_gap
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, sampled
from dollhouse.scene.categories import ARE_KIN, Surface
from dollhouse.scene.layout import Layout

_SAME_SURFACE = 0.15  # logarithm of a ratio of depths
_EVERY = np.s_[::2, ::2]
_FEW_CELLS = 20  # a mean over fewer is drawn towards saying nothing
_OPEN_AIR = Layout.between((-100, -100), (100, 100, 100))
_NEUTRAL_GAP = 0.4
_NEAR_A_WALL = 0.7  # metres


def appearance(first: View, second: View) -> dict[str, float]:
    """What needs no pose."""
    walls, floors, _ = np.nan_to_num(color_gap(first.shell_colors, second.shell_colors) - _NEUTRAL_GAP)
    ours, theirs = (view.shell_colors[0] - view.shell_colors[1:] for view in (first, second))  # no cast changes these
    return {
        "embedding": float(first.embedding @ second.embedding),
        "room_type": float(first.cues.room_type_odds @ second.cues.room_type_odds),
        "wall_color": walls,
        "wall_hue": float(np.nan_to_num(_hue_gap(first.shell_colors[0], second.shell_colors[0]))),
        "floor_color": floors,
        "floor_hue": float(np.nan_to_num(_hue_gap(first.shell_colors[1], second.shell_colors[1]))),
        "paint_against_floor": float(np.nan_to_num(_hue_gap(ours[0], theirs[0]))),
        "paint_against_ceiling": float(np.nan_to_num(_hue_gap(ours[1], theirs[1]))),
        "contrast": float(np.nan_to_num(np.log(abs(_contrast(first) - _contrast(second)) / 0.1 + 0.3))),
    }


def _hue_gap(one: Array, other: Array) -> float:
    """On a logarithmic scale, since two whites that differ at all are two paints."""
    return float(np.log((np.linalg.norm((one - other)[1:]) + 1) / 4))


def _contrast(view: View) -> float:
    """The logarithm of how much lighter the walls are than the floor, which exposure leaves alone."""
    return float(np.log((view.shell_colors[0, 0] + 16) / (view.shell_colors[1, 0] + 16)))


def geometry(first: View, second: View, pose: Pose) -> dict[str, float]:
    """For the second view's pose in the first's frame."""
    ours, theirs = landmarks(first), landmarks(second)
    i, j, agreements = paired(ours, theirs, pose)
    missing = _missing(second, ours, i, pose.inverse) + _missing(first, theirs, j, pose)
    one, other = _seen_from(second, first, pose.inverse), _seen_from(first, second, pose)
    return {name: (one[name] + other[name]) / 2 for name in one} | {
        "shared": float(np.sqrt(agreements @ np.sqrt(ours.worths[i] * theirs.worths[j]))),
        "shared_on_walls": float(np.sqrt(agreements @ (ours.surfaces[i] == Surface.WALL))),
        "missing": float(np.sqrt(missing[0])),
        "missing_on_walls": float(np.sqrt(missing[1])),
        "rescaled": abs(float(np.log(pose.scale))),
    }


def _missing(view: View, theirs: Landmarks, found: Array, pose: Pose) -> Array:
    """The worth of the other's furniture, and of what is on its walls, that this view looks at and does not have."""
    lacking = view.would_show(pose(theirs.centers), border=0.05)
    lacking[found] = False
    return np.bincount(theirs.surfaces == Surface.WALL, theirs.worths * lacking, 2)


def _seen_from(view: View, other: View, pose: Pose) -> dict[str, float]:
    """`pose` is the other's in this view's frame."""
    return _surfaces(view, other, pose) | _pieces(view, other, pose) | _standpoint(view, other, pose)


def _surfaces(view: View, other: View, pose: Pose) -> dict[str, float]:
    """The points that the other photo shows should be hidden in this one, or look the same."""
    u, v, depth, _ = view.buffers.sight(pose(other.points[_EVERY]))
    in_frame = (depth > 0.1) & (np.abs(u - 0.5) < 0.5) & (np.abs(v - 0.5) < 0.5)
    behind = np.log(depth.clip(0.1) / sampled(view.depth, u, v))
    on, count = in_frame & (np.abs(behind) < _SAME_SURFACE), np.count_nonzero
    classes = (sampled(view.cues.classes, u[on], v[on]) * other.cues.classes[:, *_EVERY][:, on]).sum(axis=0)
    found = {
        "overlap": float(np.sqrt(on.mean())),
        "in_the_way": float(np.sqrt(count(in_frame & (behind < -IN_FRONT)) / (count(in_frame) + _FEW_CELLS))),
        "classes": float((classes - 0.5).sum() / (count(on) + _FEW_CELLS)),
        "colors": 0.0,
        "pattern": 0.0,
    }
    if view.colors is not None and other.colors is not None and on.any():
        ours, theirs = sampled(np.moveaxis(view.colors, 2, 0), u[on], v[on]).T, other.colors[_EVERY][on]
        found["colors"] = float((color_gap(ours, theirs) - _NEUTRAL_GAP).sum() / (count(on) + _FEW_CELLS))
        ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
        spread = np.sqrt(np.square(ours).sum() * np.square(theirs).sum()) + 100 * _FEW_CELLS
        found["pattern"] = float((ours * theirs).sum() / spread)
    return found


def _pieces(view: View, other: View, pose: Pose) -> dict[str, float]:
    """The other's pieces, drawn whole from this camera, should lie on furniture of their class and colour."""
    camera = pose.inverse.camera(view.camera)
    drawn = draw(replace(other.scene, layout=_OPEN_AIR).from_camera(camera), COLUMNS, ROWS)
    surfaces, pieces = drawn.surfaces, drawn.pieces
    shown = (surfaces >= Surface.BED) & (np.log(drawn.depth * pose.scale / view.depth) < IN_FRONT)
    trust = np.array([item.score or 0.5 for item in other.scene.objects])[pieces[shown]]
    same_class = (ARE_KIN[surfaces[shown]] * view.cues.classes[:, shown].T).sum(axis=1)
    gaps = 0 * trust if view.colors is None else color_gap(view.colors[shown], other.piece_colors[pieces[shown]])
    return {
        "borne_out": float(np.sqrt(trust @ same_class / shown.size)),
        "ruled_out": float(trust @ view.cues.shell[shown] / (trust.sum() + _FEW_CELLS)),
        "piece_colors": float(same_class @ np.nan_to_num(gaps - _NEUTRAL_GAP) / (same_class.sum() + _FEW_CELLS))
        * (view.colors is not None),
    }


def _standpoint(view: View, other: View, pose: Pose) -> dict[str, float]:
    """A photographer stands within the walls that this photo shows, and mostly backs up against them."""
    outside = max([0.0, *(-float(wall.local(pose(other.eye))[1]) for wall in view.bounds)])
    gaps = np.array([gap for _, gap in walls_behind(view, other, pose)])
    return {
        "outside": min(outside, 1.0),
        "backed_up": float(np.count_nonzero(np.abs(gaps) < _NEAR_A_WALL)),
        "room_behind": float((gaps - _NEAR_A_WALL).clip(0, 1).sum()),
    }
