"""One photo's whole way to a furnished room. `Matcher` and the workers of a run both call `match_photo`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

from threadpoolctl import ThreadpoolController

from dollhouse.appearance.colors import colored
from dollhouse.catalog.catalog import BUILT_IN_FOLDER, Catalog
from dollhouse.cues.cues import Cues
from dollhouse.cues.devices import DeviceName
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.supplied import NO_MAPS, SuppliedMaps, with_supplied
from dollhouse.cues.weights import trained_file
from dollhouse.io.files import Folder
from dollhouse.matching.buffer_features import BUFFER_FEATURES, Feature
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.judging import Judge
from dollhouse.matching.ranker import LAYOUT_FILE, RANKER_FILE, Ranker
from dollhouse.matching.refinement.refiner import Refiner
from dollhouse.matching.scale_doubt import scale_doubts
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.shortlisting import CatalogSearch
from dollhouse.photos.decoding import PhotoInput
from dollhouse.photos.lenses import check_focal
from dollhouse.render.choice import RendererName
from dollhouse.scene.furnished import Match
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.timing import Stopwatch
from dollhouse.viewpoint.calibration import propose_cameras
from dollhouse.viewpoint.gate import GATE_FILE, Gate
from dollhouse.viewpoint.obeying import conflicts, obeying
from dollhouse.viewpoint.outlines import Outliner
from dollhouse.viewpoint.proposals import propose_viewpoints
from dollhouse.viewpoint.seen_through import walled_up
from dollhouse.viewpoint.transfer import SolvedLayouts

_PER_CAMERA = 3  # viewpoints at least

_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Models:
    """A catalog and the trained weights. What only some photos or settings need is built when first used."""

    extractor: CueExtractor
    gate: Gate
    box_weights: Mapping[str, float]
    search: CatalogSearch
    ranker: Ranker
    solved: SolvedLayouts | None = None
    features: Mapping[str, Feature] = field(default_factory=BUFFER_FEATURES.copy)

    @classmethod
    def load(
        cls,
        catalog: str | None = None,
        renderer: RendererName = "cpu",
        device: DeviceName = "cpu",
        solved: SolvedLayouts | None = None,
    ) -> Self:
        """`catalog` is an absolute location, or None for the built-in one."""
        return cls(
            CueExtractor(device),
            Gate.load(trained_file(GATE_FILE)),
            json.loads(trained_file(LAYOUT_FILE).read_bytes()),
            CatalogSearch.load(Folder(catalog) if catalog else BUILT_IN_FOLDER, renderer),
            Ranker.load(trained_file(RANKER_FILE)),
            solved,
        )

    @property
    def catalog(self) -> Catalog:
        return self.search.catalog

    @cached_property
    def refiner(self) -> Refiner:
        return Refiner(self.catalog)

    def with_features(self, added: Mapping[str, tuple[Feature, float]]) -> Self:
        """These models with further features in the fine tier, each given with its weight."""
        fine = self.ranker.fine | {f"own {name}": weight for name, (_, weight) in added.items()}
        features = {**self.features, **{f"own {name}": feature for name, (feature, _) in added.items()}}
        return replace(self, ranker=self.ranker.model_copy(update={"fine": fine}), features=features)


@dataclass
class Trace(Stopwatch):
    """What a caller learns of a photo even if it gets no room."""

    cues: Cues | None = None


@contextmanager
def _one_thread() -> Iterator[None]:
    """BLAS threads only spin on matrices this small, and may sum in another order."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@_one_thread()
def match_photo(
    photo: PhotoInput | Cues,
    models: Models,
    settings: MatchSettings,
    *,
    supplied: SuppliedMaps = NO_MAPS,
    trace: Trace | None = None,
) -> Match:
    """Fit a furnished room to one photo. Raises `UnreadablePhotoError`, `NoRoomError` or `WrongLensError`."""
    trace = trace or Trace()
    cues = trace.cues = models.extractor.extract(photo, settings.work.patches, trace)
    if settings.reject:
        models.gate.check(cues)
    check_focal(settings.focal_px, cues.photo_size)
    cues, settings = _with_maps(cues, supplied, settings)
    return match_cues(walled_up(cues), models, settings)


def match_cues(cues: Cues, models: Models, settings: MatchSettings) -> Match:
    """The room for cues whose openings are walled up."""
    settings, found = _possible(settings)
    viewpoints = viewpoints_for(cues, models, settings)
    judge = Judge(cues, models.catalog, models.ranker, models.features)
    finalists, pairs_scored = finalists_for(cues, viewpoints, models, settings, judge)
    match = judge.choose(finalists, pairs_scored, weed=settings.refine)
    found += conflicts(viewpoints[0], settings.stated, cues)
    match = replace(match, scene=replace(match.scene, stated=settings.stated), conflicts=found)
    interval = models.ranker.scale_interval(scale_doubts(match, cues))
    return replace(match, scene=colored(replace(match.scene, scale_interval=interval), [cues]))


def finalists_for(
    cues: Cues, viewpoints: list[Viewpoint], models: Models, settings: MatchSettings, judge: Judge
) -> tuple[list[Candidate], int]:
    """The rooms to choose among, and the number of pairs that the search scored."""
    outliner = Outliner(cues, models.box_weights)

    def as_built(viewpoint: Viewpoint) -> Viewpoint:
        shaped = outliner.shaped(viewpoint)
        return viewpoint if shaped is viewpoint else obeying(shaped, settings.stated, cues)

    viewpoints = sorted(
        (obeying(viewpoint, settings.stated, cues) for viewpoint in viewpoints), key=lambda it: -it.prior
    )
    if settings.layout_only:
        return [Candidate.empty(as_built(viewpoints[0]))], 0
    shortlist = models.search.shortlist(cues, viewpoints, models.ranker.coarse, settings)
    finalists = shortlist.candidates
    if settings.refine:
        finalists = [found._replace(viewpoint=as_built(found.viewpoint)) for found in finalists]
        finalists = models.refiner.refine(finalists, cues, shortlist.evidence, judge.evidence, settings.work.effort)
    return finalists, shortlist.pairs_scored


def viewpoints_for(cues: Cues, models: Models, settings: MatchSettings) -> list[Viewpoint]:
    """The cameras and boxes that the photo alone suggests, the most plausible first."""
    cameras = propose_cameras(cues, known_focal=settings.focal_px)[: settings.work.viewpoints // _PER_CAMERA or 1]
    borrowed = models.solved.boxes_like(cues, cameras[0]) if models.solved else None
    return propose_viewpoints(cues, cameras, models.box_weights, settings.work.viewpoints, borrowed)


def _possible(settings: MatchSettings) -> tuple[MatchSettings, tuple[str, ...]]:
    """Without heights that no room can have together, and with a word on those."""
    if not (stated := settings.stated).camera_is_too_high:
        return settings, ()
    conflict = (
        f"camera_height {stated.camera_height:.2f} m contradicts ceiling_height {stated.ceiling_height:.2f} m, "
        "so neither is used."
    )
    return settings.model_copy(update={"camera_height": None, "ceiling_height": None}), (conflict,)


def _with_maps(cues: Cues, supplied: SuppliedMaps, settings: MatchSettings) -> tuple[Cues, MatchSettings]:
    """Metres of depth hold under one lens only, so supplied depth also fixes the focal length."""
    cues = with_supplied(cues, normals=supplied.normals, labels=supplied.labels)
    if supplied.depth is None:
        return cues, settings
    focal_px = propose_cameras(cues, settings.focal_px)[0].focal_px
    return with_supplied(cues, depth=supplied.depth * cues.span / focal_px), settings.for_photo(focal_px)
