"""Putting a user's own maps, from a sensor or a larger model, in place of the network's."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.errors import UsageError
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.categories import Surface

_SUPPLIED_ERROR = 0.15  # what is assumed of supplied normals
_WRONG_UNIT = 2.8  # times the network's depth, which is seldom off by half; feet are 3.3 times metres
_LEAST_AGREEMENT = 0.3  # mean cosine with the network's normals; in the right frame it is over 0.8


class SuppliedMaps(NamedTuple):
    """As `Matcher.match` takes them."""

    depth: Array | None = None
    normals: Array | None = None
    labels: Array | None = None


NO_MAPS = SuppliedMaps()


def with_supplied(
    cues: Cues, *, depth: Array | None = None, normals: Array | None = None, labels: Array | None = None
) -> Cues:
    """Cues with maps that span the whole photo. `depth` is in the cues' own unit; unknown cells keep the network's."""
    maps = {}
    if depth is not None:
        known = _checked(depth, "depth", ()) > 0
        known &= np.isfinite(depth)
        maps["log_depth"] = _blended(cues, [np.log(np.where(known, depth, 1))], known, np.log(cues.depth))[0]
        _check_depth(cues, maps["log_depth"], _pooled(cues, known))
    if normals is not None:
        lengths = np.linalg.norm(_checked(normals, "normals", (3,)), axis=-1)
        units = np.nan_to_num(normals.transpose(2, 0, 1) / lengths.clip(1e-6))
        blend = _blended(cues, list(units), lengths > 0, cues.normals)
        _check_normals(cues, blend, _pooled(cues, lengths > 0))
        maps["normals"] = blend / np.linalg.norm(blend, axis=0).clip(1e-6)
        maps["normal_error"] = _blended(cues, [_SUPPLIED_ERROR + 0 * units[0]], lengths > 0, cues.normal_error)[0]
    if labels is not None:
        known = _checked(labels, "labels", ()) != 255
        if not np.isin(labels[known], list(Surface)).all():
            raise UsageError(
                f"labels holds values other than 0 to {len(Surface) - 1} and 255. Use `dollhouse.Surface`."
            )
        maps["classes"] = _blended(cues, [labels == surface for surface in Surface], known, cues.classes)
    if not maps:
        return cues
    return replace(cues.with_maps(**maps), depth_is_measured=cues.depth_is_measured or depth is not None)


def _checked(image: Array, name: str, channels: tuple[int, ...]) -> Array:
    if image.ndim < 2 or image.shape[2:] != channels or not image.size:
        raise UsageError(f"{name} has shape {image.shape}. Give an array of shape {('rows', 'columns', *channels)}.")
    return image


def _check_depth(cues: Cues, log_depth: Array, share: Array) -> None:
    """`share` is how much of each cell was supplied."""
    if not share.any():
        return
    ratio = np.exp((log_depth - np.log(cues.depth)).sum() / share.sum())
    if not 1 / _WRONG_UNIT < ratio < _WRONG_UNIT:
        units = {"millimetres": 1000, "centimetres": 100, "inches": 39.4, "feet": 3.28}
        guess = min(units, key=lambda unit: abs(np.log(ratio / units[unit])))
        doubt = f"Is it in {guess}?" if ratio > 1 else "Is it inverse or relative depth?"
        raise UsageError(f"depth is about {ratio:.3g} times what the photo shows. {doubt} Give metres along z.")


def _check_normals(cues: Cues, blend: Array, share: Array) -> None:
    supplied = blend - (1 - share) * cues.normals
    if share.any() and (supplied * cues.normals).sum() / share.sum() < _LEAST_AGREEMENT:
        raise UsageError(
            "normals disagree with the photo almost everywhere. Give vectors from -1 to 1 that face the camera, with "
            "x right, y down and z forward."
        )


def _pooled(cues: Cues, plane: Array) -> Array:
    """Each cell's mean of a map that spans the whole photo."""
    per_pixel = np.tile(np.divide(size_of(plane), cues.photo_size), 2)
    left, top, right, bottom = np.round(cues.record["content"] * per_pixel).astype(int)
    return cv2.resize(plane[top:bottom, left:right].astype("f4"), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)


def _blended(cues: Cues, planes: list[Array], known: Array, own: Array) -> Array:
    """Each cell's mean of the known values, with the network's making up the share that is unknown."""
    return np.array([_pooled(cues, plane * known) for plane in planes]) + (1 - _pooled(cues, known)) * own
