"""Splitting what is vertical into single planes by mean shift (K 4.8), and standing each on the ground (K 4.6)."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import measure

from dollhouse.outdoor.classes import FIVE, FRONT, GROUND, LEFT, RIGHT, SKY, SOLID
from dollhouse.outdoor.features import stereo_planes
from dollhouse.outdoor.ground import robust_fit
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera

FARTHEST = 120.0
"""Metres. What is further stands there."""

# Differences that count as one bandwidth of the mean shift.
_ACROSS, _LOG_DEPTH, _NORMAL, _CLASS = 0.45, 0.3, 1.5, 0.9
_SHIFTS = 12
_SMALLEST = 0.0008  # share of the picture below which a region joins its neighbour
_FEWEST_MATCHES = 25
_HIDDEN_FOOT, _BEHIND = 0.05, 1.15  # the trust in a foot that something hides, and how much further it is taken to be
_DEEPEST = 6.0  # ratio of a panel's far edge to its middle


@dataclass(frozen=True, eq=False)
class Panel:
    """A region of the picture that is one vertical plane."""

    mask: Array
    label: int
    plane: Array
    """Inverse depth is its dot product with the x and y of a world ray of depth one."""
    from_stereo: bool

    def ground_line(self, rays: Array) -> Array:
        """(2, 2): the world x and y of its two ends, seen from a camera over the origin."""
        level = rays[self.mask][:, :2]
        ends = level[[(bearing := level[:, 0] / level[:, 1]).argmin(), bearing.argmax()]]
        return ends / (ends @ self.plane).clip(1 / FARTHEST)[:, None]


def stand_panels(view: View, labels: Array, camera: Camera, nearness: Array) -> list[Panel]:
    """`labels` holds each superpixel's class."""
    classes, rays = labels[view.superpixels.labels], np.moveaxis(camera.rays(*size_of(view.pixels)), 0, 2)
    foot, touches = _feet(classes, (-rays[..., 2] / camera.position[2]).clip(1 / FARTHEST))
    regions = _without_specks(_clusters(view, labels, nearness, foot)[view.superpixels.labels], classes > SKY)
    return [_panel(mask, classes, rays, nearness, foot, touches) for mask in regions]


def _feet(classes: Array, ground_nearness: Array) -> tuple[Array, Array]:
    """For each pixel, the inverse depth of the first ground below it; and whether that ground is right below."""
    ground = cv2.morphologyEx((classes == GROUND).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 5), np.uint8)) > 0
    rows = np.arange(len(classes))[:, None]
    below = np.minimum.accumulate(np.where(ground, rows, len(classes) - 1)[::-1])[::-1]
    return np.take_along_axis(ground_nearness, below, 0), (below - rows <= 2) & np.take_along_axis(ground, below, 0)


def _clusters(view: View, labels: Array, nearness: Array, foot: Array) -> Array:
    """A number from 1 for each vertical superpixel, by its class, normal and place; else 0."""
    means, known = view.superpixels.means, np.isfinite(nearness)
    share, total = means(np.dstack([known, np.log(np.where(known, nearness, 1))])).T
    depth = np.where(share > 0.1, total / share.clip(1e-6), np.nan)
    if known.any():  # where stereo has no match, the nearest superpixel that has one speaks
        pixels = depth[view.superpixels.labels]
        depth = means(np.nan_to_num(_filled(pixels, np.isnan(pixels)))[..., None])[:, 0]
    else:
        depth = means(np.log(foot)[..., None])[:, 0] * np.where(FIVE[labels] == FIVE[FRONT], 0.4, 0.8)
    normal = np.nan_to_num(stereo_planes(view.superpixels, view.image_plane, nearness)[:, 0]) * (labels < SOLID)
    places = np.c_[means(view.image_plane)[:, 0] / _ACROSS, depth / _LOG_DEPTH, normal / _NORMAL, labels / _CLASS]
    clusters = np.zeros(len(labels), int)
    for kind in np.unique(FIVE[labels[labels > SKY]]):
        members = FIVE[labels] == kind
        clusters[members] = clusters.max() + 1 + mean_shift(places[members])
    return clusters


def mean_shift(points: Array) -> Array:
    """Each point's cluster, under a flat kernel of radius one. scikit-learn's moves one seed at a time."""
    modes = points[np.unique(points.round(), axis=0, return_index=True)[1]]
    for _ in range(_SHIFTS):
        near = cdist(modes, points) <= 1
        modes = near @ points / near.sum(axis=1, keepdims=True)
    kept: list[Array] = []
    for mode in modes[np.argsort(-near.sum(axis=1), kind="stable")]:
        kept += [] if any(np.linalg.norm(mode - other) <= 1 for other in kept) else [mode]
    return cdist(points, kept).argmin(axis=1)


def _filled(values: Array, missing: Array) -> Array:
    """With each missing pixel given its nearest neighbour's value."""
    return values[*ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)]


def _without_specks(clusters: Array, vertical: Array) -> Iterator[Array]:
    """The clusters' connected regions as masks."""
    regions = measure.label(clusters, connectivity=1)
    regions[np.bincount(regions.ravel())[regions] < _SMALLEST * regions.size] = 0
    if regions.any():
        regions = _filled(regions, regions == 0) * vertical
    return (regions == number for number in np.unique(regions[regions > 0]))


def _panel(mask: Array, classes: Array, rays: Array, nearness: Array, foot: Array, touches: Array) -> Panel:
    label, level = int(np.bincount(classes[mask]).argmax()), rays[mask][:, :2]
    if from_stereo := bool((matched := np.isfinite(nearness[mask])).sum() >= _FEWEST_MATCHES):
        terms, wanted, trust = level[matched], nearness[mask][matched], np.ones(matched.sum())
    else:
        lowest = (mask & ~np.roll(mask, -1, axis=0) | mask & (np.arange(len(mask))[:, None] == len(mask) - 1))[mask]
        direct = touches[mask][lowest]
        terms = level[lowest]
        wanted = foot[mask][lowest] / np.where(direct, 1, _BEHIND)
        trust = np.where(direct, 1, _HIDDEN_FOOT)
    middle = level.mean(axis=0)
    typical = float(np.quantile(wanted, 0.5, weights=trust, method="inverted_cdf"))
    usual = {LEFT: (1, 0.3), RIGHT: (-1, 0.3)}.get(label, (0, 1) if label == FRONT else middle)
    stiffness = (0.01 if from_stereo else 0.04 if label < SOLID else 0.15) / typical
    plane = robust_fit(terms, wanted, trust, stiffness * np.array([[usual[1], -usual[0]]]))
    frontal = middle * typical / (middle @ middle)
    for share in (1, 0.7, 0.4, 0.2, 0):  # a plane that runs out to the horizon within its region is turned back
        if (level @ (eased := share * plane + (1 - share) * frontal)).min() > typical / _DEEPEST:
            break
    return Panel(mask, label, eased, from_stereo)
