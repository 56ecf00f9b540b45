"""glTF and GLB. What trimesh would misread in silence is first rewritten as plain glTF."""

import base64
import io
import json
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from trimesh.exchange.gltf import load_gltf

from dollhouse.errors import UnusableModelError
from dollhouse.meshes.parts import Geometry, Node, Part, gathered
from dollhouse.meshes.readers import meshopt
from dollhouse.meshes.references import MOST_BYTES, References
from dollhouse.scene.arrays import Array

_MESHOPT, _UV_TRANSFORM, _INSTANCING = "EXT_meshopt_compression", "KHR_texture_transform", "EXT_mesh_gpu_instancing"
_UNDERSTOOD = {
    _MESHOPT,
    _UV_TRANSFORM,
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_materials_pbrSpecularGlossiness",
    "EXT_texture_webp",
}
_LOOKS = re.compile("_(materials?|texture|lights?|xmp|animation)_")  # in the names of extensions that shape nothing
_STRIP, _FAN = 5, 6
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_UNSIGNED, _FLOAT, _JSON_AT = 5125, 5126, 20

_Tree = dict[str, Any]


def read_gltf(content: bytes, references: References) -> Geometry:
    """The default scene, at rest."""
    tree, binary = _split(content)
    needed = {*tree.get("extensionsRequired", ()), *{_INSTANCING} & set(tree.get("extensionsUsed", ()))}
    looks = set(filter(_LOOKS.search, needed - _UNDERSTOOD))
    references.lost.extend(f"The glTF extension {name} is not read, so it may look plainer." for name in looks)
    tree["extensionsRequired"] = sorted(needed - looks)
    if unknown := ", ".join(sorted(needed - _UNDERSTOOD - looks)):
        raise UnusableModelError(f"It needs the glTF extension {unknown}, which is not read. Export it without.")
    if sum(accessor["count"] for accessor in tree.get("accessors", ())) > MOST_BYTES // 4:
        raise UnusableModelError("It has too many vertices. Simplify or split it.")
    views = _views(tree, binary, references)
    _make_plain(tree, views)
    _list_triangles(tree, views)
    for image in tree.get("images", ()):
        if not image.get("uri", "data:").startswith("data:"):
            references.picture(image["uri"])  # trimesh passes over a missing one in silence
    tree["buffers"] = [{"uri": f"#{number}"} for number in range(len(views))]
    for number, view in enumerate(tree.get("bufferViews", ())):
        view |= {"buffer": number, "byteOffset": 0, "byteLength": len(views[number])}
    for node in tree.get("nodes", ()):
        node.pop("camera", None)  # trimesh drops such a node's children

    class Files:
        def __getitem__(self, uri: str) -> bytes:
            return views[int(uri[1:])] if uri.startswith("#") else references[uri]

    loaded = load_gltf(io.BytesIO(json.dumps(tree).encode()), resolver=Files())
    return Geometry(gathered(_parts(loaded)), "y", 1.0)


def _split(content: bytes) -> tuple[_Tree, bytes]:
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    total, length = struct.unpack_from("<2I", content, 8)
    if total > len(content):
        raise ValueError("it is cut short")
    return json.loads(content[_JSON_AT : _JSON_AT + length]), content[_JSON_AT + length + 8 :]


def _views(tree: _Tree, binary: bytes, references: References) -> list[bytes]:
    buffers: dict[int, bytes] = {}
    views = []
    for view in tree.get("bufferViews", ()):
        packed = view.pop("extensions", {}).get(_MESHOPT)
        number, start, length = ((packed or view).get(key, 0) for key in ("buffer", "byteOffset", "byteLength"))
        if number not in buffers:
            uri = tree["buffers"][number].get("uri", "")
            embedded = uri.startswith("data:")
            buffers[number] = (
                base64.b64decode(uri.partition(",")[2]) if embedded else references[uri] if uri else binary
            )
        if len(content := buffers[number][start : start + length]) < length:
            raise ValueError("a buffer is cut short")
        views.append(meshopt.decode(content, packed) if packed else content)
    return views


