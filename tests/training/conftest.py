import dollhouse
import pytest


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    dollhouse.synthesize(folder, count=14, seed=2, field_deg=(70, 100))
    return folder


@pytest.fixture
def tiny_views(monkeypatch):
    """Trains the cue network on thumbnails."""
    monkeypatch.setattr("dollhouse.training.cue_training._PATCH_COUNTS", (48,))
    monkeypatch.setattr("dollhouse.training.cue_training._TYPICAL", 2)
