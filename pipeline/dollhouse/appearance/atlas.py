"""All of a room's textures in one picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from dollhouse.appearance.textures import Texture
from dollhouse.scene.arrays import Array, size_of

_WIDTH = 1024
_BLOCK = 16  # JPEG codes colours in such blocks, which no two textures share
_RIM = 4  # texels of each texture's edge are repeated, for filtering


@dataclass(frozen=True, eq=False)
class Atlas:
    """`corners` are the columns and rows in `pixels` at which the textures start."""

    textures: Mapping[str, Texture]
    corners: Mapping[str, tuple[int, int]]
    pixels: Array

    @classmethod
    def of(cls, textures: Mapping[str, Texture]) -> Self:
        """Each, from the tallest down, goes where the skyline is lowest."""
        skyline, corners, padded = np.zeros(_WIDTH // _BLOCK, int), {}, {}
        for name, texture in sorted(textures.items(), key=lambda pair: -len(pair[1].pixels)):
            ends = [(_RIM, _RIM + -(side + 2 * _RIM) % _BLOCK) for side in texture.pixels.shape[:2]]
            padded[name] = np.pad(texture.pixels, (*ends, (0, 0)), "edge")
            blocks = padded[name].shape[1] // _BLOCK
            tops = np.lib.stride_tricks.sliding_window_view(skyline, blocks).max(axis=1)
            first = int(tops.argmin())
            corners[name] = first * _BLOCK + _RIM, int(tops[first]) + _RIM
            skyline[first : first + blocks] = tops[first] + len(padded[name])
        pixels = np.full((max(skyline.max(), 1), _WIDTH, 3), 128, np.uint8)
        for name, (left, top) in corners.items():
            columns, rows = size_of(padded[name])
            pixels[top - _RIM :, left - _RIM :][:rows, :columns] = padded[name]
        return cls(textures, corners, pixels)

    def uv(self, name: str, points: Array) -> Array:
        """(N, 2), with v upwards, for (N, 3) world points on or before that texture's sheet."""
        sheet, pixels = self.textures[name]
        shares = (self.corners[name] + sheet.coordinates(points).clip(0, 1) * size_of(pixels)) / size_of(self.pixels)
        return shares * (1, -1) + (0, 1)
