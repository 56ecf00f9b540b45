import numpy as np
import pytest
import trimesh
from dollhouse.catalog.generating import generate_furniture
from dollhouse.catalog.importing.scanning import Task, scan_file
from dollhouse.catalog.importing.units import Overrides
from dollhouse.files import SHIPPED, Folder


@pytest.fixture(scope="session")
def model():
    """A Y-up trimesh, standing on the origin, of a piece that the built-in catalog does not hold."""
    assets = {asset.id: asset for asset in generate_furniture(SHIPPED / "furniture.toml", seed=5)}

    def make(name, yaw=0.0, at=(0, 0)):
        item = assets[name].place("", (*at, assets[name].mesh.size[2] / 2), yaw)
        return trimesh.Trimesh(item.world_vertices()[:, [0, 2, 1]] * np.array([1, 1, -1]), item.mesh.faces)

    return make


@pytest.fixture
def scan(tmp_path):
    return lambda path, **given: scan_file(
        Folder.at(tmp_path / "models"), Overrides(**given), Task(str(path.parent), path.name)
    )
