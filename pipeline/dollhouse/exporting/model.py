"""A scene as parts with materials, for any 3D format."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from dollhouse.appearance.atlas import Atlas
from dollhouse.appearance.shades import side_shares
from dollhouse.appearance.textures import Texture
from dollhouse.exporting.finishes import SOFT, UNSEEN, finish_of, material, photographed
from dollhouse.exporting.joinery import Board, boards, view_through
from dollhouse.exporting.masonry import Solid, skirting, solids
from dollhouse.exporting.palette import SHELL_COLORS
from dollhouse.meshes.detail import parts_of
from dollhouse.meshes.parts import Part, resized
from dollhouse.scene.arrays import Array
from dollhouse.scene.color import to_linear
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Opening, Wall
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.shell import QUAD

_SMOOTH, _SMOOTH_IF_SOFT = np.cos(np.radians([40, 75]))  # between a face and the mean of those round its corner
_APART = 0.0004  # metres by which each part lies within the one before it, so that no two share a plane and flicker


class Model:
    """Without textures, it holds none of the photos' pixels. Shades become colours of vertices."""

    def __init__(self, scene: Scene, textures: Mapping[str, Texture], shades: Mapping[str, Array]) -> None:
        self.scene, self.atlas, self._shades = scene, Atlas.of(textures), shades
        self.photo = photographed(self.atlas.pixels)
        """The material of all that has a texture."""

    @cached_property
    def faces(self) -> dict[str, list[Part]]:
        """The layout's, by name and in the world frame."""
        layout, faces = self.scene.layout, {}
        for name, kind, solid in zip(layout.face_names, layout.face_kinds, solids(layout), strict=False):
            faces[name] = list(self._of_solid(name, kind, solid))
        for wall in layout.walls:
            faces[wall.name] += self._of_boards(wall.name, wall, skirting(layout, wall))
        for name, opening in layout.named_openings.items():
            faces[name] = self._of_opening(name, opening, layout.wall_of(opening))
        return {name: [part for part in parts if len(part.faces)] for name, parts in faces.items()}

    def piece(self, item: Placement) -> list[Part]:
        """In its own frame. A user's product keeps its materials."""
        if item.model:
            return parts_of(item.model, item.mesh)
        mesh, parts = item.shared_mesh, []
        colors, ranks = item.part_colors or mesh.part_colors.tolist(), mesh.part_areas.argsort().argsort()
        for (own, solids_), rank, usual, color in zip(_shaded(mesh), ranks, mesh.part_colors, colors, strict=True):
            part = own.moved(np.diag(np.subtract(item.size, 2 * _APART * rank) / mesh.size))
            if item.name in self.atlas.textures:
                parts.append(self._textured(item.name, part, item.to_world(part.vertices)))
            elif item.name in self._shades and own.normals is not None:
                shades = np.einsum("vs,vsc->vc", side_shares(own.normals), self._shades[item.name][solids_])
                parts.append(_tinted(part, finish_of(usual), shades.round().astype(int)))
            else:
                parts.append(replace(part, material=material(finish_of(usual), tuple(color))))
        return resized(parts, item.size)

    def _of_solid(self, name: str, kind: str, solid: Solid) -> Iterator[Part]:
        yield self._surface(name, solid.inner, "wood" if kind == "floor" else "matt", SHELL_COLORS[kind], is_main=True)
        section = material("matt", SHELL_COLORS["section"])
        yield _flat(solid.rim, UNSEEN if kind == "ceiling" else section)
        yield _flat(solid.outer, section if kind == "floor" else UNSEEN)

    def _of_opening(self, name: str, opening: Opening, wall: Wall) -> list[Part]:
        """A photo of one shows its own bars and handle, and what lies beyond a passage."""
        if name not in self.atlas.textures:
            return self._of_boards(name, wall, boards(opening, wall))
        own = self._of_boards(name, wall, (it for it in boards(opening, wall) if it.part not in ("bar", "handle")))
        beyond = [] if opening.kind != "passage" else [_flat(view_through(opening, wall)[QUAD], None)]
        return own + [self._textured(name, part, part.vertices) for part in beyond]

    def _of_boards(self, name: str, wall: Wall, all_boards: Iterable[Board]) -> list[Part]:
        by_part: dict[str, list[Array]] = {}
        for board in all_boards:
            by_part.setdefault(board.part, []).append(board.quads(wall)[:, QUAD].reshape(-1, 3, 3))
        finishes = {"pane": "glass", "handle": "metal"}
        return [
            self._surface(name, np.concatenate(own), finishes.get(part, "paint"), SHELL_COLORS[part], part == "leaf")
            for part, own in by_part.items()
        ]

    def _surface(self, name: str, triangles: Array, finish: str, usual: tuple[int, ...], is_main: bool) -> Part:
        """With the face's texture or else, if it is its main part, with its colour."""
        part = _flat(triangles, material(finish, self.scene.face_colors.get(name, usual) if is_main else usual))
        return self._textured(name, part, part.vertices) if name in self.atlas.textures else part

    def _textured(self, name: str, part: Part, in_world: Array) -> Part:
        return replace(part, material=self.photo, uv=self.atlas.uv(name, in_world))


def _tinted(part: Part, finish: str, colors: Array) -> Part:
    """With those sRGB colours at its vertices, which can only darken the material's."""
    lightest = colors.max(axis=0).clip(1)
    factors = np.insert(to_linear(colors) / to_linear(lightest), 3, 1, axis=1)
    return replace(
        part, material=material(finish, tuple(lightest.tolist())), colors=(255 * factors).round().astype("u1")
    )


def _flat(triangles: Array, own_material: object) -> Part:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]).repeat(3, axis=0)
    return Part((), triangles.reshape(-1, 3), np.arange(len(normals)).reshape(-1, 3), own_material, normals)


@lru_cache(maxsize=1024)
def _shaded(mesh: Mesh) -> list[tuple[Part, Array]]:
    """Its parts, with a vertex for each distinct pairing of corner and normal; and each vertex's solid."""
    corners, normals = mesh.faces.ravel(), mesh.normals.repeat(3, axis=0)
    around = np.zeros(mesh.vertices.shape)
    np.add.at(around, corners, normals * mesh.areas.repeat(3)[:, None] ** 0.5)
    around = (around / np.linalg.norm(around, axis=1, keepdims=True).clip(1e-12))[corners]
    sharpest = np.ones(len(mesh.vertices))
    np.minimum.at(sharpest, corners, (around * normals).sum(axis=1))
    limits = np.array([_SMOOTH_IF_SOFT if finish_of(color) in SOFT else _SMOOTH for color in mesh.part_colors])
    normals = np.where((sharpest[corners] > limits[mesh.parts].repeat(3))[:, None], around, normals)
    _, first, faces = np.unique(np.c_[corners, normals.round(3)], axis=0, return_index=True, return_inverse=True)
    whole = Part((), mesh.vertices[corners[first]], faces.reshape(-1, 3), normals=normals[first])
    faces, solid_of = whole.faces, mesh.solids[first // 3]
    chosen = (mesh.parts == part for part in range(len(mesh.part_colors)))
    return [(whole.only(own), solid_of[np.unique(faces[own])]) for own in chosen]
