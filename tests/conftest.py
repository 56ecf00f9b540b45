"""Fixtures shared by all tests."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import dask
import dollhouse
import numpy as np
import pytest
import shapely
import trimesh
from distributed.utils import get_mp_context
from dollhouse.catalog.arranging import generate_rooms
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.generating import generate_catalog, generate_furniture
from dollhouse.cues.lines import detect_lines
from dollhouse.io.files import SHIPPED
from dollhouse.pipeline import Models
from dollhouse.render.cpu import draw
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.synthetic.painting import paint
from dollhouse.synthetic.perfect_cues import perfect_cues as cues_of
from dollhouse.synthetic.views import random_view
from hypothesis import settings
from PIL import Image

os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # results are compared exactly, so no test may drift onto a GPU
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PLAIN = Layout.of_size(4, 5, 2.5)


@pytest.fixture(scope="session", autouse=True)
def forked_workers():
    """Clusters in this process start warm, with the environment of the first. Commands spawn theirs, as for users."""
    with dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}):
        get_mp_context().set_forkserver_preload(["distributed", "warm_worker"])
        yield


@pytest.fixture(scope="session")
def need():
    """Skips a test for users who lack something; in CI nothing may be lacking."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def data(need):
    folder = Path(os.environ.get("DOLLHOUSE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    need(folder.is_dir(), "the research data: set DOLLHOUSE_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def catalog():
    return Catalog.load()


@pytest.fixture(scope="session")
def strange_rooms():
    """Staged scenes whose furniture and rooms the built-in catalog does not hold."""
    other, rng = generate_catalog(seed=11, share=0.01), np.random.default_rng(0)
    return [random_view(other, room, rng, field_deg=(60, 100)) for room in range(len(other.rooms))]


@pytest.fixture(scope="session")
def samples():
    return sorted((SHIPPED / "samples").glob("*.jpg"))


@pytest.fixture(scope="session")
def matcher():
    return dollhouse.Matcher(renderer="cpu", device="cpu")


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory, samples):
    """A run, not to be changed, of the samples, a copy of one, a blank picture and two bad files."""
    folder = tmp_path_factory.mktemp("finished")
    photos = shutil.copytree(samples[0].parent, folder / "photos")
    (photos / "more").mkdir()
    shutil.copy(samples[0], photos / "more" / samples[0].name)
    (photos / "empty.jpg").touch()
    (photos / "<img src=x onerror=alert(1)>.png").write_text("not a picture")
    Image.new("RGB", (320, 240), "white").save(photos / "blank.png")
    dollhouse.match(photos, folder / "run", workers=2)
    return folder / "run"


@pytest.fixture(scope="session")
def command():
    """Runs the installed `dollhouse` command; with `wait=False`, only starts it."""

    def run(*arguments, env=None, wait=True, **options):
        line = [str(Path(sys.executable).with_name("dollhouse")), *map(str, arguments)]
        options |= {"text": True, "env": os.environ | (env or {}), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(line, timeout=400, check=False, **options) if wait else subprocess.Popen(line, **options)

    return run


@pytest.fixture(scope="session")
def assert_possible():
    """Checks with shapely that all pieces are inside the room, held up by something, and clear of each other."""
    nesting = [{seat, table} for seat in ("chair", "armchair", "stool", "bench") for table in ("table", "desk")]
    nesting += [{"sofa", "coffee_table"}, {"sofa", "side_table"}]

    def check(scene, has_ceiling=True):
        low, high = np.array(scene.room.min), np.array(scene.room.max)
        assert ((low < scene.camera.position) & (scene.camera.position < high)).all()
        floor, solids = shapely.Polygon(scene.layout.outline), []
        for item in scene.objects:
            (x, y, z), (w, d, h) = item.center, np.divide(item.size, 2)
            outline = shapely.affinity.rotate(shapely.box(x - w, y - d, x + w, y + d), item.yaw, use_radians=True)
            assert floor.buffer(0.01, join_style="mitre").contains(outline), item.name
            assert -0.01 < z - h < z + h < high[2] + 0.01, item.name
            solids.append((item, outline, z - h, z + h))
        for item, outline, bottom, top in solids:
            hung = outline.distance(floor.boundary) < 0.05
            carried = any(abs(level - bottom) < 0.01 and other.intersects(outline) for _, other, _, level in solids)
            assert bottom < 0.01 or hung or carried or top > (high[2] - 0.01 if has_ceiling else 2), item.name
        rigid = [solid for solid in solids if solid[0].category not in ("rug", "curtain")]
        for a, b in itertools.combinations(rigid, 2):
            if min(a[3], b[3]) - max(a[2], b[2]) > 0.01 and {a[0].category, b[0].category} not in nesting:
                assert not a[1].buffer(-0.01).intersects(b[1]), (a[0].name, b[0].name)

    return check


@pytest.fixture(scope="session")
def perfect_cues():
    """The cues that a faultless network and line detector would give for a scene."""

    def of(scene):
        picture = paint(draw(scene, scene.camera.width, scene.camera.height), np.random.default_rng(0))
        return cues_of(scene, detect_lines(picture))

    return of


@pytest.fixture(scope="session")
def models():
    return Models.load()


@pytest.fixture(scope="session")
def node_modules(need):
    """Where `make tools` puts gltfpack and the Khronos validator."""
    folder = Path(sys.prefix) / "node" / "node_modules"
    need(shutil.which("node") and folder.is_dir(), "Node.js and `make tools`")
    return folder


@pytest.fixture(scope="session")
def gltf_errors(node_modules):
    """What the Khronos validator finds wrong with some GLB files."""
    script = """for (const file of process.argv.slice(1)) require("gltf-validator")
        .validateBytes(new Uint8Array(require("fs").readFileSync(file)))
        .then(report => report.issues.messages.filter(m => !m.severity).forEach(m => console.log(m.code, m.pointer)))"""

    def errors(*files):
        assert files
        return subprocess.check_output(["node", "-e", script, *files], cwd=node_modules.parent, text=True).splitlines()

    return errors


@pytest.fixture
def browse(need):
    """Opens a page from disk in Chromium. An error or an alert in it, or a request to a network, fails the test."""
    from playwright.sync_api import sync_playwright

    need(chromium := shutil.which("chromium"), "Chromium")
    faults = []

    def opened(path, width=1280, script=""):
        page = browser.new_page(viewport={"width": width, "height": 844}, has_touch=True)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.route(re.compile("^http"), lambda route: (faults.append(route.request.url), route.abort()))
        page.add_init_script(script)
        page.goto(Path(path).as_uri())
        return page

    with sync_playwright() as driver:  # it runs an event loop, beside which Dask's and Jupyter's tests cannot
        browser = driver.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        yield opened
        browser.close()
    assert faults == []


@pytest.fixture(scope="session")
def furnished(catalog):
    """A 4 x 5 m room, seen from its near corner, with built-in pieces given as (id, x, y, yaw)."""
    assets = {asset.id: asset for asset in catalog.assets}

    def scene(*pieces, seen=None, layout=PLAIN):
        objects = [assets[name].place(name, (x, y, assets[name].mesh.size[2] / 2), yaw) for name, x, y, yaw in pieces]
        camera = Camera.centred(640, 480, 400, rotation_from_angles(0.5, -0.25), (0.4, 0.6, 1.5))
        return Scene.seen_by(camera, layout, tuple(objects), layout.face_names if seen is None else tuple(seen))

    return scene


@pytest.fixture(scope="session")
def model():
    """A Y-up trimesh, standing on the origin, of a piece that the built-in catalog does not hold."""
    assets = {asset.id: asset for asset in generate_furniture(SHIPPED / "furniture.toml", seed=5)}

    def make(name, yaw=0.0, at=(0, 0)):
        item = assets[name].place("", (*at, assets[name].mesh.size[2] / 2), yaw)
        return trimesh.Trimesh(item.world_vertices()[:, [0, 2, 1]] * np.array([1, 1, -1]), item.mesh.faces)

    return make


@pytest.fixture(scope="module")
def few_rooms():
    """Makes catalogs small, and so quick to build."""

    def fewer(definitions, assets, seed, share=1.0):
        return generate_rooms(definitions, assets, seed, min(share, 0.04))

    with pytest.MonkeyPatch.context() as patch:
        for module in ("generating", "importing.assembling"):
            patch.setattr(f"dollhouse.catalog.{module}.generate_rooms", fewer)
        patch.setattr("dollhouse.commands.catalog_writing._VIEWS", 16)
        yield
