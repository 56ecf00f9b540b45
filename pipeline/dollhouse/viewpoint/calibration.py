"""Camera candidates for a photo: rotation, focal length and principal point."""

from dataclasses import dataclass, replace

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import Surface
from dollhouse.viewpoint.axes import heading_from_normals
from dollhouse.viewpoint.vanishing import CENTRE_X, CENTRE_Y, HEADING, HORIZON, LINE, LOG_FOCAL, PITCH, ROLL, fit_camera

_SPREADS = {HEADING: 0.07, PITCH: 0.3, ROLL: 0.018, LOG_FOCAL: 0.12, CENTRE_X: 0.008, CENTRE_Y: 0.025, HORIZON: 0.05}
"""How far the network's guesses miss, in radians and spans; the principal point's is from the centre."""

_FIXED = 1e-5  # the spread of a value that is known
_END_NOISE, _BEND = 0.001, 0.007  # a line's angle errs by its ends' noise in spans over its length, and by radians
_ODDS = 1.0  # that a line runs along a given axis, times the density of that happening by chance
_LINE_WEIGHT = 0.35  # neighbouring lines err together, so each counts for less than one observation
_SOFT = [Surface.CLUTTER, Surface.BED, Surface.PILLOW, Surface.SOFA, Surface.CHAIR, Surface.LAMP]
_STRAIGHTENED_COST = 2.0  # of levelled verticals with a shifted horizon, against a plain photo
_EXIF_SPREAD, _EXIF_BONUS = 0.015, 4.0  # EXIF's focal length wins unless the lines are this much against it
_DISTINCT = np.array([0.03, 0.03, 0.03, 0.05, 1, 0.04])  # candidates closer than this in all parameters are one
_WORST_COST = 6.0  # candidates costlier than the best by more are dropped
_MOST_CANDIDATES = 4
_FAR_END, _USUALLY_WITHIN = 0.9, 5.0  # a quantile of a photo's depths, and the metres that it seldom exceeds
_PER_FARTHEST = 0.4  # share of the excess that is blamed on the lens: too long a one stretches the room
_TURNS = np.radians([-30, -15, 15, 30, 45])  # further starts, in case the normals mislead about the heading


@dataclass(frozen=True, eq=False)
class Calibration:
    """A camera without a position. Lengths are in pixels of the full-size, upright photo."""

    focal_px: float
    principal_point: tuple[float, float]
    rotation: Array
    """(3, 3) world to camera, with Z up and the heading within 45 degrees of +Y."""
    focal_uncertainty: float
    """One standard deviation, as a share of the focal length."""
    rotation_uncertainty_deg: float
    cost: float = 0.0
    """Negative log odds against the best candidate."""

    def camera(self, cues: Cues, position: Array) -> Camera:
        """The camera whose picture is the content that the cues span."""
        x, y = self.principal_point - cues.content_origin
        width, height = cues.content_size
        return Camera(width, height, self.focal_px, (x, y), self.rotation, position)

    def photo_camera(self, cues: Cues, position: Array) -> Camera:
        """The camera whose picture is the whole photo."""
        return Camera(*cues.photo_size, self.focal_px, self.principal_point, self.rotation, position)


def propose_cameras(cues: Cues, known_focal: float | None = None) -> list[Calibration]:
    """Distinct cameras that explain the photo's lines, the best first. A known focal length is kept by all."""
    priors = _network_priors(cues)
    lines = _weighted_lines(cues)
    if known_focal:
        fits = _fits(lines, _with(priors, LOG_FOCAL, np.log(known_focal / cues.span), _FIXED), (0.0,))
    else:
        fits = _fits(lines, priors, (0.0, -0.3, 0.3))
        if cues.exif_focal_px:
            stated = _with(priors, LOG_FOCAL, np.log(cues.exif_focal_px / cues.span), _EXIF_SPREAD)
            fits += [replace(fit, cost=fit.cost - _EXIF_BONUS) for fit in _fits(lines, stated, (0.0,))]
    kept: list[_Fit] = []
    for fit in sorted(fits, key=lambda fit: fit.cost):
        if all(fit.differs_from(other) for other in kept):
            kept.append(fit)
    best = kept[0]
    for side in (-1, 1) if best.covariance[LOG_FOCAL, LOG_FOCAL] > _DISTINCT[LOG_FOCAL] ** 2 else ():
        slide = best.covariance[LOG_FOCAL] / np.sqrt(best.covariance[LOG_FOCAL, LOG_FOCAL])  # one deviation
        kept.append(replace(best, parameters=best.parameters + side * slide, cost=best.cost + 0.5))
    kept = [fit for fit in sorted(kept, key=lambda fit: fit.cost) if fit.cost < best.cost + _WORST_COST]
    return [fit.calibration(cues, best.cost, known_focal) for fit in kept[:_MOST_CANDIDATES]]


