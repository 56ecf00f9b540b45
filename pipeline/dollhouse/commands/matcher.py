"""Matching one photo, or the photos of one room, in this process."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from dollhouse.commands.arguments import checked_settings, located
from dollhouse.cues.cues import Cues
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.supplied import SuppliedMaps
from dollhouse.errors import NoRoomError, UnreadablePhotoError, UsageError
from dollhouse.exporting.pictured import PicturedMatch, RoomMatch
from dollhouse.io.files import absolute
from dollhouse.matching.buffer_features import Feature
from dollhouse.matching.settings import PresetName
from dollhouse.merging.merger import Merger
from dollhouse.merging.rooms import MOST_PHOTOS, joint_verdict, rooms_of
from dollhouse.merging.views import View
from dollhouse.photos.decoding import Photo, PhotoInput, open_photo
from dollhouse.pipeline import Models, Trace, match_photo
from dollhouse.render.choice import RendererName
from dollhouse.scene.arrays import Array
from dollhouse.viewpoint.transfer import SolvedLayouts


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
        reject: bool = True,
        layouts_from: str | Path | None = None,
        renderer: RendererName = "auto",
        device: DeviceName = "auto",
        features: Mapping[str, tuple[Feature, float]] | None = None,
    ) -> None:
        self._settings = checked_settings(
            preset=preset, exhaustive=exhaustive, refine=refine, layout_only=layout_only, reject=reject
        )
        solved = None if layouts_from is None else SolvedLayouts.load(absolute(layouts_from))
        self._models = Models.load(located(catalog), renderer, device, solved).with_features(features or {})

    def cues(self, photo: PhotoInput) -> Cues:
        """What the network and the line detector find in a photo."""
        return self._models.extractor.extract(photo, self._settings.work.patches)

    def match(
        self,
        photo: PhotoInput | Cues,
        *,
        focal_px: float | None = None,
        camera_height: float | None = None,
        ceiling_height: float | None = None,
        room_width: float | None = None,
        depth: Array | None = None,
        normals: Array | None = None,
        labels: Array | None = None,
    ) -> PicturedMatch:
        """Fit a furnished room to a path, a file's bytes, an open file, a PIL image or an RGB array.

        Heights and the width are in metres, and win over the photo. Raises `UnreadablePhotoError` or `NoRoomError`.

        Maps of any size that span the photo replace the network's: `depth` in metres, `normals` as (rows, columns, 3)
        in the camera frame, `labels` as `Surface` values. Where they hold NaN, 0 or 255, the network's stay.
        """
        known = checked_settings(
            focal_px=focal_px, camera_height=camera_height, ceiling_height=ceiling_height, room_width=room_width
        )
        settings = self._settings.for_photo(known.focal_px, known.stated)
        decoded = photo if isinstance(photo, Cues) else open_photo(photo)
        supplied = SuppliedMaps(None if depth is None else np.asarray(depth, float), normals, labels)
        match = match_photo(decoded, self._models, settings, supplied=supplied)
        return PicturedMatch.of(match, None if isinstance(decoded, Cues) else decoded)

    def match_room(
        self,
        photos: Iterable[PhotoInput],
        *,
        focal_px: float | None = None,
        camera_height: float | None = None,
        ceiling_height: float | None = None,
    ) -> RoomMatch:
        """Fit one room to several photos of it, as `merge` does.

        Photos that show no room, or that cannot be placed with the most of the others, are `left_out`.
        """
        known = checked_settings(focal_px=focal_px, camera_height=camera_height, ceiling_height=ceiling_height)
        settings = self._settings.for_photo(known.focal_px, known.stated)
        matches, views, left_out = dict[int, PicturedMatch](), list[View](), dict[int, str]()
        for number, photo in enumerate(_opened(photos)):
            try:
                match = match_photo(photo, self._models, settings, trace=(trace := Trace()))
            except NoRoomError as error:
                left_out[number] = str(error)
                continue
            assert trace.cues
            matches[number] = PicturedMatch.of(match, photo)
            views.append(View.of(match.scene, trace.cues, photo.pixels, bool(focal_px)))
        if not views:
            raise NoRoomError(f"None of the photos shows a room. The first: {left_out[0]}")
        room = max(rooms_of(views, Merger.load(), self._models.ranker), key=lambda room: len(room.photos))
        chosen = tuple(list(matches)[view] for view in room.photos)
        left_out |= dict.fromkeys(matches.keys() - set(chosen), "It shares too little with the others to be placed.")
        own = [matches[number] for number in chosen]
        verdict = joint_verdict([it.room_type for it in own], [it.confidence for it in own])
        return RoomMatch(room.scene, *verdict, chosen, dict(sorted(left_out.items())), tuple(it.jpeg for it in own))


def _opened(photos: Iterable[PhotoInput]) -> Iterator[Photo]:
    listed = [] if isinstance(photos, str | bytes | Path) else list(photos)
    if not 0 < len(listed) <= MOST_PHOTOS:
        raise UsageError(f"A room takes a list of 1 to {MOST_PHOTOS} photos. For a whole run, use `dollhouse.merge`.")
    for number, photo in enumerate(listed):
        try:
            yield open_photo(photo)
        except UnreadablePhotoError as error:
            raise UnreadablePhotoError(f"Photo {number}: {error}") from error
