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
from dollhouse.meshes.materials import painted
from dollhouse.meshes.parts import MOST_NODES, Geometry, Node, Part, gathered
from dollhouse.meshes.polygons import indexed_part, triangulated
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

_LINES = re.compile(rb"<(lines|linestrips)\b(?:[^>]*/>|.*?</\1>)", re.DOTALL)  # assimp's crash pycollada; none is used
_LOOKS = re.compile(rb"(</?)(library_effects|library_materials|library_images|bind_material)\b")
_NAMED = ("material", "effect", "image")
_HOLES = {rb"</?ph>": b"", rb"<h>": b'<p hole="">', rb"</h>": b"</p>"}


def read_collada_archive(content: bytes, references: References) -> Geometry:
    """A `.kmz` or `.zae` file: the document that its index names, or else its first."""
    archive = references.into(content)
    documents = [name for name in archive.members if name.lower().endswith(".dae") and "/." not in f"/{name}"]
    if not documents:
        raise UnusableModelError("The archive holds no .dae file. Export it again, with its 3D model.")
    index = (archive.find("manifest.xml") or archive.find("doc.kml") or b"").decode(errors="replace")
    name = max(documents, key=lambda name: name in index)
    return read_collada(archive[name], archive.beside(name))


def read_collada(content: bytes, references: References) -> Geometry:
    """pycollada drops a face that has a hole, and a mesh whose material it cannot read. So it is shown neither."""
    content = _LOOKS.sub(rb"\1hidden_\2", _LINES.sub(b"", content))
    for tag, instead in _HOLES.items():
        content = re.sub(tag, instead, content)
    document = collada.Collada(io.BytesIO(content), ignore=[collada.common.DaeError])
    if (scene := document.scene or next(iter(document.scenes), None)) is None:
        raise ValueError(document.errors[0] if document.errors else "it has no scene")
    looks = {item.get("id"): item for item in document.xmlnode.iter() if item.tag in map(document.tag, _NAMED)}
    material, visits = cache(lambda target: _material(looks, target, references)), itertools.count()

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
            bound = {it.get("symbol"): it.get("target") for it in node.xmlnode.findall(".//{*}instance_material")}
            for primitive in geometry.primitives:
                if len(primitive):
                    skin = material(bound.get(primitive.material) or f"#{primitive.material}")
                    yield _part(primitive, path, skin).moved(matrix[:3, :3], matrix[:3, 3])

    if document.errors and not document.geometries:
        raise ValueError(document.errors[0])
    parts = gathered(part for node in scene.nodes for part in walk(node, (), np.eye(4)))
    references.lost.extend(f"A part of it cannot be read ({error})." for error in document.errors[:3])
    return Geometry(parts, (document.assetInfo.upaxis or "Y")[0].lower(), document.assetInfo.unitmeter or 1.0)


def _part(primitive: Any, path: tuple[Node, ...], material: Any) -> Part:
    layers = {"vertices": (primitive.vertex, primitive.vertex_index)}
    if primitive.normal is not None:
        layers["normals"] = primitive.normal, primitive.normal_index
    if len(primitive.texcoordset):
        layers["uv"] = primitive.texcoordset[0], primitive.texcoord_indexset[0]
    corners: Any = slice(None)
    if hasattr(primitive, "vcounts"):
        holes = np.array(["hole" in ring.attrib for ring in primitive.xmlnode.findall("{*}p")])
        points = primitive.vertex[primitive.vertex_index]
        corners, _ = triangulated(points, primitive.vcounts, holes if holes.any() else None)
    return indexed_part(
        path, {name: (it.astype(float), index[corners]) for name, (it, index) in layers.items()}, material
    )


def _material(looks: dict[str, Any], target: str, references: References) -> Any:
    material = looks.get(target.removeprefix("#"))
    if material is None or (use := material.find("{*}instance_effect")) is None:
        return None
    if (effect := looks.get(use.get("url", "").removeprefix("#"))) is None:
        return None

    def numbers(path: str, *usual: float) -> list[float]:
        return list(map(float, effect.findtext(path, "").split() or usual))

    opacity, picture = 1.0, None
    if (transparent := effect.find(".//{*}transparent")) is not None:
        *tint, alpha = [*numbers(".//{*}transparent/{*}color", 1, 1, 1), 1][:4]
        mode, (amount,) = transparent.get("opaque", "A_ONE"), numbers(".//{*}transparency/{*}float", 1)
        amount *= alpha if mode.startswith("A_") else sum(tint) / 3
        opacity = (amount if mode.endswith("ONE") else 1 - amount) or 1.0  # exporters disagree; none means invisible
    if (texture := effect.find(".//{*}diffuse/{*}texture")) is not None:
        picture = references.picture(_file_of(texture.get("texture", ""), effect, looks))
    return painted(material.get("name"), numbers(".//{*}diffuse/{*}color", 0.8, 0.8, 0.8), picture, opacity)


def _file_of(name: str, effect: Any, looks: dict[str, Any]) -> str:
    """A texture names an image: directly, through a sampler (1.5), or through a sampler and a surface (1.4)."""
    parameters = {item.get("sid"): item for item in effect.findall(".//{*}newparam")}
    while (item := parameters.pop(name, None)) is not None:
        use = item.find(".//{*}instance_image")
        said = item.findtext(".//{*}source") or item.findtext(".//{*}init_from", "")
        name = (said if use is None else use.get("url", "")).strip().removeprefix("#")
    source = looks[name].find(".//{*}init_from") if name in looks else None
    return name if source is None else "".join(source.itertext()).strip()
