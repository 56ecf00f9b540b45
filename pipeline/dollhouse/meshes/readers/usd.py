"""USD and USDZ, through Pixar's package."""

import posixpath
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from dollhouse.errors import UnusableModelError, missing_extra
from dollhouse.meshes.materials import linear_bytes, painted
from dollhouse.meshes.parts import Geometry, Node, Part, gathered
from dollhouse.meshes.polygons import indexed_part, triangulated
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

try:
    from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdUtils
except ImportError as error:
    raise UnusableModelError(str(missing_extra("Reading USD", "usd"))) from error

_LAYERS = (".usd", ".usda", ".usdc", ".usdz")
_MOST_LAYERS = 1000
_TIME = Usd.TimeCode.EarliestTime()
_TO_SRGB = 1 / 2.2


def read_usd(content: bytes, references: References) -> Geometry:
    """What is visible, at its earliest time."""
    with tempfile.TemporaryDirectory() as scratch:
        copies = _Copies(Path(scratch))
        stage = Usd.Stage.Open(copies.layer(content, references))
        material = cache(lambda path: _material(UsdShade.Material(stage.GetPrimAtPath(path)), copies))
        parts = gathered(_parts(stage, material))
    metres = UsdGeom.GetStageMetersPerUnit(stage) if UsdGeom.StageHasAuthoredMetersPerUnit(stage) else None
    return Geometry(parts, UsdGeom.GetStageUpAxis(stage).lower(), metres)


