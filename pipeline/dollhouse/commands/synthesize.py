"""Rendered rooms whose truth is known."""

import json
from pathlib import Path

import cv2
import numpy as np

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
from dollhouse.store.results import scene_fields
from dollhouse.synthetic.path_tracing import path_trace
from dollhouse.synthetic.photographing import Shot, photograph
from dollhouse.synthetic.views import random_view

_SIZE = (720, 540)
_FULL_CATALOG = 2048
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
    progress: Progress = no_progress,
) -> None:
    """Write a labelled folder of rooms that the built-in catalog does not hold, with each true scene in its index.

    Half of the rooms have more than four corners, and all have openings, unless they are to be `plain` boxes.
    """
    if not 10 <= field_deg[0] <= field_deg[1] <= 140:
        raise UsageError(f"The fields of view are {field_deg}. Give a low and a high one, from 10 to 140 degrees.")
    folder, rng = output_folder(out, "rendered"), np.random.default_rng(seed)
    catalog, index = generate_catalog(seed=seed, share=min(max(count / _FULL_CATALOG, 0.02), 1)), {}
    for number, room in enumerate(np.resize(rng.permutation(len(catalog.rooms)), count).tolist()):
        scene, name = random_view(catalog, room, rng, _SIZE, field_deg, as_built=not plain), f"{seed}-{number:04}"
        scene = scene.emptied() if unfurnished else scene
        buffers, camera = draw(scene, *_SIZE), scene.camera
        shot = Shot.of(buffers, path_trace(scene, rng)) if path_traced else photograph(buffers, rng)
        images = {
            f"photos/{name}.jpg": shot.picture,
            f"depth/{name}.png": (cv2.resize(shot.depth, None, fx=0.5, fy=0.5) * 1000).astype(np.uint16),
            f"labels/{name}.png": _labels(shot, buffers),
            f"layout/{name}.png": layout_image(scene, *_SIZE),
        }
        for path, image in images.items():
            folder.write(path, encode(image, path[-4:]))
        index[name] = {
            "room": "other" if unfurnished else catalog.rooms.types[room],
            "K": (camera.projection(*_SIZE) @ camera.rotation.T).round(6).tolist(),
            "axes": camera.rotation.T.tolist(),
            "truth": scene_fields(scene),
        }
        progress(number + 1, count)
    folder.write("index.json", json.dumps(index).encode())
    folder.remove(SCRATCH)


def _labels(shot: Shot, buffers: Buffers) -> Array:
    labels, layout = _LABEL_OF[shot.surfaces], buffers.scene.layout
    for face, opening in enumerate(layout.openings, layout.ceiling_face + 1):
        if opening.kind in OPENING_IDS:
            labels[buffers.faces == face] = OPENING_IDS[opening.kind][0]
    return labels
