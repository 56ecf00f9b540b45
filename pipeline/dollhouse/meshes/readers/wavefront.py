"""OBJ files, which state neither their unit nor their up axis."""

import io
from functools import cache
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

from dollhouse.meshes.materials import painted
from dollhouse.meshes.parts import Geometry, Node, Part, gathered
from dollhouse.meshes.references import References


def read_obj(content: bytes, references: References, named: bool = True) -> Geometry:
    """With one group for each `o` or `g` line, if `named`."""
    text = io.StringIO(content.decode("utf-8-sig", "replace"))
    by_object = b"\no " in content or content.startswith(b"o ")
    loaded = load_obj(text, references, split_objects=named and by_object, split_groups=named and not by_object)
    known: dict[int, Any] = {}
    material = cache(lambda key: _material(known[key]))
    parts = []
    for name, mesh in loaded.get("geometry", {}).items():
        visual, colors = mesh["visual"], mesh.get("vertex_colors")
        given = visual.material if visual and getattr(visual.material, "name", None) else None
        known[id(given)] = given
        group = name.rpartition(f"_{given.name}")[0] or name if given else name
        faces = np.asarray(mesh["faces"])
        faces = np.concatenate([faces[:, [0, i, i + 1]] for i in range(1, faces.shape[1] - 1)] or [faces[:0]])
        colors = None if colors is None else np.c_[colors[:, :3].clip(0, 1) ** 2.2, np.ones(len(colors))] * 255
        skin = mesh.get("vertex_normals"), visual and visual.uv, None if colors is None else colors.astype(np.uint8)
        parts.append(Part((Node(group, group),), mesh["vertices"][:, :3], faces, material(id(given)), *skin))
    return Geometry(gathered(parts))


def _material(simple: Any) -> Any:
    if simple is None:
        return None
    opacity = float(simple.kwargs.get("d", ["1"])[-1])
    return painted(simple.name, simple.diffuse / 255, simple.image, opacity)
