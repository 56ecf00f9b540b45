import errno
import ntpath
from types import SimpleNamespace

import pytest
from dollhouse.errors import storage_failure
from dollhouse.io import files


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath, sep="\\"))


def test_windows_paths_get_forward_slashes(windows):
    assert (
        files.absolute("C:\\photos\\old\\..\\a.jpg") == files.absolute("file:///C:/photos/a.jpg") == "C:/photos/a.jpg"
    )
    assert (
        files.joined("C:/lists", "..\\photos\\a.jpg") == files.joined("D:/x", "C:\\photos\\a.jpg") == "C:/photos/a.jpg"
    )
    assert files.joined("C:/lists", "\\\\server\\share\\a.jpg") == "//server/share/a.jpg"


def test_a_models_folder_on_windows_holds_its_own_files_only(windows):
    assert files.is_inside("c:/Models/wood.png", "C:/models")
    assert not files.is_inside("C:/models/../secret.png", "C:/models")
    assert not files.is_inside("C:/models2/wood.png", "C:/models")


def test_only_a_full_disk_is_told_to_free_space():
    assert "Free space" in str(storage_failure(OSError(errno.ENOSPC, "No space left")))
    assert "Free space" not in str(storage_failure(OSError(errno.EIO, "Input/output error")))
