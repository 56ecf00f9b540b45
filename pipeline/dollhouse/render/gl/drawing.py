"""Full-size maps by the ordinary graphics pipeline."""

from functools import cache
from typing import Any

import moderngl
import numpy as np

from dollhouse.render.gl.device import device, shader
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.scene.shell import shell_triangles


def draw(scene: Scene, columns: int, rows: int) -> Buffers:
    """See `Draw`."""
    shell, faces = shell_triangles(scene.layout)
    corners = np.concatenate([shell, *(item.world_vertices()[item.mesh.faces] for item in scene.objects)])
    numbers = np.r_[faces, scene.layout.face_count + np.arange(len(corners) - len(shell))]
    projected = (corners.reshape(-1, 3) - scene.camera.position) @ scene.camera.projection(1, 1).T
    vertices = np.c_[projected, numbers.repeat(3)].astype(np.float32)
    image = device().run(lambda context: _rasterise(context, vertices, columns, rows))
    return Buffers.of(scene, image[..., 0], image[..., 1])


@cache
def _program(context: Any) -> Any:
    return context.program(shader("faces.glsl", VERTEX=1), shader("faces.glsl"))


def _rasterise(context: Any, vertices: Array, columns: int, rows: int) -> Array:
    size = columns, rows
    target = context.framebuffer(context.renderbuffer(size, 2, dtype="f4"), context.depth_renderbuffer(size))
    target.use()
    target.clear()
    context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    context.front_face = "cw"  # rows run down the picture
    context.vertex_array(_program(context), context.buffer(vertices), "projected", "number").render()
    return np.frombuffer(target.read(components=2, dtype="f4"), np.float32).reshape(rows, columns, 2)
