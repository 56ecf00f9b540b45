"""One stored room, in each format of an export."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Literal, NamedTuple

import numpy as np

from dollhouse.appearance.masks import ROOM, Masks
from dollhouse.appearance.shades import shades_of
from dollhouse.appearance.textures import textures_of
from dollhouse.cues.cues import Cues
from dollhouse.exporting.backdrop import backdrop
from dollhouse.exporting.coco import annotations
from dollhouse.exporting.ledger import AGREEMENT_FILE, USD_FILE
from dollhouse.exporting.maps import agreement_mask, encode
from dollhouse.exporting.mjcf import mjcf_files, mujoco
from dollhouse.exporting.model import Model
from dollhouse.exporting.scene_files import numbered, room_files, view_files
from dollhouse.exporting.units import Units
from dollhouse.matching.finishing import as_seen
from dollhouse.matching.refinement.draft import MOST_FITTED
from dollhouse.meshes.detail import detailed
from dollhouse.photos.decoding import WORKING_AREA
from dollhouse.render import cpu
from dollhouse.render.interface import Draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row

Format = Literal["scenes", "coco", "mjcf", "usd"]

_MOST_PIXELS = 4_000_000  # of a map of pieces that is drawn; that of a larger photo is enlarged
_MOST_TEXTURING = 8  # photos of one room


class Shot(NamedTuple):
    """One of a room's photos, as far as it is still there."""

    file: bytes | None
    cues: Cues | None


def check_installed(format: Format) -> None:
    """Before anything is written."""
    if format == "mjcf":
        mujoco()
    elif format == "usd":
        import_module("dollhouse.exporting.usd")


@dataclass(frozen=True, eq=False)
class RoomExport:
    """Without `textures`, no file holds any of the photos' pixels."""

    row: Row
    scene: Scene
    shots: Sequence[Shot]
    is_merged: bool
    textures: bool
    units: Units = "metric"

    def files(self, format: Format, draw: Draw) -> dict[str, bytes]:
        """Those of its folder, in the order in which they are to be written."""
        if format == "mjcf":
            return mjcf_files(self.model(is_shaded=False), self.row["room_type"])
        if format == "usd":
            from dollhouse.exporting.usd import to_usdz

            return {USD_FILE: to_usdz(self.model(is_shaded=False), self.row["room_type"])}
        files = dict[str, bytes]()
        for view, (file, cues) in enumerate(self.shots):
            seen = self.scene.from_view(view)
            own = {AGREEMENT_FILE: encode(agreement_mask(seen, cues), ".png")} if cues else {}
            if format == "scenes":
                own |= view_files(seen, self._pieces(view), file if self.textures else None, draw)
            files |= {numbered(name, view): content for name, content in own.items()}
        return files | (room_files(self.row, self.model(), self.is_merged, self.units) if format == "scenes" else {})

    def coco_lines(self, first_image: int) -> Iterator[str]:
        for view, image in enumerate(range(first_image, first_image + len(self.shots))):
            seen = as_seen(self.scene.from_view(view)) if len(self.shots) > 1 else self.scene
            for count, annotation in enumerate(annotations(detailed(seen), self._pieces(view)), image * MOST_FITTED):
                score = self.row["confidence"] if annotation["score"] is None else annotation["score"]
                yield json.dumps({"id": count, "image_id": image} | annotation | {"score": score})

    def model(self, is_shaded: bool = True) -> Model:
        shaping = (view for view, own in enumerate(self.scene.observations) if own.seen or not view)
        views = [masks for view in shaping if self.textures and (masks := self._masks(view))][:_MOST_TEXTURING]
        return Model(self.scene, textures_of(self.scene, views), shades_of(self.scene, views) if is_shaded else {})

    @cached_property
    def _kept_masks(self) -> dict[int, Masks]:
        return {}

    def _masks(self, view: int) -> Masks | None:
        (file, cues), seen = self.shots[view], self.scene.from_view(view)
        if view not in self._kept_masks and file and cues:
            self._kept_masks[view] = Masks(detailed(seen), cues, backdrop(file, seen, WORKING_AREA))
        return self._kept_masks.get(view)

    def _pieces(self, view: int) -> Array:
        """Snapped to the photo's edges, if it is still there."""
        if masks := self._masks(view):
            return masks.pieces
        seen = detailed(self.scene.from_view(view))
        size = np.array([seen.camera.width, seen.camera.height])
        return cpu.draw(seen, *np.ceil(size * min(1, np.sqrt(_MOST_PIXELS / size.prod()))).astype(int)).pieces.clip(
            ROOM
        )
