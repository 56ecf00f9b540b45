"""The models, the settings and the network of one process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from dollhouse.cues.cues import RECORD, Cues
from dollhouse.cues.devices import DeviceName, open_network
from dollhouse.cues.extraction import Network, Prepared, complete, prepare
from dollhouse.matching.models import Models
from dollhouse.matching.settings import PRESETS, MatchSettings
from dollhouse.matching.stages import match_cues
from dollhouse.photos.decoding import Photo
from dollhouse.photos.lenses import check_focal
from dollhouse.scene.furnished import Match

_controller = cache(ThreadpoolController)


@contextmanager
def _one_thread() -> Iterator[None]:
    """BLAS threads only spin on matrices this small, and may sum in another order."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True, eq=False)
class Engine:
    """The network is loaded when the first photo needs it, so stored cues never do."""

    models: Models
    settings: MatchSettings
    device: DeviceName

    @cached_property
    def network(self) -> Network:
        return open_network(self.device)

    def prepare(self, photo: Photo) -> Prepared:
        return prepare(photo, PRESETS[self.settings.preset].patches)

    def cues(self, prepared: Sequence[Prepared]) -> list[Cues]:
        return complete(prepared, self.network)

    def match(self, cues: Cues, focal_px: float | None = None) -> Match:
        self.admit(cues, focal_px)
        return self.fit(cues, focal_px)

    def admit(self, cues: Cues, focal_px: float | None) -> None:
        """Raises `NoRoomError` for what is not a room, and `WrongLensError` for a lens that it cannot have."""
        self.models.gate.check(cues)
        check_focal(focal_px or self.settings.focal_px, cues.photo_size)

    def fit(self, cues: Cues, focal_px: float | None) -> Match:
        with _one_thread():
            return match_cues(cues, self.models, self.settings.with_focal(focal_px))

    def warm_up(self) -> None:
        """Compile or load every kernel, on a blank photo, so that no real one is charged with the time."""
        record = np.ones((), RECORD)
        record["size"], record["content"], record["exif_focal_px"], record["lines"] = (4, 3), (0, 0, 4, 3), 0, 0
        record["summary"][:4] = 0, -1, 0, 0
        match_cues(Cues(record), self.models, self.settings)
