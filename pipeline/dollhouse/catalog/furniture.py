"""Generating furniture from the definitions in `furniture.toml`."""

import tomllib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ImageColor
from pydantic import BaseModel, Field

from dollhouse.catalog.assets import BUILT_IN, USUAL_STRETCH, Asset, Mount
from dollhouse.catalog.shapes import BUILDERS
from dollhouse.catalog.shapes.joinery import Joinery, Span
from dollhouse.io.files import SHIPPED
from dollhouse.scene.categories import SURFACE_OF


class Family(BaseModel, frozen=True, extra="forbid"):
    """One table of `furniture.toml`: the ranges from which `count` pieces are drawn."""

    category: str
    builder: str
    count: int
    width: Span
    depth: Span | None = None
    """If left out, the depth equals the width."""
    height: Span
    mount: Mount = "floor"
    stretch: float = Field(USUAL_STRETCH, ge=1)
    handed: bool = False
    """Whether each piece also comes as its mirror image."""
    styles: dict[str, list[bool | int | float | str]] = {}


def generate_furniture(definitions: Path, seed: int) -> list[Asset]:
    """Every piece that the definitions describe. Editing one family leaves the others as they are."""
    tables = tomllib.loads(definitions.read_text(encoding="utf-8"))
    palette = {material: [ImageColor.getrgb(code) for code in codes] for material, codes in tables["palette"].items()}
    return [
        asset
        for kind, family in tables["family"].items()
        for asset in _members(kind, Family(**family), palette, np.random.default_rng([seed, zlib.crc32(kind.encode())]))
    ]


@cache
def families() -> dict[str, tuple[str, Mount]]:
    """The category and the mount of each built-in family."""
    tables = tomllib.loads((SHIPPED / "furniture.toml").read_text(encoding="utf-8"))["family"]
    return {kind: (family["category"], family.get("mount", "floor")) for kind, family in tables.items()}


def _members(
    kind: str, family: Family, palette: Mapping[str, Sequence[tuple[int, ...]]], rng: np.random.Generator
) -> Iterator[Asset]:
    def spread(span: Span) -> list[float]:
        return rng.permutation(np.linspace(*span, family.count)).round(2).tolist()

    widths = sorted(spread(family.width))
    depths, heights = spread(family.depth) if family.depth else widths, spread(family.height)
    turns = {name: rng.permutation(family.count) % len(options) for name, options in family.styles.items()}
    for number, size in enumerate(zip(widths, depths, heights, strict=True)):
        colors = {material: shades[int(rng.integers(len(shades)))] for material, shades in palette.items()}
        piece = Joinery(colors, SURFACE_OF[family.category], rng)
        BUILDERS[family.builder](piece, *size, **{name: family.styles[name][turns[name][number]] for name in turns})
        ids = [f"{kind}-{number + 1:02}{side}" for side in (("-left", "-right") if family.handed else ("",))]
        for side, (own, mirror) in enumerate(zip(ids, ids[::-1], strict=True)):
            shape = piece.finish(mirrored=side == 1)
            yield Asset(own, family.category, kind, BUILT_IN, family.mount, mirror, *shape, stretch=family.stretch)
