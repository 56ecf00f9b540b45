"""Other ways to render and compare. Each is given all hypotheses' triangles before the timing, in its fastest form."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import moderngl
import numpy as np
from dollhouse.cues.cues import Cues
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface

os.environ.setdefault("LP_NUM_THREADS", "0")  # llvmpipe on the calling thread, like everything else here
os.environ.setdefault("PYOPENGL_PLATFORM", "egl")

VERTEX = """#version 330
uniform mat3 projection; in vec3 offset; in vec4 look; flat out vec4 seen;
void main() { vec3 p = projection * offset; gl_Position = vec4(2 * p.xy - p.z, p.z - 0.1, p.z); seen = look; }"""
FRAGMENT = "#version 330\nflat in vec4 seen; out vec4 color; void main() { color = seen; }"
TILED = """#version 330
uniform mat3 projection; uniform float tiles; in vec3 offset; in vec4 look; in float tile; flat out vec4 seen;
void main() {
  vec3 p = projection * offset; seen = look; gl_ClipDistance[0] = p.y; gl_ClipDistance[1] = p.z - p.y;
  gl_Position = vec4(2 * p.x - p.z, 2 * (p.y + tile * p.z) / tiles - p.z, p.z - 0.1, p.z);
}"""
APART = 100  # metres between the rooms of one ray tracer's scene


class Soup(NamedTuple):
    """(F, 3, 3) corners as offsets from the camera; and per corner, that offset, the normal and the class."""

    corners: Array
    vertices: bytes


Peer = Callable[[], object]


def _drawer(camera: Camera, size: tuple[int, int], vertex: str) -> tuple[Any, Any, Callable[..., tuple[Array, Array]]]:
    """A context, a program, and what draws a vertex array and reads normals, classes and depth back."""
    context = moderngl.create_context(standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1")
    program = context.program(vertex, FRAGMENT)
    program["projection"].write(camera.projection(1, 1).T.astype("f4").tobytes())
    target = context.framebuffer(context.renderbuffer(size), context.depth_renderbuffer(size))
    target.use()
    context.enable(moderngl.DEPTH_TEST)

    def draw(array: Any) -> tuple[Array, Array]:
        target.clear()
        array.render()
        colors, depth = target.read(components=4), target.read(components=1, attachment=-1, dtype="f4")
        return np.frombuffer(colors, "u1").reshape(*size[::-1], 4), np.frombuffer(depth, "f4").reshape(size[::-1])

    return context, program, draw


def plain_moderngl(camera: Camera, grid: tuple[int, int], soups: list[Soup]) -> Peer:
    """A draw call for each, which needs no clipping to a tile."""
    context, program, draw = _drawer(camera, grid, VERTEX)
    arrays = [context.vertex_array(program, context.buffer(soup.vertices), "offset", "look") for soup in soups]
    return lambda: list(map(draw, arrays))


def batched_moderngl(camera: Camera, grid: tuple[int, int], soups: list[Soup]) -> Peer:
    """One draw call for all, each in a tile of its own."""
    context, program, draw = _drawer(camera, (grid[0], grid[1] * len(soups)), TILED)
    program["tiles"] = len(soups)
    for plane in range(2):
        context.enable_direct(0x3000 + plane)  # GL_CLIP_DISTANCE0
    tiles = np.repeat(np.arange(len(soups), dtype="f4"), [3 * len(soup.corners) for soup in soups])
    vertices = context.buffer(b"".join(soup.vertices for soup in soups))
    array = context.vertex_array(program, [(vertices, "3f 4f", "offset", "look"), (context.buffer(tiles), "f", "tile")])
    return lambda: draw(array)


def naive_loop(cues: Cues, camera: Camera, grid: tuple[int, int], soups: list[Soup]) -> Peer:
    """Mask, class, normal, depth and edge features of a drawing. All that depends only on the photo is done once."""
    context, program, draw = _drawer(camera, grid, VERTEX)
    arrays = [context.vertex_array(program, context.buffer(soup.vertices), "offset", "look") for soup in soups]
    classes, normals = (cv2.resize(np.moveaxis(maps, 0, 2), grid) for maps in (cues.classes, cues.normals))
    furniture, depth = (cv2.resize(values, grid) for values in (cues.furniture - cues.shell, cues.depth))
    blank, firsts = np.ones(grid[::-1], np.uint8), np.arange(grid[0] * grid[1]) * len(Surface)
    distances = cv2.distanceTransform(
        cv2.polylines(blank, list((cues.lines * grid).astype("i4")), False, 0), cv2.DIST_L2, 3
    )

    def features(array: Any) -> list[float]:
        colors, z = draw(array)
        surfaces, drawn = colors[..., 3].ravel(), cv2.cvtColor(colors, cv2.COLOR_RGBA2RGB)
        return [
            furniture.ravel() @ (surfaces >= Surface.BED),
            classes.ravel()[firsts + surfaces].sum(),
            normals.ravel() @ (drawn.astype("f4").ravel() / 127.5 - 1),
            np.abs(depth * (1 - z) * 20 - 1).clip(max=0.3).sum(),
            cv2.mean(distances, cv2.Canny(drawn, 40, 80))[0],
        ]

    return lambda: list(map(features, arrays))


def pyrender_depth(camera: Camera, grid: tuple[int, int], soups: list[Soup]) -> Peer:
    """It has no batches. All meshes stay on the device, and are shown in turn."""
    np.infty = np.inf  # noqa: NPY201 - pyrender predates NumPy 2
    import pyrender

    scale, (x, y) = np.divide(grid, (camera.width, camera.height)), camera.principal_point
    scene, renderer, pose = pyrender.Scene(), pyrender.OffscreenRenderer(*grid), np.eye(4)
    pose[:3, :3] = camera.rotation.T * (1, -1, -1)
    scene.add(pyrender.IntrinsicsCamera(*camera.focal_px * scale, *(x, y) * scale), pose=pose)

    meshes = [pyrender.Mesh([pyrender.Primitive(soup.corners.reshape(-1, 3))], is_visible=False) for soup in soups]
    for mesh in meshes:
        scene.add(mesh)

    def render(mesh: Any) -> Any:
        mesh.is_visible = True
        depth = renderer.render(scene, pyrender.RenderFlags.DEPTH_ONLY | pyrender.RenderFlags.SKIP_CULL_FACES)
        mesh.is_visible = False
        return depth

    return lambda: list(map(render, meshes))


def embree(camera: Camera, grid: tuple[int, int], soups: list[Soup]) -> Peer:
    """One scene of all the rooms, which is built before the timing, and one call for all the rays."""
    from embreex import mesh_construction, rtcore, rtcore_scene

    rays, places = camera.rays(*grid).reshape(3, -1).T, np.outer(range(len(soups)), (0, 0, APART))
    scene = rtcore_scene.EmbreeScene(rtcore.EmbreeDevice())
    corners = np.concatenate([soup.corners + place for soup, place in zip(soups, places, strict=True)])
    mesh_construction.TriangleMesh(scene, corners.astype("f4"))
    origins, directions = (
        places.repeat(len(rays), axis=0).astype("f4"),
        np.tile(rays, (len(soups), 1)).astype("f4", order="C"),
    )
    return lambda: scene.run(origins, directions)
