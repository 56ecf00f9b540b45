"""A scene for MuJoCo."""

import itertools
from typing import Any

import numpy as np

from dollhouse.errors import missing_extra
from dollhouse.exporting.finishes import UNSEEN, mean_color
from dollhouse.exporting.maps import encode
from dollhouse.exporting.model import Model
from dollhouse.exporting.physics import Body, bodies_of, entangled, room_shapes
from dollhouse.meshes.parts import Part
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, camera_names

MJCF_FILES = ("texture.png", "scene.xml")

_VISUAL, _COLLIDING = 2, 3  # groups, as in MuJoCo's own models; its viewer hides the second
_BOXY = 0.88  # share of its bounds that a shape's corners must reach, as a rounded box's do, to collide as a box
_SENSOR = 0.036  # metres wide; only its ratio to the focal length matters


def mujoco() -> Any:
    try:
        import mujoco
    except ImportError as error:
        raise missing_extra("--format mjcf", "mjcf") from error
    return mujoco


def mjcf_files(model: Model, room_type: str) -> dict[str, bytes]:
    """The content of `MJCF_FILES`."""
    writer, bodies = _Writer(model), bodies_of(model.scene, room_type)
    room = writer.spec.worldbody.add_body(name="room")
    for name, shapes in room_shapes(model.scene.layout).items():
        writer.add_shapes(room, name, shapes)
    for name, parts in model.faces.items():
        writer.add_parts(room, name, parts)
    for body in bodies:
        writer.add_body(body)
    for one, other in entangled(bodies):
        writer.spec.add_exclude(bodyname1=one.item.name, bodyname2=other.item.name)
    for name, view in zip(camera_names(), model.scene.observations, strict=False):
        writer.add_camera(name, view.camera)
    return dict(zip(MJCF_FILES, (texture := encode(model.atlas.pixels, ".png"), writer.xml(texture)), strict=True))


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model, self._numbers, self._mj = model, itertools.count(), mujoco()
        self.spec = spec = self._mj.MjSpec()
        spec.modelname, spec.compiler.degree = "room", False
        spec.compiler.inertiafromgeom = self._mj.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
        spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.7] * 3, [0.3] * 3
        spec.visual.headlight.specular = [0] * 3
        spec.add_texture(name="photo", type=self._mj.mjtTexture.mjTEXTURE_2D, file=MJCF_FILES[0])
        spec.add_material(name="photo").textures[self._mj.mjtTextureRole.mjTEXROLE_RGB] = "photo"

    def xml(self, texture: bytes) -> bytes:
        self.spec.assets = {MJCF_FILES[0]: texture}
        return str(self.spec.to_xml()).encode()

    def add_body(self, body: Body) -> None:
        item = body.item
        turn = np.cos(item.yaw / 2), 0, 0, np.sin(item.yaw / 2)
        own = self.spec.worldbody.add_body(name=item.name, pos=item.center, quat=turn, explicitinertial=True)
        own.mass, own.ipos, own.inertia = body.mass, body.center_of_mass, body.inertia
        if body.is_free:
            own.add_freejoint(name=item.name)
        self.spec.add_text(name=f"{item.name}.category", data=item.category)
        self.add_shapes(own, item.name, body.shapes)
        self.add_parts(own, item.name, self._model.piece(item))

    def add_shapes(self, body: Any, name: str, shapes: list[Array]) -> None:
        for corners in shapes:
            geom = body.add_geom(name=f"{name}.{next(self._numbers)}", group=_COLLIDING)
            middle, half = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0) / 2
            reaches = (corners - middle) / half
            if min((reaches @ way).max() for way in itertools.product((-1, 1), repeat=3)) > 3 * _BOXY:
                geom.type, geom.pos, geom.size = self._mj.mjtGeom.mjGEOM_BOX, middle, half
            else:
                self._shape(geom).uservert = corners.round(4).ravel()

    def add_parts(self, body: Any, name: str, parts: list[Part]) -> None:
        for part in (part for part in parts if part.material is not UNSEEN):
            geom = body.add_geom(name=f"{name}.{next(self._numbers)}", group=_VISUAL, contype=0, conaffinity=0)
            mesh, spare = self._shape(geom), max(4 - len(part.vertices), 0)  # MuJoCo asks for four
            mesh.inertia = self._mj.mjtMeshInertia.mjMESH_INERTIA_SHELL
            mesh.uservert, mesh.userface = (
                np.pad(part.vertices, ((0, spare), (0, 0))).round(4).ravel(),
                part.faces.ravel(),
            )
            if part.material is self._model.photo and part.uv is not None:
                mesh.usertexcoord = np.pad(part.uv * (1, -1) + (0, 1), ((0, spare), (0, 0))).round(5).ravel()
                geom.material = "photo"
            else:
                geom.rgba = (*np.divide(mean_color(part), 255), 1)

    def add_camera(self, name: str, camera: Camera) -> None:
        turn, size = np.empty(4), np.array([camera.width, camera.height])
        self._mj.mju_mat2Quat(turn, (camera.rotation.T * (1, -1, -1)).ravel())
        own = self.spec.worldbody.add_camera(name=name, pos=camera.position, quat=turn, resolution=size.astype(int))
        own.sensor_size, own.focal_pixel = size * _SENSOR / size[0], [camera.focal_px] * 2
        own.principal_pixel = size / 2 - camera.principal_point

    def _shape(self, geom: Any) -> Any:
        """A new mesh for it."""
        geom.type, geom.meshname = self._mj.mjtGeom.mjGEOM_MESH, geom.name
        return self.spec.add_mesh(name=geom.name)