def _make_plain(tree: _Tree, views: list[bytes]) -> None:
    """Give primitives float attributes in place of normalised and sparse ones, with texture transforms applied."""
    for primitive in (primitive for mesh in tree.get("meshes", ()) for primitive in mesh["primitives"]):
        attributes = primitive["attributes"]
        material = tree["materials"][primitive["material"]] if "material" in primitive else {}
        texture = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
        if (layer := f"TEXCOORD_{texture.get('texCoord', 0)}") in attributes:
            attributes["TEXCOORD_0"] = attributes[layer]
        for name in attributes.keys() & {"POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0"}:
            accessor = tree["accessors"][attributes[name]]
            transform = name == "TEXCOORD_0" and texture.get("extensions", {}).get(_UV_TRANSFORM)
            if "sparse" in accessor or (
                "bufferView" in accessor and (transform or accessor["componentType"] != _FLOAT)
            ):
                values = _values(accessor, tree, views)
                attributes[name] = _added(_transformed(values, transform) if transform else values, _FLOAT, tree, views)


def _list_triangles(tree: _Tree, views: list[bytes]) -> None:
    """In place of strips and fans."""
    for primitive in (primitive for mesh in tree.get("meshes", ()) for primitive in mesh["primitives"]):
        if primitive.get("mode") in (_STRIP, _FAN):
            order = np.arange(tree["accessors"][primitive["attributes"]["POSITION"]]["count"])[:, None]
            order = _values(tree["accessors"][primitive["indices"]], tree, views) if "indices" in primitive else order
            i = np.arange(len(order) - 2)
            corners = (0 * i, i + 1, i + 2) if primitive.pop("mode") == _FAN else (i, i + 1 + i % 2, i + 2 - i % 2)
            primitive["indices"] = _added(order[np.transpose(corners).ravel()], _UNSIGNED, tree, views)


def _added(values: Array, kind: int, tree: _Tree, views: list[bytes]) -> int:
    """The number of a new accessor."""
    views.append(values.astype(_TYPES[kind]).tobytes())
    tree.setdefault("bufferViews", []).append({})
    shape = {"count": len(values), "type": list(_WIDTHS)[values.shape[1] - 1]}
    tree["accessors"].append({"bufferView": len(views) - 1, "componentType": kind} | shape)
    return len(tree["accessors"]) - 1


def _values(accessor: _Tree, tree: _Tree, views: list[bytes]) -> Array:
    def stored(place: _Tree, kind: int, count: int, width: int) -> Array:
        dtype, view = np.dtype(_TYPES[kind]), place["bufferView"]
        strides = tree["bufferViews"][view].get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((count, width), dtype, views[view], place.get("byteOffset", 0), strides)

    kind, count, width = accessor["componentType"], accessor["count"], _WIDTHS[accessor["type"]]
    values = (
        stored(accessor, kind, count, width).astype(float) if "bufferView" in accessor else np.zeros((count, width))
    )
    if sparse := accessor.get("sparse"):
        rows = stored(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)[:, 0]
        values[rows] = stored(sparse["values"], kind, sparse["count"], width)
    return (values / np.iinfo(_TYPES[kind]).max).clip(-1) if accessor.get("normalized") else values


def _transformed(uv: Array, transform: _Tree) -> Array:
    cos, sin = np.cos(angle := transform.get("rotation", 0)), np.sin(angle)
    return uv * transform.get("scale", 1) @ [[cos, -sin], [sin, cos]] + transform.get("offset", 0)


def _parts(loaded: _Tree) -> Iterator[Part]:
    """trimesh lists each node after its parent, and each at most once for a parent."""
    places: dict[str, tuple[tuple[Node, ...], Array]] = {loaded["base_frame"]: ((), np.eye(4))}
    for edge in loaded["graph"]:
        path, matrix = places[edge["frame_from"]]
        name = edge["frame_to"]
        path, matrix = places[name] = (*path, Node(name, name)), matrix @ edge["matrix"]
        if "faces" in (mesh := loaded["geometry"].get(edge.get("geometry"), {})):
            visual = mesh.get("visual")
            colors = visual.vertex_attributes.get("color") if visual else mesh.get("vertex_colors")
            skin = visual and visual.material, mesh.get("vertex_normals"), visual and visual.uv, _opaque_bytes(colors)
            yield Part(path, mesh["vertices"], mesh["faces"], *skin).moved(matrix[:3, :3], matrix[:3, 3])


def _opaque_bytes(colors: Array | None) -> Array | None:
    if colors is None:
        return None
    shares = colors[:, :3] / (np.iinfo(colors.dtype).max if colors.dtype.kind in "iu" else 1)
    return np.c_[shares.clip(0, 1) * 255, np.full(len(colors), 255)].round().astype(np.uint8)
