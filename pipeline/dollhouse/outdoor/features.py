"""What describes a superpixel: K's table 4.1, and what the cue network sees."""

import cv2
import numpy as np

from dollhouse.outdoor.superpixels import Superpixels
from dollhouse.outdoor.texture import responses
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.categories import Surface
from dollhouse.scene.odds import softmax

PROBE_CELLS = 2
"""The probe predicts this many cells along each side of a patch."""

_FEWEST_MATCHES = 12


def appearance(view: View) -> Array:
    """Mean RGB and HSV, 48 texture responses, position, and which way the lines nearby say that a wall would face."""
    pixels, means = view.pixels, view.superpixels.means
    colours = np.dstack([pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)]).astype(np.float32)
    grey = cv2.pyrDown(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    places = np.dstack(np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in size_of(pixels))))
    return np.c_[means(colours), means(responses(grey)), means(places), means(view.line_votes), view.sideways]


def stereo_planes(superpixels: Superpixels, image_plane: Array, nearness: Array) -> Array:
    """Each superpixel's unit normal, spread of log depth, and residual from its plane; NaN without enough matches.

    Inverse depth is linear over a plane, and is what a match errs in evenly, so the plane is fitted to that.
    """
    reliable = np.isfinite(nearness)
    if not reliable.any():
        return np.full((len(superpixels), 5), np.nan)
    x, y, w = (np.where(reliable, values, 0) for values in (image_plane[..., 0], image_plane[..., 1], nearness))
    share, *sums = superpixels.means(np.dstack([reliable, x, y, w, x * x, x * y, y * y, x * w, y * w, w * w])).T
    with np.errstate(all="ignore"):
        x, y, w, xx, xy, yy, xw, yw, ww = np.array(sums) / share
        xx, xy, yy, xw, yw, ww = xx - x * x + 1e-7, xy - x * y, yy - y * y + 1e-7, xw - x * w, yw - y * w, ww - w * w
        a, b = (xw * yy - yw * xy) / (xx * yy - xy**2), (yw * xx - xw * xy) / (xx * yy - xy**2)
        normals = -np.c_[a, b, w - a * x - b * y]
        spreads = np.sqrt(np.c_[ww, ww - a * xw - b * yw].clip(0)) / w[:, None]
        table = np.c_[normals / np.linalg.norm(normals, axis=1, keepdims=True), spreads]
    return np.where((share * superpixels.sizes >= _FEWEST_MATCHES)[:, None], table, np.nan)


def probed(tokens: Array, probe: Array) -> Array:
    """Logits of five classes on a grid finer than the patches, from a linear probe whose last row is its bias."""
    rows, columns, _ = tokens.shape
    cells = (tokens @ probe[:-1] + probe[-1]).reshape(rows, columns, PROBE_CELLS, PROBE_CELLS, -1)
    return cells.swapaxes(1, 2).reshape(rows * PROBE_CELLS, columns * PROBE_CELLS, -1)


def seen_by_network(view: View, logits: Array) -> Array:
    """The probe's odds at the superpixel and around it; the room head's normals, and its floor and wall."""
    odds, cues = softmax(logits, axis=2).astype(np.float32), view.cues
    indoors = np.moveaxis(np.r_[cues.normals, cues.classes[[Surface.FLOOR, Surface.WALL]]], 0, 2)
    around = cv2.GaussianBlur(odds, (0, 0), 2 * PROBE_CELLS)
    return np.hstack([view.superpixels.means(maps) for maps in (odds, around, indoors)])


def describe(view: View, logits: Array) -> dict[str, Array]:
    """The three families of features, each (superpixels, features)."""
    planes = stereo_planes(view.superpixels, view.image_plane, view.nearness)
    return {"appearance": appearance(view), "network": seen_by_network(view, logits), "stereo": planes}
