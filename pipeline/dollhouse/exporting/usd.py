"""A scene as USDZ, for simulators and for phones' AR."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from dollhouse.errors import missing_extra
from dollhouse.exporting.finishes import UNSEEN, mean_color
from dollhouse.exporting.model import Model
from dollhouse.exporting.physics import Body, bodies_of, entangled, room_shapes
from dollhouse.meshes.materials import shrink_textures
from dollhouse.meshes.parts import FROM_Y_UP, Part
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, camera_names, turn_about_z
from dollhouse.scene.color import to_linear

try:
    from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdSemantics, UsdShade, UsdUtils, Vt
except ImportError as error:
    raise missing_extra("--format usd", "usd") from error

_APERTURE = 36.0  # only its ratio to the focal length matters
_TYPES = Sdf.ValueTypeNames


def to_usdz(model: Model, room_type: str) -> bytes:
    """Y up, as phones ask. Below the root, whose turn does that, all is in the world frame."""
    with tempfile.TemporaryDirectory() as scratch:
        writer, bodies = _Writer(Path(scratch)), bodies_of(model.scene, room_type)
        writer.frame("room", np.eye(3), np.zeros(3), "room")
        shapes, layout = room_shapes(model.scene.layout), model.scene.layout
        for (name, parts), kind in zip(model.faces.items(), layout.face_kinds, strict=True):
            writer.fill(writer.frame(f"room/{name}", np.eye(3), np.zeros(3), kind), parts, shapes.get(name, []))
        prims = {body: writer.body(body, model.piece(body.item)) for body in bodies}
        for one, other in entangled(bodies):
            UsdPhysics.FilteredPairsAPI.Apply(prims[one]).CreateFilteredPairsRel().AddTarget(prims[other].GetPath())
        for name, view in zip(camera_names(), model.scene.observations, strict=False):
            writer.camera(name, view.camera)
        return writer.packaged()


class _Writer:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._materials = scratch, dict[int, tuple[Any, Any]]()
        self._stage = stage = Usd.Stage.CreateNew(str(scratch / "scene.usdc"))
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        UsdPhysics.SetStageKilogramsPerUnit(stage, 1)
        stage.SetDefaultPrim(_posed(UsdGeom.Xform.Define(stage, "/scene"), FROM_Y_UP.T, np.zeros(3)))
        UsdPhysics.Scene.Define(stage, "/scene/physics")
        UsdGeom.Scope.Define(stage, "/scene/materials")

    def packaged(self) -> bytes:
        self._stage.Save()
        UsdUtils.CreateNewUsdzPackage(str(self._scratch / "scene.usdc"), str(package := self._scratch / "scene.usdz"))
        return package.read_bytes()

    def frame(self, path: str, rotation: Array, position: Array, label: str) -> Any:
        prim = _posed(UsdGeom.Xform.Define(self._stage, f"/scene/{path}"), rotation, position)
        UsdSemantics.LabelsAPI.Apply(prim, "class").CreateLabelsAttr([label])
        return prim

    def body(self, body: Body, parts: list[Part]) -> Any:
        item = body.item
        prim = self.frame(item.name, turn_about_z(item.yaw), np.array(item.center), item.category)
        if body.is_free:
            UsdPhysics.RigidBodyAPI.Apply(prim)
        mass = UsdPhysics.MassAPI.Apply(prim)
        mass.CreateMassAttr(body.mass)
        mass.CreateCenterOfMassAttr(Gf.Vec3f(*body.center_of_mass))
        self.fill(prim, parts, body.shapes)
        return prim

    def fill(self, prim: Any, parts: list[Part], shapes: list[Array]) -> None:
        for number, part in enumerate(part for part in parts if part.material is not UNSEEN):
            mesh = self._mesh(prim, f"part_{number}", part.vertices, part.faces)
            mesh.CreateDoubleSidedAttr(bool(part.material.doubleSided))
            if part.normals is not None:
                normals = part.normals / np.linalg.norm(part.normals, axis=1, keepdims=True).clip(1e-12)
                mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(normals))
            if part.uv is not None:
                places = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", _TYPES.TexCoord2fArray, UsdGeom.Tokens.vertex)
                places.Set(Vt.Vec2fArray.FromNumpy(part.uv[:, :2]))
            UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim()).Bind(self._material(part))
        for number, corners in enumerate(shapes):
            mesh = self._mesh(prim, f"collider_{number}", corners, ConvexHull(corners, qhull_options="QJ").simplices)
            mesh.CreatePurposeAttr(UsdGeom.Tokens.guide)
            UsdPhysics.CollisionAPI.Apply(mesh.GetPrim())
            UsdPhysics.MeshCollisionAPI.Apply(mesh.GetPrim()).CreateApproximationAttr(UsdPhysics.Tokens.convexHull)

    def camera(self, name: str, camera: Camera) -> None:
        own, size = UsdGeom.Camera.Define(self._stage, f"/scene/{name}"), np.array([camera.width, camera.height])
        _posed(own, camera.rotation.T * (1, -1, -1), camera.position)
        per_pixel = _APERTURE / camera.width
        right, up = per_pixel * (size / 2 - camera.principal_point) * (1, -1)
        own.CreateFocalLengthAttr(per_pixel * camera.focal_px)
        own.CreateHorizontalApertureAttr(_APERTURE)
        own.CreateVerticalApertureAttr(per_pixel * camera.height)
        own.CreateHorizontalApertureOffsetAttr(float(right))
        own.CreateVerticalApertureOffsetAttr(float(up))
        own.CreateClippingRangeAttr((0.05, 500))

    def _mesh(self, parent: Any, name: str, vertices: Array, faces: Array) -> Any:
        mesh = UsdGeom.Mesh.Define(self._stage, parent.GetPath().AppendChild(name))
        mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(vertices))
        mesh.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.array([vertices.min(axis=0), vertices.max(axis=0)])))
        mesh.CreateFaceVertexCountsAttr([3] * len(faces))
        mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(faces.ravel()))
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        return mesh

    def _material(self, part: Part) -> Any:
        source = part.material
        if id(source) not in self._materials:
            name = f"material_{len(self._materials)}"
            own = UsdShade.Material.Define(self._stage, f"/scene/materials/{name}")
            surface = self._shader(own, "UsdPreviewSurface")
            own.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
            for role, factor in {"roughness": source.roughnessFactor, "metallic": source.metallicFactor}.items():
                surface.CreateInput(role, _TYPES.Float).Set(1.0 if factor is None else float(factor))
            color = surface.CreateInput("diffuseColor", _TYPES.Color3f)
            shrink_textures(source)
            if source.baseColorTexture and part.uv is not None:
                color.ConnectToSource(self._texture(own, name, source))
            else:
                color.Set(Gf.Vec3f(*to_linear(mean_color(part)).tolist()))
            self._materials[id(source)] = source, own
        return self._materials[id(source)][1]

    def _texture(self, material: Any, name: str, source: Any) -> Any:
        source.baseColorTexture.convert("RGB").save(self._scratch / f"{name}.jpg", quality=88)
        reader, texture = self._shader(material, "UsdPrimvarReader_float2"), self._shader(material, "UsdUVTexture")
        reader.CreateInput("varname", _TYPES.String).Set("st")
        texture.CreateInput("file", _TYPES.Asset).Set(f"./{name}.jpg")
        texture.CreateInput("st", _TYPES.Float2).ConnectToSource(reader.CreateOutput("result", _TYPES.Float2))
        for way in ("wrapS", "wrapT"):
            texture.CreateInput(way, _TYPES.Token).Set("repeat")
        if source.baseColorFactor is not None:
            texture.CreateInput("scale", _TYPES.Float4).Set(Gf.Vec4f(*(source.baseColorFactor / 255).tolist()))
        return texture.CreateOutput("rgb", _TYPES.Float3)

    def _shader(self, material: Any, kind: str) -> Any:
        shader = UsdShade.Shader.Define(self._stage, material.GetPath().AppendChild(kind))
        shader.CreateIdAttr(kind)
        return shader


def _posed(thing: Any, rotation: Array, position: Array) -> Any:
    thing.AddTransformOp().Set(Gf.Matrix4d(np.c_[np.r_[rotation.T, [position]], (0, 0, 0, 1)].tolist()))
    return thing.GetPrim()
