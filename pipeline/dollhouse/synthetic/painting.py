"""Quick, varied pictures of a scene, drawn by the fine tier. They teach the network lenses that its photos lack."""

import cv2
import numpy as np

from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout, Opening, Wall
from dollhouse.scene.shell import face_coordinates

PAINTED_CLASSES = ("picture", "rug")
"""What `paint` puts on walls and floors, although the scene has no such thing."""

_BRIGHTEST = 245  # of nine tenths of a picture: a camera would not let its walls burn out
_TEXELS = 640  # along a side of a face: about 7 mm each


def paint(buffers: Buffers, rng: np.random.Generator, texels: Array | None = None) -> Array:
    """An (rows, columns, 3) uint8 sRGB picture with random finishes and light.

    `texels` are the colours of the pieces' own textures, as `draw_textured` gives them.
    """
    scene = buffers.scene
    points = buffers.points().astype(np.float32)
    normals = buffers.normals @ scene.camera.rotation.astype(np.float32)
    layout, pieces = scene.layout, [_tinted(item.mesh.colors, rng) for item in scene.objects]
    colors = np.concatenate([np.zeros((layout.face_count, 3)), *pieces])
    picture = colors.astype(np.float32)[buffers.faces] * _grain(points, rng)[..., None]
    if texels is not None:
        picture = np.where(np.isnan(texels), picture, texels)
    for face, texture in enumerate(room_textures(layout, rng, _TEXELS)):
        shown = buffers.faces == face
        u, v = (face_coordinates(layout, face, points[shown]) * _TEXELS).astype(int).clip(0, _TEXELS - 1).T
        picture[shown] = texture[v, u]
    light = _light(points, normals, np.array(layout.max), rng) * _openness(buffers.depth)
    light *= min(
        _BRIGHTEST * rng.uniform(0.85, 1.05) / float(np.quantile(picture[::8, ::8] * light[::8, ::8, None], 0.9)), 1.0
    )
    light[np.isin(buffers.faces, np.flatnonzero(np.equal(layout.face_kinds, "window")))] = rng.uniform(0.9, 1.15)
    picture *= light[..., None]
    return cv2.GaussianBlur(picture.clip(0, 255).astype(np.uint8), (0, 0), 0.7)


def room_textures(layout: Layout, rng: np.random.Generator, texels: int) -> list[Array]:
    """A square uint8 texture for each of the layout's faces; its columns and rows follow `face_coordinates`."""
    paint_color = rng.uniform(150, 245) + rng.normal(0, rng.choice((5, 12)), 3)
    trim = np.full(3, 245.0) if rng.random() < 0.75 else _wood(rng)
    walls = {wall: _wall(layout, wall, paint_color, trim, rng, texels) for wall in layout.walls}
    floor, ceiling = _floor(np.subtract(layout.max, layout.min), rng, texels), rng.uniform(215, 250)
    textures = [*walls.values(), floor, np.full((texels, texels, 3), ceiling, np.float32)]
    textures += [walls[layout.wall_of(opening)] for opening in layout.openings]
    return [texture.clip(0, 255).astype(np.uint8) for texture in textures]


def _wood(rng: np.random.Generator) -> Array:
    return np.array([1.0, rng.uniform(0.62, 0.85), rng.uniform(0.4, 0.62)]) * rng.uniform(80, 215)


