"""The schedule of refinement: several starts race on proxies, and the leaders are finished on real meshes."""

from dataclasses import replace

import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.cues.cues import Cues
from dollhouse.matching.candidates import Candidate
from dollhouse.matching.refinement.climbing import add_pieces, improve_pieces
from dollhouse.matching.refinement.draft import DRAFT, Easel, lay_base
from dollhouse.matching.refinement.moves import seed_moves
from dollhouse.matching.refinement.stock import take_stock
from dollhouse.matching.refinement.walls import improve_room
from dollhouse.matching.settings import Effort
from dollhouse.render import planes
from dollhouse.render.records import pack_views
from dollhouse.render.triangles import new_scratch
from dollhouse.scene.arrays import Array, size_of, vector
from dollhouse.scene.box import FACES, FLOOR
from dollhouse.scene.categories import Surface

_OPEN_BY = 3.0  # metres by which unseen walls are moved out, so that they constrain nothing
_PIECE_COST = 0.003  # of any piece
_RARITY_COST = 0.0015  # for each factor e by which its kind is rare in this type of room
_STIFFNESS = {False: 5.0, True: 200.0}  # against resizing the room, by whether its depth was measured
_SLACK = 0.35  # share of a cell's best possible earnings that no real piece is expected to reach


class Refiner:
    """Refines rooms furnished from one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        habits = Cooccurrence(catalog)
        self._per_room, self._stock = habits.per_room, take_stock(catalog, habits)

    def refine(
        self, starts: list[Candidate], cues: Cues, coarse: Array, fine: Array, effort: Effort
    ) -> list[Candidate]:
        """The finalists, from evidence on the coarse and the fine grid. The same cues give the same result."""
        seed_moves(cues.seed)
        costs = _PIECE_COST - _RARITY_COST * np.log((cues.room_type_odds @ self._per_room).clip(0.005, 0.3) / 0.3)
        easel, stock = self._easel(coarse, costs, meshes=False), self._stock
        attainable, surfaces = self._attainable(cues, coarse)
        field = [_Racer(start, _STIFFNESS[cues.depth_is_measured]) for start in starts]
        for count in effort.contenders:
            field = sorted(field, key=lambda racer: -racer.objective)[:count]
            for racer in field:
                improve_pieces(stock, easel, racer.drafts[0], effort.steps, 0.5)
                add_pieces(stock, easel, racer.drafts[0], attainable.copy(), surfaces, effort.steps // 16, effort.steps)
                racer.finish_sweep(improve_room(stock, easel, racer.drafts, effort.steps // 2))
        field = sorted(field, key=lambda racer: -racer.objective)[: effort.finalists]
        easel = self._easel(fine, costs, meshes=True)
        for racer in field:
            racer.regrid(planes.FINE_GRID)
            improve_pieces(stock, easel, racer.drafts[0], effort.steps, 0.2)
            racer.finish_sweep(improve_room(stock, easel, racer.drafts, effort.steps // 8))
        return [racer.candidate(lay_base(stock, easel, racer.drafts[0], -1)) for racer in field]

    def _easel(self, evidence: Array, costs: Array, meshes: bool) -> Easel:
        base, layer = (planes.new_layer(*size_of(evidence[0])) for _ in range(2))
        return Easel(evidence, base, layer, new_scratch(self._stock.triangles), costs, meshes)

    def _attainable(self, cues: Cues, evidence: Array) -> tuple[Array, Array]:
        """Per cell: roughly what the right piece would earn there, and that piece's class."""
        stocked = (self._stock.lots[:, 0] >= 0) & (np.arange(len(Surface)) != Surface.CLUTTER)
        surfaces = (cues.classes + 1e-6 * stocked[:, None, None]) * stocked[:, None, None]
        surfaces = surfaces.argmax(axis=0)
        earned = np.take_along_axis(evidence[planes.CLASSES :], surfaces[None], 0)[0]
        earned += np.linalg.norm(evidence[planes.PIECE_NORMALS : planes.PIECE_NORMALS + 3], axis=0)
        likely = cues.classes[stocked].sum(axis=0) > 0.4
        return np.where(likely, earned * np.float32(1 - _SLACK), np.float32(-1)), surfaces


class _Racer:
    """A draft, with working space, and the viewpoint that it began from."""

    def __init__(self, start: Candidate, stiffness: float) -> None:
        self._viewpoint, self._room, self.objective = start.viewpoint, start.room, 0.0
        self.drafts = np.zeros(2, DRAFT)
        draft = self.drafts[0]
        draft["stiffness"] = stiffness
        draft["stage"] = pack_views([start.viewpoint], *planes.COARSE_GRID)[0]
        draft["open"] = [face not in start.viewpoint.room.seen for face in FACES]
        draft["stage"]["bounds"][:FLOOR] += draft["open"][:FLOOR] * np.tile((-_OPEN_BY, _OPEN_BY), 2)
        draft["count"], draft["first_height"] = len(start.pieces), start.viewpoint.camera.position[2]
        draft["pieces"][: len(start.pieces)] = start.pieces[::-1]  # sweeps run backwards, so the first piece goes first

    def finish_sweep(self, objective: float) -> None:
        self.objective = objective + self._viewpoint.prior

    def regrid(self, grid: tuple[int, int]) -> None:
        view = pack_views([self._viewpoint], *grid)[0]
        for name in ("projection", "rays"):
            self.drafts[0]["stage"][name] = view[name]

    def candidate(self, score: float) -> Candidate:
        draft, old = self.drafts[0], self._viewpoint
        view = draft["stage"]
        room = replace(old.room, min=vector(view["bounds"][::2]), max=vector(view["bounds"][1::2]))
        camera = replace(old.camera, position=view["eye"].astype(float))
        viewpoint = replace(old, camera=camera, room=room, depth_scale=float(view["depth_scale"]))
        return Candidate(viewpoint, draft["pieces"][: draft["count"]].copy(), self.objective - score, self._room)
