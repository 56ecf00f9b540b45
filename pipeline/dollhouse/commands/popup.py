"""Outdoor photos as pop-up models."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dollhouse.commands.arguments import Progress, checked_settings, listed, no_progress, output_folder, within
from dollhouse.cues.onnx_network import prepared_model
from dollhouse.cues.weights import CUES_FILE, trained_file
from dollhouse.dataflow.pool import Pool
from dollhouse.io.files import SCRATCH
from dollhouse.outdoor.pairs import PopupJob, Shot, paired
from dollhouse.outdoor.rig import Calibrations
from dollhouse.photos.folder_names import distinct_folders
from dollhouse.photos.sources import Sources

_FEW_PHOTOS = 5


@dataclass(frozen=True)
class Popups:
    """What was written."""

    out: str
    models: int
    failed: dict[str, str]
    """The reason, by the photo's path."""


def popup(
    sources: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    right: str | Path | None = None,
    calibration: str | Path | None = None,
    camera_height: float = 1.6,
    focal_px: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Popups:
    """One folder per photo: `docs/outdoors.md` lists its files. Called again, it does only what is missing.

    `right` names the right photos of stereo pairs. Without a `calibration`, the scale follows from `camera_height`.
    """
    within("--camera-height, in metres,", camera_height, 0.05, 100)
    checked_settings(focal_px=focal_px)
    pool, lefts = Pool(workers, scheduler), Sources(listed(sources)).entries()
    rights = paired(lefts, Sources([right]).entries()) if right else [None] * len(lefts)
    calibrations = Calibrations(str(calibration)) if calibration else None
    rigs = [calibrations.rigs_for(left.name) if calibrations else [] for left in lefts]
    names = distinct_folders([left.name for left in lefts], [left.id for left in lefts])
    model = prepared_model(trained_file(CUES_FILE))
    folder = output_folder(out, "popup")
    failed = dict[str, str]()
    with pool:
        if scheduler:
            pool.supply([model.with_suffix(".npy"), model])
        shots = map(Shot, lefts, rights, rigs, names, strict=True)
        job = PopupJob(folder, camera_height, focal_px)
        for done, (shot, reason) in enumerate(pool.map(job, shots, few=_FEW_PHOTOS, if_killed=_crashed), 1):
            failed |= {shot.left.path: reason} if reason else {}
            progress(done, len(lefts))
    folder.remove(SCRATCH)
    return Popups(folder.location, len(lefts) - len(failed), dict(sorted(failed.items())))


def _crashed(shot: Shot) -> str | None:
    return "The photo crashed its process. Save it again with another program, or leave it out."