def _noise(rng: np.random.Generator, cells: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    noise = cv2.resize(rng.normal(size=cells).astype(np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.atleast_3d(noise)


def _floor(size: Array, rng: np.random.Generator, texels: int) -> Array:
    y, x = np.meshgrid(*(np.linspace(0, size[axis], texels) for axis in (1, 0)), indexing="ij")
    shape = (texels, texels)
    if rng.random() < 0.35:  # carpet
        floor = (rng.uniform(90, 200) * np.array([1, 0.94, 0.85])) * (1 + 0.04 * _noise(rng, (200, 200), shape))
    else:
        planks = rng.random() < 0.7
        across, along = (rng.uniform(0.08, 0.2), 1.3) if planks else (rng.uniform(0.3, 0.6),) * 2
        x, y = (x, y) if rng.random() < 0.5 else (y, x)
        strip, u = np.divmod(x / across, 1)
        board, v = np.divmod(y / along + planks * strip * 0.37, 1)
        shade = rng.normal(1, 0.07, (64, 64))[strip.astype(int) % 64, board.astype(int) % 64]
        shade *= 1 - 0.3 * (np.minimum(u * across, v * along) < 0.008)
        floor = shade[..., None] * (_wood(rng) if planks else rng.uniform(120, 225) + rng.normal(0, 8, 3))
    if rng.random() < 0.3:
        rug = floor[tuple(slice(*(rng.uniform((0.2, 0.55), (0.4, 0.8)) * texels).astype(int)) for _ in "yx")]
        rug[:] = rng.uniform(70, 190) + rng.normal(0, 14, 3) + 14 * _noise(rng, (24, 24), rug.shape)
    return floor


class _Canvas:
    """A wall's texture, addressed in metres along the wall and above the floor."""

    def __init__(self, texture: Array, length: float, height: float) -> None:
        self._texture, self._texels_per_metre = texture, len(texture) / np.array([[height], [length]])

    def __call__(self, left: float, right: float, low: float, high: float, inset: float = 0.0) -> Array:
        metres = np.array([[low, high], [left, right]]) + inset * np.array([1, -1])
        rows, columns = (metres * self._texels_per_metre).astype(int).clip(0)
        return self._texture[slice(*rows), slice(*columns)]


def _wall(layout: Layout, wall: Wall, color: Array, trim: Array, rng: np.random.Generator, texels: int) -> Array:
    texture = color * rng.uniform(0.97, 1.03) * (1 + 0.012 * _noise(rng, (6, 6), (texels, texels)))
    area = _Canvas(texture, wall.length, layout.height)
    area(0, wall.length, 0, 0.1)[:] = trim
    spans = [wall.span(opening) for opening in layout.openings_in(wall)]
    left = rng.uniform(0.1, 2.0)
    while (right := left + rng.uniform(0.4, 1.0)) < wall.length - 0.1:
        if all(right < low - 0.1 or high + 0.1 < left for low, high in spans):
            top = rng.uniform(1.7, 2.1)
            area(left, right, 1.3, top)[:] = _wood(rng) * 0.5
            _blotch(area(left, right, 1.3, top, inset=0.05), 140, 45, rng)
        left = right + rng.uniform(0.3, 3.0)
    for opening, span in zip(layout.openings_in(wall), spans, strict=True):
        _opening(area, opening, span, trim, rng)
    return texture if wall.direction.sum() > 0 else texture[:, ::-1]


def _opening(area: _Canvas, opening: Opening, span: tuple[float, float], trim: Array, rng: np.random.Generator) -> None:
    (left, right), whole = span, (*span, opening.bottom, opening.top)
    area(*whole, inset=-0.06 if opening.kind == "passage" else 0)[:] = trim * 0.9
    if opening.kind == "window":
        _blotch(area(*whole, inset=0.06), np.array([235, 245, 250]) * rng.uniform(0.9, 1.1), 22, rng)
        for bar in np.linspace(left, right, 2 + int(right - left + 0.3))[1:-1]:
            area(bar - 0.02, bar + 0.02, opening.bottom, opening.top)[:] = trim * 0.8
    elif opening.kind == "door":
        leaf = trim if rng.random() < 0.7 else _wood(rng)
        area(left, right, -1, opening.top, inset=0.05)[:] = leaf * 0.6
        area(left, right, -1, opening.top, inset=0.06)[:] = leaf
        for low in (0.0, 0.9):
            area(left, right, low, low + 1.1, inset=0.18)[:] = leaf * 0.9
        area(left + 0.09, left + 0.17, 0.98, 1.02)[:] = 90


def _blotch(patch: Array, color: Array | float, spread: float, rng: np.random.Generator) -> None:
    if patch.size:
        patch[:] = color + spread * (_noise(rng, (5, 5), patch.shape) + 0.3 * _noise(rng, (3, 3, 3), patch.shape))


def _tinted(colors: Array, rng: np.random.Generator) -> Array:
    return colors * rng.uniform(0.75, 1.15) + rng.normal(0, 10, 3)


def _grain(points: Array, rng: np.random.Generator) -> Array:
    waves = rng.normal(0, rng.uniform(5, 40), (3, 4)).astype(np.float32)
    return 1 + rng.uniform(0, 0.04) * np.sin(points @ waves).sum(axis=-1)


def _light(points: Array, normals: Array, size: Array, rng: np.random.Generator) -> Array:
    light = np.full(points.shape[:2], rng.uniform(0.55, 0.8), np.float32)
    for lamp in rng.uniform((0.1, 0.1, 0.45), 0.9, (2, 3)) * size:
        toward = lamp.astype(np.float32) - points
        distance = np.sqrt(np.einsum("ijk,ijk->ij", toward, toward))
        light += 0.45 * np.einsum("ijk,ijk->ij", toward, normals).clip(0) / distance / (1 + distance / 4)
    return light


def _openness(depth: Array) -> Array:
    """Darkens what lies behind its surroundings, as a stand-in for soft shadows."""
    surroundings = cv2.GaussianBlur(depth, (0, 0), depth.shape[1] / 60)
    return 1 - (2.5 * (depth / surroundings - 1)).clip(0, 0.3)