@dataclass(frozen=True, eq=False)
class _Fit:
    parameters: Array
    cost: float
    covariance: Array

    def differs_from(self, other: _Fit) -> bool:
        difference = self.parameters - other.parameters
        difference[HEADING] = _folded(difference[HEADING])
        return bool((np.abs(difference) > _DISTINCT).any())

    def calibration(self, cues: Cues, least_cost: float, known_focal: float | None) -> Calibration:
        heading, pitch, roll, log_focal, *centre = self.parameters
        x, y = cues.content_origin + cues.content_size / 2 + np.multiply(centre, cues.span)
        variances = self.covariance.diagonal()
        return Calibration(
            focal_px=float(known_focal or np.exp(log_focal) * cues.span),
            principal_point=(float(x), float(y)),
            rotation=rotation_from_angles(_folded(heading), pitch, roll),
            focal_uncertainty=0.0 if known_focal else float(np.sqrt(variances[LOG_FOCAL])),
            rotation_uncertainty_deg=float(np.degrees(np.sqrt(variances[:LOG_FOCAL].sum()))),
            cost=self.cost - least_cost,
        )


def _folded(heading: float) -> float:
    return (heading + np.pi / 4) % (np.pi / 2) - np.pi / 4


def _with(priors: Array, quantity: int, mean: float, spread: float) -> Array:
    changed = priors.copy()
    changed[quantity] = mean, spread
    return changed


def _fits(lines: Array, priors: Array, zooms: tuple[float, ...]) -> list[_Fit]:
    """Optima from several starts, for a plain photo and for one whose verticals were straightened."""
    straightened = _with(_with(priors, PITCH, 0.0, 0.004), CENTRE_Y, 0.0, 0.15)
    starts = [(priors, 0.0, 0.0, turn) for turn in _TURNS] + [(priors, 0.0, zoom, 0.0) for zoom in zooms]
    starts += [(straightened, _STRAIGHTENED_COST, zoom, 0.0) for zoom in zooms]
    fits = []
    for held, surcharge, zoom, turn in starts:
        camera, horizon = held[:HORIZON, 0].copy(), held[HORIZON, 0]
        camera[HEADING] += turn
        camera[LOG_FOCAL] += zoom
        camera[[PITCH, CENTRE_Y]] = (0, horizon) if surcharge else (np.arctan(horizon / np.exp(camera[LOG_FOCAL])), 0)
        cost, information = fit_camera(lines, held, camera)
        fits.append(_Fit(camera, cost + surcharge, np.linalg.inv(information)))
    return fits


def _network_priors(cues: Cues) -> Array:
    """(7, 2) means and spreads, in the order of `vanishing`'s quantities."""
    up = cues.up
    pitch, roll = np.arcsin(up[2].clip(-0.95, 0.95)), np.arctan2(-up[0], -up[1])
    upright = rotation_from_angles(0, pitch, roll)
    trust = (1 - cues.classes[_SOFT].sum(axis=0)) / (0.1 + cues.normal_error)
    heading = heading_from_normals(cues.normals.reshape(3, -1).T @ upright, trust.ravel())
    horizon = cues.off_centre[1] + np.exp(cues.log_focal) * np.tan(pitch)
    farthest = np.quantile(cues.depth, _FAR_END) * np.exp(cues.log_focal)
    log_focal = cues.log_focal - _PER_FARTHEST * max(np.log(farthest / _USUALLY_WITHIN), 0)
    means = heading, pitch, roll, log_focal, 0.0, 0.0, horizon
    return np.array([means, list(_SPREADS.values())]).T.copy()


def _weighted_lines(cues: Cues) -> Array:
    """LINE records. Lines on soft things are seldom along an axis."""
    ends = (cues.lines - 0.5) * cues.content_size / cues.span
    way = ends[:, 1] - ends[:, 0]
    length = np.linalg.norm(way, axis=1)
    column, row = (cues.lines.mean(axis=1) * (COLUMNS - 1e-6, ROWS - 1e-6)).astype(int).T
    lines = np.zeros(len(ends), LINE)
    (lines["x"], lines["y"]), (lines["dx"], lines["dy"]) = ends.mean(axis=1).T, way.T / length
    lines["spread"] = np.hypot(_END_NOISE / length, _BEND)
    rigid = 1 - 0.7 * cues.classes[:, row, column][_SOFT].sum(axis=0)
    lines["weight"] = _LINE_WEIGHT * rigid * np.sqrt(length / 0.06)
    lines["odds"] = _ODDS * rigid
    return lines
