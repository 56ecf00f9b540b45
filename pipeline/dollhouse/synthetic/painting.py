"""Quick, varied pictures of a scene, drawn by the fine tier. They teach the network lenses that its photos lack."""

import cv2
import numpy as np

from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.layout import Layout
from dollhouse.scene.shell import face_coordinates

PAINTED_CLASSES = ("door", "window", "picture", "rug", "passage")
"""What `paint` puts on walls and floors, although the scene has no such thing."""

_TEXELS = 640  # along a side of a face: about 7 mm each


def paint(buffers: Buffers, rng: np.random.Generator, texels: Array | None = None) -> Array:
    """An (rows, columns, 3) uint8 sRGB picture with random finishes, wall fittings and light.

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
    picture *= (_light(points, normals, np.array(layout.max), rng) * _openness(buffers.depth))[..., None]
    return cv2.GaussianBlur(picture.clip(0, 255).astype(np.uint8), (0, 0), 0.7)


def room_textures(layout: Layout, rng: np.random.Generator, texels: int) -> list[Array]:
    """A square uint8 texture for each of the layout's faces; its columns and rows follow `face_coordinates`."""
    paint_color = rng.uniform(150, 245) + rng.normal(0, rng.choice((5, 12)), 3)
    trim = np.full(3, 245.0) if rng.random() < 0.75 else _wood(rng)
    textures = [_wall(wall.length, layout.height, paint_color, trim, rng, texels) for wall in layout.walls]
    textures.append(_floor(np.subtract(layout.max, layout.min), rng, texels))
    plain_colors = [rng.uniform(215, 250), *[trim] * len(layout.openings)]  # of the ceiling, and then the openings
    textures += [np.full((texels, texels, 3), color, np.float32) for color in plain_colors]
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


def _wall(length: float, height: float, color: Array, trim: Array, rng: np.random.Generator, texels: int) -> Array:
    wall = color * (1 + 0.012 * _noise(rng, (6, 6), (texels, texels)))

    def area(left: float, right: float, low: float, high: float) -> Array:
        rows, columns = (np.array([[low, high], [left, right]]) / [[height], [length]] * texels).astype(int).clip(0)
        return wall[slice(*rows), slice(*columns)]

    area(0, length, 0, 0.1)[:] = trim
    left = rng.uniform(0.1, 1.0)
    while (right := left + rng.uniform(0.5, 1.5)) < length - 0.1:
        kind = rng.choice(("window", "door", "picture", "picture", "nothing"))
        low, high = {"window": (rng.uniform(0.7, 1.1), 2.1), "door": (-0.1, 2.08)}.get(
            kind, (1.3, rng.uniform(1.7, 2.1))
        )
        right = min(right, left + 0.95) if kind != "window" else right
        if kind != "nothing":
            area(left, right, low, high)[:] = _wood(rng) * 0.5 if kind == "picture" else trim * 0.93
            inner = area(left + 0.06, right - 0.06, low + 0.06, high - 0.06)
            base, spread = {"window": (np.array([235, 245, 250]), 22), "door": (trim, 1)}.get(kind, (140, 45))
            inner[:] = base + spread * (_noise(rng, (5, 5), inner.shape) + 0.3 * _noise(rng, (3, 3, 3), inner.shape))
        if kind == "window":
            area((left + right) / 2 - 0.02, (left + right) / 2 + 0.02, low, high)[:] = trim * 0.8
        for z in (0.2, 1.1) if kind == "door" else ():
            area(left + 0.2, right - 0.2, z, z + 0.75)[:] = trim * 0.9
        left = right + rng.uniform(0.2, 1.2)
    return wall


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
