"""One suite for both back ends, against trimesh's ray casts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from dollhouse import DollhouseError
from dollhouse.matching.finishing import scene_of
from dollhouse.render import planes
from dollhouse.render.choice import drawer, open_renderer
from dollhouse.render.cpu import score_pieces
from dollhouse.render.records import pack_views
from dollhouse.render.stretch import furnish
from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera, rotation_from_angles, turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.viewpoint import Viewpoint
from rooms import L_CAMERA, L_SHAPED, prism


@pytest.fixture(scope="module", params=["cpu", "gl"])
def renderer(request, catalog, need):
    try:
        return open_renderer(request.param, catalog.proxies, catalog.hypotheses)
    except DollhouseError as error:
        need(False, error)


@pytest.fixture(scope="module")
def evidence():
    stack = np.random.default_rng(0).uniform(0, 1, (planes.EVIDENCE_PLANES, 48, 64)).astype(np.float32) / 3072
    stack[planes.DEPTH] = 1.5 + 3072 * 2 * stack[planes.DEPTH]
    return stack


def viewpoint(seed):
    """A wide view from inside the room, so that pieces stand beside and behind the camera too."""
    rng = np.random.default_rng(seed)
    rotation = rotation_from_angles(*rng.uniform((-0.7, -0.5, -0.1), (0.7, 0.1, 0.1)))
    camera = Camera(640, 430, rng.uniform(220, 600), (310, 200), rotation, rng.uniform((1, 0.5, 1), (3, 2, 1.7)))
    return Viewpoint(camera, RoomBox((0, 0, 0), (4.2, 4.6, 2.5)), depth_scale=rng.uniform(0.8, 1.2))


def cast(camera, room, solids, grid):
    """Depth, camera-frame normal and the tag of what each ray meets first; `solids` pairs meshes with face tags."""
    outside = prism(room)
    shell = trimesh.Trimesh(outside.vertices, outside.faces[:, ::-1])
    tags = np.select(
        [shell.face_normals[:, 2] > 0.5, shell.face_normals[:, 2] < -0.5], [Surface.FLOOR, Surface.CEILING]
    )
    mesh = trimesh.util.concatenate([shell, *(solid for solid, _ in solids)])
    tags = np.concatenate([tags, *(np.broadcast_to(tag, len(solid.faces)) for solid, tag in solids)])
    u, v = np.meshgrid(
        *((np.arange(n) + 0.5) / n * side for n, side in zip(grid, (camera.width, camera.height), strict=True))
    )
    plane = (np.c_[u.ravel(), v.ravel()] - camera.principal_point) / camera.focal_px
    rays = np.c_[plane, np.ones(u.size)] @ camera.rotation
    faces = mesh.ray.intersects_first(np.tile(camera.position, (u.size, 1)), rays)
    normals = mesh.face_normals[faces]
    depth = ((mesh.triangles[faces, 0] - camera.position) * normals).sum(axis=1) / (rays * normals).sum(axis=1)
    return depth, normals @ camera.rotation.T, tags[faces]


def real_meshes(scene):
    return [
        (trimesh.Trimesh(item.world_vertices(), item.mesh.faces, process=False), item.mesh.surfaces)
        for item in scene.objects
    ]


def earned(evidence, view, solids):
    """The score as `planes` defines it."""
    marked = [(solid, np.add(tag, len(Surface))) for solid, tag in solids]  # a rug is a piece that shows floor
    depth, normals, tags = cast(view.camera, view.room.layout, marked, (64, 48))
    is_piece, surfaces = np.divmod(tags, len(Surface))
    flat, cells = evidence.reshape(len(evidence), -1), np.arange(len(depth))
    first = np.where(is_piece, planes.PIECE_NORMALS, planes.SHELL_NORMALS)
    error = (flat[planes.DEPTH] * view.depth_scale / depth - 1).clip(-planes.DEPTH_TOLERANCE, planes.DEPTH_TOLERANCE)
    facing = sum(flat[first + axis, cells] * normals[:, axis] for axis in range(3))
    penalty = flat[planes.TOO_NEAR] * error.clip(0) - flat[planes.TOO_FAR] * error.clip(max=0)
    return (flat[planes.CLASSES + surfaces, cells] + facing - penalty).sum()


def assert_drawn_as_cast(renderer, scene):
    buffers = drawer(renderer.description.split()[0])(scene, 150, 101)
    depth, normals, surfaces = cast(scene.camera, scene.layout, real_meshes(scene), (150, 101))
    same = np.isclose(buffers.depth.ravel(), depth, rtol=2e-3) & (buffers.surfaces.ravel() == surfaces)
    assert (same & np.isclose(buffers.normals.reshape(-1, 3), normals, atol=1e-2).all(axis=1)).mean() > 0.99
    return buffers


def test_meshes_are_drawn_as_rays_meet_them(renderer, strange_rooms):
    for scene in strange_rooms[::3]:
        assert_drawn_as_cast(renderer, scene)


def test_an_l_shaped_room_is_drawn_as_rays_meet_it_and_its_door_is_a_face(renderer, furnished):
    scene = furnished(("wardrobe-08", 2.9, 4.6, 0), ("queen-bed-05", 1, 3.8, 0), layout=L_SHAPED)
    buffers = assert_drawn_as_cast(renderer, scene.from_camera(L_CAMERA))
    door = buffers.points()[buffers.instances == L_SHAPED.face_names.index("door_0")]
    assert np.r_[door.min(axis=0), door.max(axis=0)] == pytest.approx([4.2, 3, 0, 5.1, 3, 2], abs=0.08)


def test_a_piece_that_crosses_the_near_plane_is_drawn(renderer, catalog):
    bed = next(asset for asset in catalog.assets if asset.kind == "king-bed")
    placed = bed.place("bed", (2, 2, bed.mesh.size[2] / 2), 0.3)
    camera = Camera.centred(640, 480, 250, rotation_from_angles(0.2, -0.3), (2, 1.8, 0.9))
    buffers = assert_drawn_as_cast(renderer, Scene.seen_by(camera, Layout.of_size(4, 4, 2.5), (placed,)))
    assert ((placed.world_vertices() - camera.position) @ camera.rotation[2]).min() < 0
    assert (buffers.instances[-1] == 6).all()


def test_gains_are_those_of_ray_cast_proxies(renderer, catalog, evidence):
    viewpoints = [viewpoint(seed) for seed in range(8)]
    views = pack_views(viewpoints, 64, 48)
    view_of = np.arange(8).repeat(5)
    hypotheses = np.random.default_rng(1).integers(catalog.hypothesis_count, size=40)
    expected, crossing = [], 0
    for number, hypothesis in zip(view_of, hypotheses, strict=True):
        view, solids = viewpoints[number], []
        for asset, x, y, z, cos, sin, _ in furnish(catalog.hypotheses, hypothesis, views[number]).tolist():
            for bounds, surface in zip(
                catalog.assets[asset].proxy_boxes, catalog.assets[asset].proxy_surfaces, strict=True
            ):
                box = trimesh.creation.box(bounds=bounds)
                box.vertices = box.vertices @ turn_about_z(np.arctan2(sin, cos)).T + (x, y, z)
                crossing += np.ptp(np.sign((box.vertices - view.camera.position) @ view.camera.rotation[2])) > 0
                solids.append((box, surface))
        expected.append(earned(evidence, view, solids) - earned(evidence, view, []))
    assert crossing > 10
    assert np.abs(expected).max() > 0.02
    assert renderer.gains(evidence, views, view_of, hypotheses) == pytest.approx(expected, abs=3e-4)


def test_gains_repeat_in_any_order_and_from_any_thread(renderer, evidence):
    views, hypotheses = pack_views([viewpoint(0)], 64, 48), np.arange(100)
    with ThreadPoolExecutor(2) as threads:
        forward, backward = threads.map(
            lambda step: renderer.gains(evidence, views, 0 * hypotheses, hypotheses[::step]), (1, -1)
        )
    assert (forward == backward[::-1]).all()


def test_the_fine_score_is_that_of_ray_cast_meshes(catalog, evidence):
    for seed in range(4):
        view = viewpoint(seed)
        (packed,) = pack_views([view], 64, 48)
        pieces = furnish(catalog.hypotheses, 4001 * seed, packed)
        pieces = pieces[[catalog.assets[asset].mount != "ceiling" for asset in pieces["asset"]]]  # a scene moves those
        scene = scene_of(view, pieces, catalog.assets)
        expected = earned(evidence, view, real_meshes(scene))
        assert score_pieces(catalog.triangles, pieces, packed, evidence) == pytest.approx(expected, abs=1e-3)


def test_auto_never_takes_a_software_driver(catalog):
    assert "llvmpipe" not in open_renderer("auto", catalog.proxies, catalog.hypotheses).description


def test_gl_without_a_driver_names_what_to_install(command, samples, tmp_path):
    hidden = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    refused = command("match", samples[0], "--out", tmp_path / "run", "--renderer", "gl", env=hidden)
    assert refused.returncode == 1
    assert "libegl1" in refused.stderr
