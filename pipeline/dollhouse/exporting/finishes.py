"""Physically based materials for the parts of a model."""

import tomllib
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor
from trimesh.visual.material import PBRMaterial

from dollhouse.io.files import SHIPPED
from dollhouse.meshes.materials import face_colors
from dollhouse.meshes.parts import Part
from dollhouse.scene.arrays import Array
from dollhouse.scene.color import Color, color_of, to_linear

SOFT = ("fabric", "accent", "linen")
"""The finishes that have no sharp edges."""

_ROUGHNESS = dict.fromkeys(SOFT, 0.95) | {"wood": 0.55, "paint": 0.5, "stone": 0.35, "dark": 0.5, "leaf": 0.6}
_ROUGHNESS |= {"metal": 0.35, "ceramic": 0.15, "glass": 0.1, "silver": 0.1}
_MATT = 0.85
_METALLIC = {"metal": 0.5, "silver": 0.5}  # a photo's colour already holds half of what a metal reflects

UNSEEN = PBRMaterial("cut away", baseColorFactor=(0, 0, 0, 0), alphaMode="MASK", metallicFactor=0.0)
"""Of the outer skin of walls and ceilings: they are closed solids, and still let a viewer outside look in."""


@cache
def _palette() -> dict[Color, str]:
    shades = tomllib.loads((SHIPPED / "furniture.toml").read_text(encoding="utf-8"))["palette"]
    return {ImageColor.getrgb(code): finish for finish, codes in shades.items() for code in codes}


def finish_of(catalog_color: Array) -> str:
    """What a part of a built-in piece is made of, by the colour that the catalog gave it."""
    return _palette().get(tuple(catalog_color.tolist()), "matt")


@lru_cache(maxsize=256)
def material(finish: str, color: Color) -> Any:
    result = PBRMaterial(
        f"{finish} #{bytes(color).hex()}",
        baseColorFactor=np.r_[to_linear(color), 1],
        roughnessFactor=_ROUGHNESS.get(finish, _MATT),
        metallicFactor=_METALLIC.get(finish, 0.0),
    )
    result.srgb = color  # trimesh keeps 8 linear bits, which are too few for dark colours
    return result


def photographed(pixels: Array) -> Any:
    return PBRMaterial("photo", baseColorTexture=_as_is(pixels, "JPEG"), roughnessFactor=_MATT, metallicFactor=0.0)


def in_one_material(parts: list[Part]) -> list[Part]:
    """Parts of plain materials, with their colours at their vertices and their finishes in a row of texels."""
    linear = [
        to_linear(part.material.srgb) * (1 if part.colors is None else part.colors[:, :3] / 255) for part in parts
    ]
    lightest = color_of(np.max([np.atleast_2d(own).max(axis=0) for own in linear], axis=0).clip(1e-3))
    shared = material("matt", lightest).copy()
    texels = [[(0, part.material.roughnessFactor, part.material.metallicFactor) for part in parts]]
    shared.metallicRoughnessTexture = _as_is(np.multiply(texels, 255).round().astype(np.uint8), "PNG")
    shared.name, shared.srgb, shared.roughnessFactor, shared.metallicFactor = (
        f"#{bytes(lightest).hex()}",
        lightest,
        1.0,
        1.0,
    )
    result = []
    for number, (part, own) in enumerate(zip(parts, linear, strict=True)):
        colors = np.insert(np.broadcast_to(255 * own / to_linear(lightest), part.vertices.shape), 3, 255, axis=1)
        uv = np.full((len(colors), 2), ((number + 0.5) / len(parts), 0.5))
        result.append(replace(part, material=shared, uv=uv, colors=colors.round().clip(0, 255).astype(np.uint8)))
    return result


def _as_is(pixels: Array, file_format: str) -> Image.Image:
    picture = Image.fromarray(pixels)
    picture.format, picture.info = file_format, {"shrunk": True}
    return picture


def mean_color(part: Part) -> Color:
    """For formats that take one colour in place of a material."""
    return getattr(part.material, "srgb", None) or color_of(to_linear(face_colors(part)).mean(axis=0))
