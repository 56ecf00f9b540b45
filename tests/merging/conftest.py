"""Two rendered rooms, each seen twice, in one listing."""

import shutil
from dataclasses import replace

import dollhouse
import numpy as np
import pytest
from dollhouse.exporting.maps import encode
from dollhouse.render.cpu import draw
from dollhouse.scene.camera import turn_about_z
from dollhouse.synthetic.painting import paint


@pytest.fixture(scope="session")
def home(tmp_path_factory, furnished):
    """A folder with `photos.csv`, and the true scene of each photo by its name."""
    folder, scenes = tmp_path_factory.mktemp("home"), {}
    rooms = {
        "bed": furnished(
            ("double-bed-03", 2.2, 3.85, 0), ("nightstand-03", 0.9, 4.7, 0), ("low-dresser-03", 3.7, 2.4, -np.pi / 2)
        ),
        "sofa": furnished(
            ("straight-sofa-09", 2.4, 4.45, 0), ("coffee-table-02", 2.4, 3.1, 0), ("bookcase-03", 3.78, 3, -np.pi / 2)
        ),
    }
    for finish, (room, first) in enumerate(rooms.items()):
        camera = first.camera
        other = replace(
            camera, position=np.add(camera.position, (1.2, 0, 0)), rotation=camera.rotation @ turn_about_z(-0.3)
        )
        for number, scene in enumerate((first, first.from_camera(other))):
            scenes[name := f"{room}-{number}"] = scene
            picture = paint(draw(scene, 640, 480), np.random.default_rng(finish))
            (folder / f"{name}.jpg").write_bytes(encode(picture, ".jpg"))
    (folder / "photos.csv").write_text("path,listing,shot\n" + "".join(f"{name}.jpg,A,{name}\n" for name in scenes))
    return folder, scenes


@pytest.fixture(scope="session")
def merged_run(home):
    """Not to be changed."""
    dollhouse.match(home[0] / "photos.csv", run := home[0] / "run", workers=1)
    dollhouse.merge(run, "listing", workers=1)
    return run


@pytest.fixture
def own_run(merged_run, tmp_path):
    return shutil.copytree(merged_run, tmp_path / "run")
