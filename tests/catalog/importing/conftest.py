import pytest
from dollhouse.catalog.importing.labelling import label_all
from dollhouse.catalog.importing.listing import list_sources
from dollhouse.catalog.importing.scanning import Findings, Task, scan_file
from dollhouse.catalog.importing.units import Overrides
from dollhouse.io.files import Folder


@pytest.fixture
def scan(tmp_path):
    return lambda path, **given: scan_file(
        Folder.at(tmp_path / "models"), Overrides(**given), Task(str(path.parent), path.name)
    )


@pytest.fixture
def imported(tmp_path):
    """The labelled pieces of a folder by id, and all that is said of it, without the rooms of a whole build."""

    def of(folder):
        listing, found = list_sources([folder]), Findings()
        for task in listing.tasks:
            found.extend(scan_file(Folder.at(tmp_path / ".models"), Overrides(), task))
        lines = [*listing.problems, *listing.notes, *found.problems]
        return {asset.id: asset for asset, _ in label_all(found.scans)[0]}, "\n".join(map(": ".join, lines))

    return of
