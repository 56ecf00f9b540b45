"""FBX, STL and PLY, through assimp."""

import base64
import re
import struct
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from dollhouse.meshes.materials import linear_bytes, painted
from dollhouse.meshes.parts import Geometry, Node, Part, gathered
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

SUFFIXES = (".fbx", ".stl", ".ply")

_STEPS = assimp_py.Process_Triangulate | assimp_py.Process_JoinIdenticalVertices | assimp_py.Process_GlobalScale
_STEPS |= assimp_py.Process_SortByPType | assimp_py.Process_TransformUVCoords
_BASE_COLOR = 12  # assimp's number for the texture of a physically based material
_BINARY_PICTURE = re.compile(rb"RelativeFilenameS.{4}([^\0]{1,600}?).{12,24}\x07ContentR(.{4})", re.DOTALL)
_TEXT_PICTURE = re.compile(rb'RelativeFilename: "([^"]*)"\s*Content:((?:[\s,]*"[^"]*")+)')


def read_with_assimp(suffix: str, content: bytes, references: References) -> Geometry:
    """assimp reads only files. It gets one alone in a folder, and never looks for a texture."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / f"model{suffix}").write_bytes(content)
        try:
            scene = assimp_py.import_file(str(path), _STEPS)
        except RuntimeError as error:
            raise ValueError(str(error).rpartition("': ")[2]) from None
    material = cache(lambda number: _material(scene.materials[number], content, references))

    def walk(node: Any, path: tuple[Node, ...], matrix: Array) -> Iterator[Part]:
        matrix = matrix @ node.transformation
        path = path if "$Assimp" in node.name else (*path, Node(id(node), node.name))  # it adds nodes for pivots
        for mesh in (scene.meshes[number] for number in node.mesh_indices):
            if mesh.num_indices == 3 * mesh.num_faces > 0:
                is_plain = suffix != ".fbx" and not mesh.texcoords
                part = _part(mesh, path, None if is_plain else material(mesh.material_index))
                yield part.moved(matrix[:3, :3], matrix[:3, 3])
        for child in node.children:
            yield from walk(child, path, matrix)

    parts = gathered(walk(scene.root_node, (), np.eye(4)))
    return Geometry(parts, "y", 1.0) if suffix == ".fbx" else Geometry(parts)


def _part(mesh: Any, path: tuple[Node, ...], material: Any) -> Part:
    def rows(values: Any) -> Array:
        return np.array(values, float).reshape(mesh.num_vertices, -1)

    normals = rows(mesh.normals) if mesh.normals else None
    uv = rows(mesh.texcoords[0])[:, :2] if mesh.texcoords else None
    colors = linear_bytes(rows(mesh.colors[0])) if mesh.colors and material is None else None
    return Part(path, rows(mesh.vertices), np.array(mesh.indices, int).reshape(-1, 3), material, normals, uv, colors)


def _material(said: dict[str, Any], content: bytes, references: References) -> Any:
    picture, textures = None, said.get("TEXTURES", {})
    if names := textures.get(assimp_py.TextureType_DIFFUSE) or textures.get(_BASE_COLOR):
        picture = references.picture(names[0], _embedded(names[0], content))
    return painted(said.get("NAME"), said.get("COLOR_DIFFUSE", (0.8,) * 3), picture, said.get("OPACITY") or 1.0)


def _embedded(name: str, content: bytes) -> bytes | None:
    """A picture inside an FBX file, which assimp's binding does not hand over."""
    wanted = re.split(rb"[/\\]", name.encode())[-1]
    for found in _BINARY_PICTURE.finditer(content):
        if wanted in found[0] and (length := struct.unpack("<I", found[2])[0]):
            return content[found.end() : found.end() + length]
    for found in _TEXT_PICTURE.finditer(content):
        if found[1].endswith(wanted):
            return b"".join(map(base64.b64decode, re.findall(rb'"([^"]*)"', found[2])))
    return None
