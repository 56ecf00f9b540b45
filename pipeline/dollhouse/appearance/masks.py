"""Which pixels of a photo show each piece, and which the bare room."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from dollhouse.appearance.guided_filter import GuidedFilter
from dollhouse.appearance.watermarks import lettering
from dollhouse.cues.cues import Cues
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.categories import ARE_KIN, SHELL, SURFACE_OF, Surface
from dollhouse.scene.furnished import Scene

ROOM = -1
"""In a map of pieces."""

_NEAR, _FAR, _FAR_SHARE = 1.0, 6.0, 0.4  # coarse cells by which a drawn outline may be off, and how often by the more
_UNHEEDED = 0.1  # what a drawn class keeps where the cues deny it
_SHARPNESS = 3
_IN_THE_WAY = 0.4  # the chance of clutter, which includes people, from which a pixel is kept out of textures
_ITS_CLASS = 0.55
_MARGIN = 5  # fine pixels round clutter


@dataclass(frozen=True, eq=False)
class Masks:
    """For a scene's first camera. Maps span the whole photo, on the fine grid of `guide`."""

    scene: Scene
    cues: Cues
    photo: Array
    margin: int = 3
    """Fine pixels by which pieces are widened, where they hide a surface."""

    @cached_property
    def guide(self) -> GuidedFilter:
        return GuidedFilter(self.photo)

    @cached_property
    def classes(self) -> Array:
        """The cues' classes on the coarse grid; 0 on a border round the picture."""
        u, v = ((np.arange(count) + 0.5) / count for count in self.guide.size)
        maps = self.cues.at(self.cues.classes, u[None], v[:, None])
        return np.array([cv2.blur(one.astype(np.float32), (3, 3)) for one in maps])

    @cached_property
    def bare(self) -> Buffers:
        """The room without its furniture."""
        return draw(self.scene.emptied(), *size_of(self.guide.pixels))

    @cached_property
    def pieces(self) -> Array:
        """The number of the piece at each pixel, or `ROOM`: as drawn, but moved to the cues and the photo's edges."""
        drawn = draw(self.scene, *self.guide.size).pieces.clip(ROOM)
        numbers, kin = np.unique(drawn).tolist(), np.tensordot(ARE_KIN, self.classes, 1)
        room = self.classes[SHELL].sum(axis=0) + self.classes[Surface.CLUTTER] / 2
        agreements = (room if n == ROOM else kin[SURFACE_OF[self.scene.objects[n].category]] for n in numbers)
        claims = np.array([_spread(drawn == n) * (next(agreements) + _UNHEEDED) for n in numbers]) ** _SHARPNESS
        best, pieces = (
            np.zeros(self.guide.pixels.shape[:2], np.float32),
            np.full(self.guide.pixels.shape[:2], ROOM, "i2"),
        )
        for number, claim in zip(numbers, claims / claims.sum(axis=0), strict=True):
            window, share = self.guide(claim)
            np.copyto(pieces[window], number, where=share > best[window])
            np.maximum(best[window], share, out=best[window])
        return pieces

    @cached_property
    def clutter(self) -> Array:
        """People, watermarks, and whatever else no piece stands for."""
        things = self.guide.whole(self.classes[Surface.CLUTTER] + 1 - self.classes.sum(axis=0)) > _IN_THE_WAY
        return widened(things | lettering(self.guide.pixels), _MARGIN)

    @cached_property
    def _uncovered(self) -> Array:
        return ~(widened(self.pieces != ROOM, self.margin) | self.clutter)

    @cached_property
    def _of_class(self) -> list[Array]:
        return [~widened(self.guide.whole(chances) < _ITS_CLASS, 3) for chances in self.classes[SHELL]]

    def face(self, number: int) -> Array:
        """Where the photo shows that face of the layout itself; for an opening, whatever is seen through it."""
        layout, shown = self.scene.layout, (self.bare.faces == number) & self._uncovered
        return shown if number > layout.ceiling_face else shown & self._of_class[layout.face_surfaces[number]]

    def piece(self, number: int) -> Array:
        """Where it shows a piece that lies flat on the room."""
        others = widened((self.pieces != number) & (self.pieces != ROOM), self.margin)
        alone = draw(replace(self.scene, objects=(self.scene.objects[number],)), *self.bare.size).furnished
        return alone & self._of_class[SURFACE_OF[self.scene.objects[number].category]] & ~(others | self.clutter)


def widened(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((pixels, pixels), np.uint8)).view(bool)


def _spread(mask: Array) -> Array:
    near, far = (cv2.GaussianBlur(mask.astype(np.float32), (0, 0), cells) for cells in (_NEAR, _FAR))
    return (1 - _FAR_SHARE) * near + _FAR_SHARE * far
