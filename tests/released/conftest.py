import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path):
    """A copy of what the release wrote."""
    return shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "stored")
