"""COLLADA, through pycollada: trimesh would lose the hierarchy, the unit and the up axis."""

import io
import itertools
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import collada
import numpy as np

from dollhouse.errors import UnusableModelError
from dollhouse.meshes.materials import open_picture, painted
from dollhouse.meshes.parts import MOST_NODES, Geometry, Node, Part, gathered
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

_LINES = re.compile(rb"<(lines|linestrips)\b(?:[^>]*/>|.*?</\1>)", re.DOTALL)  # assimp's crash pycollada; none is used


def read_collada_archive(content: bytes, _: References) -> Geometry:
    """A `.kmz` or `.zae` file: the document that its index names, or else its first."""
    archive = References.inside(content)
    documents = [name for name in archive.members if name.lower().endswith(".dae") and "/." not in f"/{name}"]
    if not documents:
        raise UnusableModelError("The archive holds no .dae file. Export it again, with its 3D model.")
    index = (archive.find("manifest.xml") or archive.find("doc.kml") or b"").decode(errors="replace")
    name = max(documents, key=lambda name: name in index)
    return read_collada(archive[name], archive.beside(name))


def read_collada(content: bytes, references: References) -> Geometry:
    document = collada.Collada(io.BytesIO(_LINES.sub(b"", content)), ignore=[collada.common.DaeError])
    if (scene := document.scene or next(iter(document.scenes), None)) is None:
        raise ValueError(document.errors[0] if document.errors else "it has no scene")
    material, visits = cache(lambda found: _material(found, references)), itertools.count()

    def walk(node: Any, path: tuple[Node, ...], matrix: Array) -> Iterator[Part]:
        if (number := next(visits)) > MOST_NODES:
            raise UnusableModelError(f"It has over {MOST_NODES:,} nodes. Simplify or split it.")
        if isinstance(node, collada.scene.NodeNode):
            yield from walk(node.node, path, matrix)
        elif isinstance(node, collada.scene.Node):
            inner = (*path, Node(number, node.xmlnode.get("name") or node.id or ""))
            for child in node.children:
                yield from walk(child, inner, matrix @ node.matrix)
        elif isinstance(node, collada.scene.GeometryNode | collada.scene.ControllerNode):
            geometry = node.geometry if hasattr(node, "geometry") else node.controller.geometry
            bound = {item.symbol: item.target for item in node.materials}
            for primitive in geometry.primitives:
                if len(primitive):
                    skin = material(bound[primitive.material]) if primitive.material in bound else None
                    yield _part(primitive, path, skin).moved(matrix[:3, :3], matrix[:3, 3])

    parts = gathered(part for node in scene.nodes for part in walk(node, (), np.eye(4)))
    return Geometry(parts, (document.assetInfo.upaxis or "Y")[0].lower(), document.assetInfo.unitmeter or 1.0)


def _part(primitive: Any, path: tuple[Node, ...], material: Any) -> Part:
    """COLLADA indexes positions, normals and texture places apart; here each distinct triple is a vertex."""
    triangles = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
    layers = {"vertices": (triangles.vertex, triangles.vertex_index)}
    if triangles.normal is not None:
        layers["normals"] = triangles.normal, triangles.normal_index
    if len(triangles.texcoordset):
        layers["uv"] = triangles.texcoordset[0], triangles.texcoord_indexset[0]
    corners = np.stack([index.ravel() for _, index in layers.values()], axis=1)
    distinct, faces = np.unique(corners, axis=0, return_inverse=True)
    arrays = {name: values[distinct[:, i]].astype(float) for i, (name, (values, _)) in enumerate(layers.items())}
    return Part(path, faces=faces.reshape(-1, 3), material=material, **arrays)


def _material(material: Any, references: References) -> Any:
    diffuse = material.effect.diffuse
    if isinstance(diffuse, collada.material.Map):
        return painted(material.name, picture=open_picture(references.find(diffuse.sampler.surface.image.path)))
    return painted(material.name, diffuse or (0.8, 0.8, 0.8))
