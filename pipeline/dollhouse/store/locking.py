"""Keeping a second command off a run, without letting a killed one block the next."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from dollhouse.errors import DollhouseError
from dollhouse.io.files import Folder

LOCK_FILE = ".lock"

_BEAT_SECONDS = 2.0
_MISSED_BEATS = 4  # after which a remote lease's holder counts as dead


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """Hold a folder for the block."""
    busy = DollhouseError(f"Another command is writing to {folder}. Wait for it to finish, or stop it.")
    if not folder.local:
        with _lease(folder, busy):
            yield
        return
    folder.local.mkdir(parents=True, exist_ok=True)
    try:  # the operating system drops this lock with the process
        lock = FileLock(folder.local / LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise busy from None
    with lock:
        yield


@contextmanager
def _lease(folder: Folder, busy: DollhouseError) -> Iterator[None]:
    """An object store has no locks, so the holder keeps rewriting a file, and a newcomer watches whether it does."""
    if found := folder.read(LOCK_FILE):
        for _ in range(_MISSED_BEATS):
            time.sleep(_BEAT_SECONDS)
            if folder.read(LOCK_FILE) not in (found, None):
                raise busy
    token, finished = uuid.uuid4().hex, threading.Event()
    folder.write(LOCK_FILE, token.encode())
    time.sleep(_BEAT_SECONDS / 4)  # of two newcomers, the one that wrote last goes on
    if folder.read(LOCK_FILE) != token.encode():
        raise busy

    def beat() -> None:
        while not finished.wait(_BEAT_SECONDS):
            with suppress(Exception):  # a store that has dropped out is reported by the work itself
                folder.write(LOCK_FILE, f"{token} {time.time()}".encode())

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        finished.set()
        heart.join()
        with suppress(Exception):
            folder.remove(LOCK_FILE)
