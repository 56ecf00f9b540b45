"""Other ways to render and compare. Each takes one hypothesis's triangles, which are prepared outside the timing."""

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


class Soup(NamedTuple):
    """(F, 3, 3) corners as offsets from the camera; and per corner, that offset, the normal and the class."""

    corners: Array
    vertices: bytes


Peer = Callable[[Soup], object]


def plain_moderngl(camera: Camera, grid: tuple[int, int]) -> Callable[[Soup], tuple[Array, Array]]:
    """One draw call, with normals, classes and depth read back."""
    context = moderngl.create_context(standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1")
    program = context.program(VERTEX, FRAGMENT)
    buffer = context.buffer(reserve=1 << 20, dynamic=True)
    program["projection"].write(camera.projection(1, 1).T.astype("f4").tobytes())
    array = context.vertex_array(program, buffer, "offset", "look")
    target = context.framebuffer(context.renderbuffer(grid), context.depth_renderbuffer(grid))
    target.use()
    context.enable(moderngl.DEPTH_TEST)

    def render(soup: Soup) -> tuple[Array, Array]:
        target.clear()
        buffer.write(soup.vertices)
        array.render(vertices=3 * len(soup.corners))
        colors = target.read(components=4)
        depth = target.read(components=1, attachment=-1, dtype="f4")
        return np.frombuffer(colors, "u1").reshape(*grid[::-1], 4), np.frombuffer(depth, "f4").reshape(grid[::-1])

    return render


def naive_loop(camera: Camera, cues: Cues, grid: tuple[int, int] = (320, 240)) -> Peer:
    """Mask, class, normal, depth and edge features of a drawing. All that depends only on the photo is done once."""
    render = plain_moderngl(camera, grid)
    classes, normals = (cv2.resize(np.moveaxis(maps, 0, 2), grid) for maps in (cues.classes, cues.normals))
    furniture, depth = (cv2.resize(values, grid) for values in (cues.furniture - cues.shell, cues.depth))
    blank, firsts = np.ones(grid[::-1], np.uint8), np.arange(grid[0] * grid[1]) * len(Surface)
    distances = cv2.distanceTransform(
        cv2.polylines(blank, list((cues.lines * grid).astype("i4")), False, 0), cv2.DIST_L2, 3
    )

    def features(soup: Soup) -> list[float]:
        colors, z = render(soup)
        surfaces, drawn = colors[..., 3].ravel(), cv2.cvtColor(colors, cv2.COLOR_RGBA2RGB)
        return [
            furniture.ravel() @ (surfaces >= Surface.BED),
            classes.ravel()[firsts + surfaces].sum(),
            normals.ravel() @ (drawn.astype("f4").ravel() / 127.5 - 1),
            np.abs(depth * (1 - z) * 20 - 1).clip(max=0.3).sum(),
            cv2.mean(distances, cv2.Canny(drawn, 40, 80))[0],
        ]

    return features


def pyrender_depth(camera: Camera, grid: tuple[int, int]) -> Peer:
    np.infty = np.inf  # noqa: NPY201 - pyrender predates NumPy 2
    import pyrender

    scale, (x, y) = np.divide(grid, (camera.width, camera.height)), camera.principal_point
    scene, renderer, pose = pyrender.Scene(), pyrender.OffscreenRenderer(*grid), np.eye(4)
    pose[:3, :3] = camera.rotation.T * (1, -1, -1)
    scene.add(pyrender.IntrinsicsCamera(*camera.focal_px * scale, *(x, y) * scale), pose=pose)

    def render(soup: Soup) -> Any:
        node = scene.add(pyrender.Mesh([pyrender.Primitive(soup.corners.reshape(-1, 3))]))
        depth = renderer.render(scene, pyrender.RenderFlags.DEPTH_ONLY | pyrender.RenderFlags.SKIP_CULL_FACES)
        scene.remove_node(node)
        return depth

    return render


def embree(camera: Camera, grid: tuple[int, int]) -> Peer:
    from embreex import mesh_construction, rtcore, rtcore_scene

    rays = np.ascontiguousarray(camera.rays(*grid).reshape(3, -1).T, "f4")
    device = rtcore.EmbreeDevice()
    origins = np.zeros_like(rays)

    def cast(soup: Soup) -> Any:
        scene = rtcore_scene.EmbreeScene(device)
        mesh_construction.TriangleMesh(scene, soup.corners)
        return scene.run(origins, rays)

    return cast
