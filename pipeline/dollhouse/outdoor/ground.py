"""Standing the camera on the ground."""

from dataclasses import replace

import numpy as np

from dollhouse.errors import BadPairError, NoGroundError
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles

_LEAST_GROUND, _FEWEST_MATCHES = 0.005, 200
_HEIGHTS = (0.15, 15.0)  # metres at which a stereo camera is believed to be
_LEAST_DIP, _USUAL_DIP = np.radians([1.0, 4.5])  # of the ground's far edge below the horizon: about 90 and 20 m away


def robust_fit(terms: Array, wanted: Array, weights: Array | float = 1.0, prior: Array | None = None) -> Array:
    """The solution that most rows agree with to a few percent. `prior` holds rows of terms that should be zero."""
    step = len(wanted) // 2000 + 1
    rows, trust = (terms / wanted[:, None])[::step], np.broadcast_to(weights, len(wanted))[::step]
    trust, extra = trust / trust.sum(), np.empty((0, terms.shape[1])) if prior is None else prior
    scaled = trust * (wanted[::step] / np.median(wanted)).clip(max=1) ** 2
    for tolerance in (0.4, 0.2, 0.1, 0.06, 0.04, 0.04):
        solution = np.linalg.lstsq(rows.T * scaled @ rows + scaled.sum() * extra.T @ extra, scaled @ rows)[0]
        scaled = trust / (1 + ((rows @ solution - 1) / tolerance) ** 2) ** 2
    return solution


def _horizon_error(view: View, ground: Array) -> float:
    """How much further down the camera must point, if its lines put the horizon below the top of the ground."""
    rise = np.arcsin(view.image_plane @ view.camera.rotation[:, 2] / np.linalg.norm(view.image_plane, axis=2))
    far_edge = np.where(ground, rise, -np.inf).max(axis=0)[ground.any(axis=0)]
    if (highest := np.percentile(rise[ground], 99.5) + _LEAST_DIP) < 0:
        return 0.0
    return float(max(highest, np.median(far_edge) + _USUAL_DIP))


def stand_camera(view: View, ground: Array, camera_height: float) -> tuple[Camera, Array]:
    """The camera above the plane z = 0, heading along +Y; and the stereo pair's inverse depth in metres."""
    if ground.mean() < _LEAST_GROUND:
        raise NoGroundError(
            "The photo shows no ground for anything to stand on. Give one that shows the street or garden."
        )
    matched, up, nearness = ground & np.isfinite(view.nearness), view.camera.rotation[:, 2], view.nearness
    if matched.sum() >= _FEWEST_MATCHES:
        plane = robust_fit(view.image_plane[matched], nearness[matched])
        up, height = -plane / np.linalg.norm(plane), 1 / np.linalg.norm(plane)
        if view.metric and not _HEIGHTS[0] < height < _HEIGHTS[1]:
            raise BadPairError(
                f"By this calibration the camera is {height:.2f} m above the ground. Check that it is these cameras', "
                "and that its baseline is in metres."
            )
        camera_height, nearness = (
            (height, nearness) if view.metric else (camera_height, nearness * height / camera_height)
        )
    elif not view.metric:
        nearness = np.full_like(nearness, np.nan)
    pitch, roll = np.arcsin(up[2]), np.arctan2(-up[0], -up[1])
    if matched.sum() < _FEWEST_MATCHES:
        pitch -= _horizon_error(view, ground)
    return replace(
        view.camera, rotation=rotation_from_angles(0, pitch, roll), position=np.array([0, 0, camera_height])
    ), nearness
