"""The camera of one photo."""

from functools import cache

from dollhouse.commands.arguments import checked_settings
from dollhouse.cues.extraction import CueExtractor
from dollhouse.matching.settings import PRESETS
from dollhouse.photos.decoding import PhotoInput
from dollhouse.photos.lenses import check_focal
from dollhouse.viewpoint.calibration import Calibration, propose_cameras

_extractor = cache(CueExtractor)


def calibrate(photo: PhotoInput, *, focal_px: float | None = None, sketch_lines: bool = False) -> Calibration:
    """Rotation, focal length and principal point, with their uncertainty, for a photo taken indoors or out.

    `sketch_lines` adds the lines of a self-similar sketch, which are slow to find: see docs/accuracy.md.
    """
    checked_settings(focal_px=focal_px)
    cues = _extractor("cpu", sketch_lines).extract(photo, PRESETS["default"].patches)
    check_focal(focal_px, cues.photo_size)
    return propose_cameras(cues, focal_px)[0]
