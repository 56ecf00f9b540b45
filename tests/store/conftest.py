"""Whole commands on real photos, made quick by small pictures and by leaving out the cluster."""

import importlib
import io
import os
from functools import cache, partial

import dollhouse
import pytest
from dollhouse.batch.isolation import unwatched
from dollhouse.dataflow.pool import Pool
from PIL import Image


@pytest.fixture(scope="session")
def picture(samples):
    """The bytes of any number of distinct photos of rooms."""

    @cache
    def make(number):
        file = io.BytesIO()
        with Image.open(samples[number % 2]) as image:
            image.crop((number, 0, 680 + number, 510)).resize((320, 240)).save(file, "JPEG", quality=90)
        return file.getvalue()

    return make


@pytest.fixture(scope="session")
def put(picture):
    """Writes a numbered photo, or any bytes. Every file gets a time of change of its own."""
    clock = iter(range(10**9, 2 * 10**9))

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(content) if isinstance(content, int) else content)
        os.utime(path, (now := next(clock), now))
        return path

    return write


@pytest.fixture
def match(monkeypatch):
    """`dollhouse.match` with the fast preset. This and other commands do their tasks in this process."""
    monkeypatch.setattr(Pool, "_on_cluster", lambda pool, task, items, *_: ((item, task(item)) for item in items))
    monkeypatch.setattr(importlib.import_module("dollhouse.commands.match"), "watched", unwatched)
    return partial(dollhouse.match, preset="fast", workers=1)
