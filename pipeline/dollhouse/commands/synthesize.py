"""Rendered rooms whose truth is known."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.generating import generate_catalog
from dollhouse.commands.arguments import Progress, no_progress, output_folder
from dollhouse.errors import UsageError
from dollhouse.evaluation.true_layouts import layout_image
from dollhouse.evaluation.truth import NYU40, OPENING_IDS
from dollhouse.exporting.maps import encode
from dollhouse.io.files import SCRATCH
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import scene_fields
from dollhouse.synthetic.path_tracing import path_trace
from dollhouse.synthetic.photographing import Shot, photograph
from dollhouse.synthetic.views import from_opposite_corners, random_view

_SIZE = (720, 540)
_FULL_CATALOG = 2048
_ROOMS_OF_A_HOME = 4
_LABEL_OF = np.array([NYU40[surface][0] for surface in Surface], np.uint8)


def synthesize(
    out: str | Path,
    *,
    count: int = 100,
    seed: int = 1,
    field_deg: tuple[float, float] = (45, 105),
    unfurnished: bool = False,
    path_traced: bool = False,
    plain: bool = False,
    homes: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Write a labelled folder of rooms that the built-in catalog does not hold, with each true scene in its index.

    Half of the rooms have more than four corners, and all have openings, unless they are to be `plain` boxes.
    `homes` shows each room from two opposite corners, and groups the rooms in fours.
    """
    if not 10 <= field_deg[0] <= field_deg[1] <= 140:
        raise UsageError(f"The fields of view are {field_deg}. Give a low and a high one, from 10 to 140 degrees.")
    folder, rng = output_folder(out, "rendered"), np.random.default_rng(seed)
    catalog, index = generate_catalog(seed=seed, share=min(max(count / _FULL_CATALOG, 0.02), 1)), {}
    staged = (_homes if homes else _single_views)(catalog, rng, field_deg, not plain)
    for number, (scene, room, finish, labels) in enumerate(itertools.islice(staged, count)):
        scene, name = scene.emptied() if unfurnished else scene, f"{seed}-{number:04}"
        buffers, camera, finishes = draw(scene, *_SIZE), scene.camera, np.random.default_rng(finish)
        shot = Shot.of(buffers, path_trace(scene, finishes)) if path_traced else photograph(buffers, finishes)
        images = {
            f"photos/{name}.jpg": shot.picture,
            f"depth/{name}.png": (cv2.resize(shot.depth, None, fx=0.5, fy=0.5) * 1000).astype(np.uint16),
            f"labels/{name}.png": _labels(shot, buffers),
            f"layout/{name}.png": layout_image(scene, *_SIZE),
        }
        for path, image in images.items():
            folder.write(path, encode(image, path[-4:]))
        index[name] = {key: f"{seed}-{value}" for key, value in labels.items()} | {
            "room": "other" if unfurnished else catalog.rooms.types[room],
            "K": (camera.projection(*_SIZE) @ camera.rotation.T).round(6).tolist(),
            "axes": camera.rotation.T.tolist(),
            "truth": scene_fields(scene),
        }
        progress(number + 1, count)
    folder.write("index.json", json.dumps(index).encode())
    folder.remove(SCRATCH)


class _Staged(NamedTuple):
    scene: Scene
    room: int
    finish: int
    """The seed of its paint, floor and light."""
    labels: dict[str, int]


def _single_views(
    catalog: Catalog, rng: Generator, field_deg: tuple[float, float], as_built: bool
) -> Iterator[_Staged]:
    for room in itertools.cycle(rng.permutation(len(catalog.rooms)).tolist()):
        yield _Staged(random_view(catalog, room, rng, _SIZE, field_deg, as_built), room, int(rng.integers(2**63)), {})


def _homes(catalog: Catalog, rng: Generator, field_deg: tuple[float, float], as_built: bool) -> Iterator[_Staged]:
    """A home's last room has the furniture of its first."""
    rooms = itertools.batched(_single_views(catalog, rng, field_deg, as_built), _ROOMS_OF_A_HOME - 1, strict=True)
    for home, own in enumerate(rooms):
        twin = _Staged(
            random_view(catalog, own[0].room, rng, _SIZE, field_deg, as_built), own[0].room, own[0].finish + 1, {}
        )
        for number, staged in enumerate((*own, twin), home * _ROOMS_OF_A_HOME):
            for view in from_opposite_corners(staged.scene, rng, field_deg):
                yield staged._replace(scene=view, labels={"home": home, "scene": number})


def _labels(shot: Shot, buffers: Buffers) -> Array:
    labels, layout = _LABEL_OF[shot.surfaces], buffers.scene.layout
    for face, opening in enumerate(layout.openings, layout.ceiling_face + 1):
        if opening.kind in OPENING_IDS:
            labels[buffers.faces == face] = OPENING_IDS[opening.kind][0]
    return labels
