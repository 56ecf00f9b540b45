"""Matching one photo in this process."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dollhouse.batch.engines import client_engine
from dollhouse.batch.job import Job
from dollhouse.commands.arguments import checked_settings, located
from dollhouse.cues.cues import Cues
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.supplied import with_supplied
from dollhouse.drawing.pictured import PicturedMatch
from dollhouse.matching.buffer_features import Feature
from dollhouse.matching.settings import PresetName
from dollhouse.photos.decoding import PhotoInput, open_photo
from dollhouse.render.choice import RendererName
from dollhouse.scene.arrays import Array
from dollhouse.viewpoint.calibration import propose_cameras


class Matcher:
    """Holds the catalog and the models, and fits rooms to photos with no cluster.

    `features` adds similarity features of your own, each as a function and its weight: see docs/python.md.
    """

    def __init__(
        self,
        *,
        catalog: str | Path | None = None,
        preset: PresetName = "default",
        exhaustive: bool = False,
        refine: bool = True,
        layout_only: bool = False,
        layouts_from: str | Path | None = None,
        renderer: RendererName = "auto",
        device: DeviceName = "auto",
        features: Mapping[str, tuple[Feature, float]] | None = None,
    ) -> None:
        settings = checked_settings(preset=preset, exhaustive=exhaustive, refine=refine, layout_only=layout_only)
        job = Job("", settings, located(catalog), None, located(layouts_from), renderer, device)
        engine = client_engine(job)
        self._engine = replace(engine, models=engine.models.with_features(features or {}))

    def cues(self, photo: PhotoInput) -> Cues:
        """What the network and the line detector find in a photo."""
        return self._engine.cues([self._engine.prepare(open_photo(photo))])[0]

    def match(
        self,
        photo: PhotoInput | Cues,
        *,
        focal_px: float | None = None,
        depth: Array | None = None,
        normals: Array | None = None,
        labels: Array | None = None,
    ) -> PicturedMatch:
        """Fit a furnished room to a path, a file's bytes, an open file, a PIL image or an RGB array.

        Raises `UnreadablePhotoError` or `NoRoomError`.

        Maps of any size that span the photo replace the network's: `depth` in metres, `normals` as (rows, columns, 3)
        in the camera frame, `labels` as `Surface` values. Where they hold NaN, 0 or 255, the network's stay.
        """
        checked_settings(focal_px=focal_px)
        if isinstance(photo, Cues):
            decoded, cues = None, photo
        else:
            (cues,) = self._engine.cues([self._engine.prepare(decoded := open_photo(photo))])
        self._engine.admit(cues, focal_px)
        cues = with_supplied(cues, normals=normals, labels=labels)
        if depth is not None:
            focal_px = propose_cameras(cues, focal_px)[0].focal_px  # metres hold under one lens only
            cues = with_supplied(cues, depth=np.asarray(depth, float) * cues.span / focal_px)
        return PicturedMatch.of(self._engine.fit(cues, focal_px), decoded)
