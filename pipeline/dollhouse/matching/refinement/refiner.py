"""The schedule of refinement: several starts race on proxies, and the leaders are finished on real meshes."""

from dataclasses import replace

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.cues.cues import Cues
from dollhouse.matching.believed import believed_detections
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.refinement.chance import seed_moves
from dollhouse.matching.refinement.climbing import improve_pieces
from dollhouse.matching.refinement.draft import DRAFT, NOBODY, Fit, Weights
from dollhouse.matching.refinement.drawing import lay_base
from dollhouse.matching.refinement.furnishing import adopt, explain_pixels, explain_targets
from dollhouse.matching.refinement.tables import AssetTables
from dollhouse.matching.refinement.targets import BY_SURFACE, Options, targets_of
from dollhouse.matching.refinement.walls import improve_room, objective
from dollhouse.matching.settings import Effort
from dollhouse.render import planes
from dollhouse.render.records import pack_views
from dollhouse.render.triangles import new_scratch
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.box import FACES, FLOOR, RoomBox
from dollhouse.scene.categories import FITTED_ROOMS, ROOM_TYPES
from dollhouse.scene.detection import ACCESSORIES, CLASS_OF, CLASSES

_OPEN_BY = 3.0  # metres by which unseen walls are moved out, so that they constrain nothing
_COUNTS = (0.005, 0.3)  # per room: of the rarest kind of piece, and of one that is not rare at all
_STIFFNESS = {False: 5.0, True: 200.0}  # against resizing the room, by whether its depth was measured
_SLACK = 0.35  # share of a cell's best possible earnings that no real piece is expected to reach
_LIKELY = 0.4  # probability of furniture from which a cell deserves a piece
_ACCESSORY_EFFORT = 3  # they get few sweeps, and are cheap to draw
_COARSE_STRIDE, _FINE_STRIDE = 0.5, 0.25  # metres