class _Copies:
    """USD follows any path. So it gets copies of the layers, whose paths lead only to one another."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._layers = scratch, dict[tuple[bytes, str], str]()
        self.files: dict[str, tuple[References, str]] = {}
        """Those that are no layers, by the names that stand for them."""

    def layer(self, content: bytes, references: References) -> str:
        if content.startswith(b"PK"):
            references = references.into(content)
            root = next(name for name in references.members if name.lower().endswith(_LAYERS[:3]))
            content, references = references[root], references.beside(root)
        if (key := (content, references.folder)) not in self._layers:
            if len(self._layers) == _MOST_LAYERS:
                raise UnusableModelError(f"It has over {_MOST_LAYERS:,} layers. Flatten it.")
            original, copy = (self._scratch / f"{len(self._layers)}-{name}.usd" for name in ("original", "copy"))
            self._layers[key] = copy.as_posix()
            original.write_bytes(content)
            layer = Sdf.Layer.OpenAsAnonymous(str(original))
            layer.Traverse("/", lambda path: path.IsPrimPath() and layer.GetPrimAtPath(path).ClearInfo("clips"))
            UsdUtils.ModifyAssetPaths(layer, lambda path: self._instead_of(path, references))
            layer.Export(str(copy))
        return self._layers[key]

    def _instead_of(self, path: str, references: References) -> str:
        if posixpath.splitext(path)[1].lower() in _LAYERS:
            return self.layer(references[path], references.near(path))
        self.files[name := f"file-{len(self.files)}"] = references, path
        return name


def _parts(stage: Any, material: Any) -> Iterator[Part]:
    places = UsdGeom.XformCache(_TIME)
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        if not (shown := UsdGeom.Imageable(prim)) or shown.ComputeVisibility(_TIME) == "invisible":
            continue
        if shown.ComputePurpose() in ("default", "render"):
            matrix = np.array(places.GetLocalToWorldTransform(prim))
            yield from (part.moved(matrix[:3, :3].T, matrix[3, :3]) for part in _own_parts(prim, material))


def _own_parts(prim: Any, material: Any) -> Iterator[Part]:
    path = tuple(Node(str(step), step.name) for step in prim.GetPath().GetPrefixes())

    def bound(holder: Any) -> Any:
        found, _ = UsdShade.MaterialBindingAPI(holder).ComputeBoundMaterial()
        return material(found.GetPath()) if found else None

    if prim.IsA(UsdGeom.Mesh):
        layers, polygons = _layers(UsdGeom.Mesh(prim))
        skins, skin_of = [bound(prim)], np.zeros(polygons.max(initial=0) + 1, int)
        for subset in UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets():
            skin_of[np.isin(np.arange(len(skin_of)), subset.GetIndicesAttr().Get(_TIME))] = len(skins)
            skins.append(bound(subset.GetPrim()))
        for number in np.unique(skin_of[polygons]):
            names = [name for name in layers if name != "colors" or not skins[number]]
            own = {name: (layers[name][0], layers[name][1][skin_of[polygons] == number]) for name in names}
            yield indexed_part(path, own, skins[number])
    elif prim.GetTypeName() in ("Cube", "Sphere", "Cylinder"):
        solid = _solid(prim)
        yield Part(path, np.array(solid.vertices), np.array(solid.faces), bound(prim))
    elif prim.IsA(UsdGeom.Boundable) and prim.GetTypeName() in ("PointInstancer", "NurbsPatch", "Cone", "Capsule"):
        raise UnusableModelError(f"It holds a {prim.GetTypeName()}, which is not read. Export it as plain meshes.")


def _solid(prim: Any) -> trimesh.Trimesh:
    size, radius, height, axis = (
        prim.GetAttribute(name).Get(_TIME) if prim.HasAttribute(name) else None
        for name in ("size", "radius", "height", "axis")
    )
    if axis:
        return trimesh.creation.cylinder(radius, segment=np.outer((-0.5, 0.5), np.eye(3)["XYZ".index(axis)]) * height)
    return trimesh.creation.box((size,) * 3) if size else trimesh.creation.icosphere(2, radius)


def _layers(mesh: Any) -> tuple[dict[str, tuple[Array, Array]], Array]:
    """For `indexed_part`; and the polygon of each triangle."""
    points = np.array(mesh.GetPointsAttr().Get(_TIME) or (), float).reshape(-1, 3)
    counts = np.array(mesh.GetFaceVertexCountsAttr().Get(_TIME) or (), int)
    indices = np.array(mesh.GetFaceVertexIndicesAttr().Get(_TIME) or (), int)
    corners, polygons = triangulated(points[indices], counts)
    corners = corners[:, ::-1] if mesh.GetOrientationAttr().Get() == "leftHanded" else corners
    where = {"faceVarying": corners, "uniform": polygons[:, None].repeat(3, axis=1), "constant": 0 * corners}
    layers = {"vertices": (points, indices[corners])}
    if normals := mesh.GetNormalsAttr().Get(_TIME):
        layers["normals"] = np.array(normals, float), where.get(mesh.GetNormalsInterpolation(), indices[corners])
    for variable in UsdGeom.PrimvarsAPI(mesh).FindPrimvarsWithInheritance()[::-1]:
        name = {"displayColor": "colors", "normals": "normals"}.get(variable.GetPrimvarName())
        if name or variable.GetTypeName() in (Sdf.ValueTypeNames.TexCoord2fArray, Sdf.ValueTypeNames.Float2Array):
            values = np.array(variable.ComputeFlattened(_TIME), float)
            values = linear_bytes(values**_TO_SRGB) if name == "colors" else values
            layers[name or "uv"] = values, where.get(variable.GetInterpolation(), indices[corners])
    return layers, polygons


def _material(material: Any, copies: _Copies) -> Any:
    """Of its preview surface, if it has one."""

    def source(shader: Any, name: str) -> Any:
        return next(iter(given.GetValueProducingAttributes()), None) if (given := shader.GetInput(name)) else None

    if not (surface := material.ComputeSurfaceSource()[0]):
        return None
    diffuse, opacity, picture = source(surface, "diffuseColor"), source(surface, "opacity"), None
    if diffuse and diffuse.Get() is None and (file := source(UsdShade.Shader(diffuse.GetPrim()), "file")):
        references, name = copies.files[file.Get().path]
        picture = references.picture(name)
    color = np.array(diffuse.Get() if diffuse and diffuse.Get() is not None else (0.6,) * 3) ** _TO_SRGB
    return painted(material.GetPrim().GetName(), color.tolist(), picture, (opacity and opacity.Get()) or 1.0)
