"""Putting a user's own maps, from a sensor or a larger model, in place of the network's."""

from dataclasses import replace

import cv2
import numpy as np

from dollhouse.cues.architecture import COLUMNS, ROWS
from dollhouse.cues.cues import Cues
from dollhouse.errors import UsageError
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface

_SUPPLIED_ERROR = 0.15  # what is assumed of supplied normals


def with_supplied(
    cues: Cues, *, depth: Array | None = None, normals: Array | None = None, labels: Array | None = None
) -> Cues:
    """Cues with maps that span the whole photo. `depth` is in the cues' own unit; unknown cells keep the network's."""
    maps = {}
    if depth is not None:
        known = _checked(depth, "depth", ()) > 0
        maps["log_depth"] = _blended(cues, [np.log(np.where(known, depth, 1))], known, np.log(cues.depth))[0]
    if normals is not None:
        lengths = np.linalg.norm(_checked(normals, "normals", (3,)), axis=-1)
        units = np.nan_to_num(normals.transpose(2, 0, 1) / lengths.clip(1e-6))
        blend = _blended(cues, list(units), lengths > 0, cues.normals)
        maps["normals"] = blend / np.linalg.norm(blend, axis=0).clip(1e-6)
        maps["normal_error"] = _blended(cues, [_SUPPLIED_ERROR + 0 * units[0]], lengths > 0, cues.normal_error)[0]
    if labels is not None:
        known = _checked(labels, "labels", ()) != 255
        if not np.isin(labels[known], list(Surface)).all():
            raise UsageError(
                f"labels holds values other than 0 to {len(Surface) - 1} and 255. Use `dollhouse.Surface`."
            )
        maps["classes"] = _blended(cues, [labels == surface for surface in Surface], known, cues.classes)
    return replace(cues.with_maps(**maps), depth_is_measured=cues.depth_is_measured or depth is not None)


def _checked(image: Array, name: str, channels: tuple[int, ...]) -> Array:
    if image.ndim < 2 or image.shape[2:] != channels or not image.size:
        raise UsageError(f"{name} has shape {image.shape}. Give an array of shape {('rows', 'columns', *channels)}.")
    return image


def _blended(cues: Cues, planes: list[Array], known: Array, own: Array) -> Array:
    """Each cell's mean of the known values, with the network's making up the share that is unknown."""
    per_pixel = np.tile(np.divide(known.shape[::-1], cues.photo_size), 2)
    left, top, right, bottom = np.round(cues.record["content"] * per_pixel).astype(int)

    def pooled(plane: Array) -> Array:
        return cv2.resize(plane[top:bottom, left:right].astype("f4"), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)

    return np.array([pooled(plane * known) for plane in planes]) + (1 - pooled(known)) * own
