import pytest
from dollhouse.catalog.importing.scanning import Task, scan_file
from dollhouse.catalog.importing.units import Overrides
from dollhouse.io.files import Folder


@pytest.fixture
def scan(tmp_path):
    return lambda path, **given: scan_file(
        Folder.at(tmp_path / "models"), Overrides(**given), Task(str(path.parent), path.name)
    )
