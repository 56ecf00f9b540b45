"""A scene's pieces as COCO annotations."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from dollhouse.io.files import Folder
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Placement, Scene

COCO_FILE = "annotations.json"

_CATEGORIES = [{"id": number, "name": name, "supercategory": "furniture"} for number, name in enumerate(CATEGORIES, 1)]


@contextmanager
def coco_file(folder: Folder, images: Iterable[dict[str, Any]]) -> Iterator[Callable[[str], object]]:
    """Write `annotations.json` as it comes: the images, numbered from 1, then each annotation given to the callback."""
    header = {"info": {"description": "Furniture fitted by Dollhouse: model-labelled"}, "categories": _CATEGORIES}
    with folder.writing(COCO_FILE) as file:
        file.write(f'{json.dumps(header)[:-1]}, "licenses": [], "images": ['.encode())
        for number, image in enumerate(images, 1):
            comma = "," if number > 1 else ""
            file.write(f"{comma}\n{json.dumps({'id': number} | image)}".encode())
        file.write(b'\n], "annotations": [')
        commas = itertools.chain([""], itertools.repeat(","))
        yield lambda annotation: file.write(f"{next(commas)}\n{annotation}".encode())
        file.write(b"\n]}\n")


def annotations(scene: Scene, pieces: Array) -> list[dict[str, Any]]:
    """Without ids, from a map of the pieces at any size. `amodal_` fields include what other pieces hide."""
    size, found = (int(scene.camera.width), int(scene.camera.height)), []
    for number, item in enumerate(scene.objects):
        if item.visible > 0 and (shown := pieces == number).any():
            alone = draw(replace(scene, objects=(item,)), *size_of(pieces)).furnished
            whole = shown | (alone & (pieces >= 0))
            found.append(
                {"category_id": CATEGORIES.index(item.category) + 1, "iscrowd": 0}
                | _fields(shown, size)
                | {f"amodal_{key}": value for key, value in _fields(whole, size).items()}
                | {"name": item.name, "asset": item.asset, "product_id": item.product.product_id}
                | {"credit": item.product.credit, "visible": item.visible}
                | {"score": item.score, "box_3d": _box_3d(item, scene.camera)}
            )
    return found


def _box_3d(item: Placement, camera: Camera) -> dict[str, Any]:
    """In the camera's frame. `rotation` takes the piece's own axes, in the order of `size`, to that frame."""
    center, rotation = camera.rotation @ (item.center - camera.position), camera.rotation @ turn_about_z(item.yaw)
    return {"center": center.round(4).tolist(), "size": list(item.size), "rotation": rotation.round(6).tolist()}


def _fields(mask: Array, size: tuple[int, int]) -> dict[str, Any]:
    by_columns = cv2.resize(cv2.transpose(mask.view(np.uint8)), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    packed = rle.encode(by_columns.T)
    segmentation = {"size": packed["size"], "counts": packed["counts"].decode()}
    return {"segmentation": segmentation, "bbox": rle.toBbox(packed).tolist(), "area": int(rle.area(packed))}