class Refiner:
    """Refines rooms furnished from one catalog."""

    def __init__(self, catalog: Catalog, weights: Weights | None = None) -> None:
        habits = Cooccurrence(catalog)
        self._per_room, self._tables = habits.per_room, AssetTables.of(catalog, habits)
        self._options, self._weights = Options(catalog.assets), weights or Weights()
        kinds = [CLASS_OF.get(asset.category) for asset in catalog.assets]
        self._kinds = np.array([CLASSES.index(kind) if kind else NOBODY for kind in kinds])
        self._is_accessory = np.array([kind in ACCESSORIES for kind in kinds])

    def refine(
        self, starts: list[Candidate], cues: Cues, coarse: Array, fine: Array, effort: Effort
    ) -> list[Candidate]:
        """The finalists, from evidence on the coarse and the fine grid. The same cues give the same result."""
        seed_moves(cues.seed)
        fit, steps = self._fit(cues, coarse), effort.steps
        attainable, surfaces = self._attainable(cues, coarse)
        field = [_Contender(start, _STIFFNESS[cues.depth_is_measured]) for start in starts]
        for sweep, count in enumerate(effort.contenders):
            field = _leaders(field, count)
            for each in field:
                if sweep:
                    improve_pieces(fit, each.draft, 0, steps, _COARSE_STRIDE)
                self._furnish(fit, each, steps)
                explain_pixels(fit, each.draft, attainable.copy(), surfaces, steps // 16, steps)
                each.objective = improve_room(fit, each.drafts, steps // 2)
        fit = fit._replace(evidence=fine, base=_layer_for(fine), layer=_layer_for(fine), meshes=True)
        return [self._finished(fit, each, steps) for each in _leaders(field, effort.finalists)]

    def _furnish(self, fit: Fit, contender: _Contender, steps: int) -> None:
        """The catalog room gives first guesses for the detections, and what the photo hides."""
        offered = contender.start.pieces
        lay_base(fit, contender.draft, NOBODY)
        explain_targets(fit, contender.draft, False, offered, self._kinds[offered["asset"]], steps)
        adopt(fit, contender.draft, offered[~self._is_accessory[offered["asset"]]], steps)

    def _finished(self, fit: Fit, contender: _Contender, steps: int) -> Candidate:
        contender.regrid(planes.FINE_GRID)
        draft, offered = contender.draft, contender.start.pieces
        improve_pieces(fit, draft, 0, steps // 2, _FINE_STRIDE)
        furniture = int(draft["count"])
        lay_base(fit, draft, NOBODY)
        on_proxies, kinds = fit._replace(meshes=False), self._kinds[offered["asset"]]
        explain_targets(on_proxies, draft, True, offered, kinds, _ACCESSORY_EFFORT * steps)
        improve_pieces(fit, draft, furniture, steps // 2, _FINE_STRIDE)
        return contender.candidate(objective(fit, draft) - lay_base(fit, draft, NOBODY))

    def _fit(self, cues: Cues, evidence: Array) -> Fit:
        counts = cues.room_type_odds @ self._per_room
        return Fit(
            self._tables,
            self._weights,
            targets_of(cues, believed_detections(cues), self._options),
            self._options.table(counts),
            -np.log(counts.clip(*_COUNTS) / _COUNTS[1]),
            float(cues.room_type_odds[~np.isin(ROOM_TYPES, FITTED_ROOMS)].sum()),
            evidence,
            base=_layer_for(evidence),
            layer=_layer_for(evidence),
            points=new_scratch(self._tables.triangles),
            meshes=False,
        )

    def _attainable(self, cues: Cues, evidence: Array) -> tuple[Array, Array]:
        """Per cell: roughly what the right piece would earn there, and that piece's class."""
        stocked = self._options.stocked[BY_SURFACE:]
        surfaces = ((cues.classes + 1e-6) * stocked[:, None, None]).argmax(axis=0)
        earned = np.take_along_axis(evidence[planes.CLASSES :], surfaces[None], 0)[0]
        earned += np.linalg.norm(evidence[planes.PIECE_NORMALS : planes.PIECE_NORMALS + 3], axis=0)
        likely = cues.classes[stocked].sum(axis=0) > _LIKELY
        return np.where(likely, earned * np.float32(1 - _SLACK), np.float32(-1)), surfaces


def _layer_for(evidence: Array) -> Array:
    return planes.new_layer(*size_of(evidence[0]))


class _Contender:
    """A draft with working space beside it, and the search's find that it began from."""

    def __init__(self, start: Candidate, stiffness: float) -> None:
        self.start, self.objective = start, 0.0
        self.drafts = np.zeros(2, DRAFT)
        self.draft = draft = self.drafts[0]
        draft["stiffness"], draft["first_height"] = stiffness, start.viewpoint.camera.position[2]
        draft["stage"] = pack_views([start.viewpoint], *planes.COARSE_GRID)[0]
        draft["open"] = [face not in (*start.viewpoint.room.seen, *start.viewpoint.held) for face in FACES]
        draft["held"] = [face in start.viewpoint.held for face in FACES]
        draft["block_count"] = len(blocks := start.viewpoint.room.block_bounds)
        draft["blocks"][: len(blocks)] = blocks
        draft["stage"]["bounds"][:FLOOR] += draft["open"][:FLOOR] * np.tile((-_OPEN_BY, _OPEN_BY), 2)

    def regrid(self, grid: tuple[int, int]) -> None:
        view = pack_views([self.start.viewpoint], *grid)[0]
        for name in ("projection", "rays"):
            self.draft["stage"][name] = view[name]

    def candidate(self, prior: float) -> Candidate:
        view, old = self.draft["stage"], self.start.viewpoint
        room = RoomBox.of_bounds(view["bounds"], self.draft["blocks"][: self.draft["block_count"]], old.room.seen)
        camera = replace(old.camera, position=view["eye"].astype(float))
        viewpoint = replace(old, camera=camera, room=room, depth_scale=float(view["depth_scale"]))
        pieces = self.draft["pieces"][: self.draft["count"]].copy()
        return Candidate(viewpoint, pieces, prior + old.prior, self.start.room)


def _leaders(field: list[_Contender], count: int) -> list[_Contender]:
    """Before the first sweep, they keep the search's order."""
    return sorted(field, key=lambda each: each.objective and -each.objective - each.start.viewpoint.prior)[:count]
