"""Geometric signs that a picture is no plain view of a room. They hold where its look is unfamiliar."""

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import SHELL, Surface
from dollhouse.scene.detection import ACCESSORIES, CLASSES, areas

_JOINED = 0.02  # spans between the ends of two segments of one curve
_BENT = (0.02, 0.3)  # sines of the angle between them
_SEAM_BINS = 100
_WIDESCREEN = 0.55  # log of the ratio of the sides, a little under 16 : 9

_IN_STILL_LIFES: tuple[str, ...] = ("lamp", "plant", "picture", "mirror", "curtain", "rug", "table", "shelf")
_IN_STILL_LIFES += ("door", "window", "passage")
_NEAR, _LONG_LENS = 2.2, 1.12  # metres that the picture spans at its median depth; focal length in spans
_LITTLE_FLOOR, _LITTLE_FURNITURE = 0.04, 0.3  # shares of the picture
_SURE = 0.45  # score of a detection


def geometric_features(cues: Cues) -> Array:
    """A few numbers about the picture's shape, its lines, its seams and how much of a room it takes in."""
    width, height = cues.content_size
    ends = (cues.lines - 0.5) * cues.content_size / cues.span
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    lines = [np.log1p(lengths.sum()), np.log1p(np.square(lengths).sum()), _barrel(ends, lengths)]
    extent = [np.log(cues.depth).mean(), np.log(cues.depth).std(), np.log(cues.elevation.std() + 0.05)]
    shell = np.sqrt(cues.classes[SHELL].mean(axis=(1, 2)))
    lens = [max(np.log(width / height) - _WIDESCREEN, 0), cues.log_focal, cues.normal_error.mean()]
    seams = [_straight_seam(cues.lines), _break(cues.elevation), _break(np.log(cues.depth))]
    return np.r_[lines, extent, shell, lens, seams, _contents(cues.detections)]


def is_still_life(cues: Cues) -> bool:
    """Whether the photo is zoomed in on small things, with hardly any floor, ceiling or furniture.

    The classifier passes these, since its close-ups are all cut from photos of rooms, and so are blurred.
    """
    large = ~np.isin(CLASSES, _IN_STILL_LIFES)[cues.detections["kind"]]
    return bool(
        np.median(cues.depth) < _NEAR
        and np.exp(cues.log_focal) > _LONG_LENS
        and cues.classes[[Surface.FLOOR, Surface.CEILING]].sum(axis=0).mean() < _LITTLE_FLOOR
        and cues.furniture.mean() < _LITTLE_FURNITURE
        and cues.detections["score"][large].max(initial=0) < _SURE
    )


def _contents(detections: Array) -> list[float]:
    """How much furniture is detected, how much else, and how large the largest small thing looks."""
    small, sure = np.isin(CLASSES, list(ACCESSORIES - {"rug", "curtain"}))[detections["kind"]], detections["score"] ** 2
    return [
        np.log1p(sure[~small].sum()),
        np.log1p(sure[small].sum()),
        (sure * areas(detections["box"]))[small].max(initial=0),
    ]


def _barrel(ends: Array, lengths: Array) -> float:
    """By how much chains of segments bend around the picture's centre rather than away from it, as a fisheye's do."""
    backwards = (_cross(ends[:, 0], ends[:, 1]) < 0)[:, None, None]
    start, end = np.where(backwards, ends[:, ::-1], ends).transpose(1, 0, 2)  # now all circle the centre one way
    way = (end - start) / lengths[:, None]
    first, second = np.nonzero(np.abs((end @ (1, 1j))[:, None] - start @ (1, 1j)) < _JOINED)
    bend = _cross(way[first], way[second])
    curved = (np.abs(bend) > _BENT[0]) & (np.abs(bend) < _BENT[1]) & ((way[first] * way[second]).sum(axis=1) > 0)
    return float(np.sign(bend[curved]) @ np.minimum(lengths[first], lengths[second])[curved] / (lengths.sum() + 1))


def _cross(a: Array, b: Array) -> Array:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _straight_seam(lines: Array) -> float:
    """How nearly exactly level or upright segments run right across the middle part of the picture."""
    covers = []
    for across, along in ((0, 1), (1, 0)):
        places, lengths = lines[:, :, across], np.ptp(lines[:, :, along], axis=1)
        exact = np.ptp(places, axis=1) < 0.002
        cover = np.histogram(places.mean(axis=1), _SEAM_BINS // 2, (0.25, 0.75), weights=lengths * exact)[0]
        covers.append(np.convolve(cover, (1, 1)).max())
    return float(min(max(covers), 1) ** 2)


def _break(image: Array) -> float:
    """The largest jump of a map, averaged along a whole row or column in the middle part of the picture."""
    jumps = [np.abs(view[3:] - view[:-3]).mean(axis=1)[len(view) // 5 : -len(view) // 5] for view in (image, image.T)]
    return float(np.log(max(jump.max() / (np.median(jump) + 0.02) for jump in jumps) + 0.1))
