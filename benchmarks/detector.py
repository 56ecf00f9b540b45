"""Beside DETR-ResNet-50 as published, on one core: python benchmarks/detector.py FOLDER_WITH_BOXES"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import dollhouse
import numpy as np
import torch
from common import print_table
from dollhouse.cues.torch_operations import normalised
from dollhouse.photos.decoding import open_photo
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.detection import CLASS_OF, areas, boxes_around, overlaps
from dollhouse.training.box_teachers import BoxTeachers
from dollhouse.training.photo_sets import read_boxed

COCO_IDS = {"sofa": 63, "chair": 62, "table": 67, "bed": 65, "tv": 72, "plant": 64}
TABLES = ("desk", "nightstand")  # which such sets call tables
SHORT_SIDE, LONG_SIDE = 800, 1333
SMALLEST = 0.005  # share of the picture under which a box is not judged

Found = list[tuple[str, float, Array]]
"""Each box's class, score, and corners as shares of the photo's sides."""


def ours(matcher: dollhouse.Matcher, photo: Path) -> Found:
    with suppress(dollhouse.NoRoomError):
        scene = matcher.match(photo).scene
        boxes = boxes_around(draw(scene, 160, 120).pieces, len(scene.objects))
        kinds = [CLASS_OF.get(item.category, "") for item in scene.objects]
        kinds = ["table" if kind in TABLES else kind for kind in kinds]
        return list(zip(kinds, [item.score for item in scene.objects], boxes, strict=True))
    return []


@torch.inference_mode()
def detr(model: torch.nn.Module, photo: Path) -> Found:
    pixels = open_photo(photo, LONG_SIDE**2).pixels
    scale = min(SHORT_SIDE / min(size_of(pixels)), LONG_SIDE / max(size_of(pixels)))
    picture = torch.from_numpy(cv2.resize(pixels, None, fx=scale, fy=scale)).permute(2, 0, 1)[None]
    found = model(pixel_values=normalised(picture / 255))
    scores, ids = found.logits[0].softmax(dim=1)[:, :-1].max(dim=1)
    middles, sides = np.hsplit(found.pred_boxes[0].numpy(), 2)
    boxes, kinds = np.c_[middles - sides / 2, middles + sides / 2].clip(0, 1), {v: k for k, v in COCO_IDS.items()}
    return list(zip([kinds.get(it, "") for it in ids.tolist()], scores.tolist(), boxes, strict=True))


def average_precision(kind: str, found: list[Found], truths: list[Found]) -> float:
    verdicts, total = [], 0
    for own, true in zip(found, truths, strict=True):
        free = [box for name, _, box in true if name == kind]
        total += sum(areas(box) >= SMALLEST for box in free)
        for _, score, box in sorted((it for it in own if it[0] == kind), key=lambda it: -it[1]):
            fits = overlaps(box[None], np.reshape(free, (-1, 4)))[0]
            hit = fits.max(initial=0) >= 0.5
            if areas(free.pop(fits.argmax()) if hit else box) >= SMALLEST:
                verdicts.append((-score, hit))
    hits = np.array([hit for _, hit in sorted(verdicts)], float)
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1] @ hits / max(total, 1))


if __name__ == "__main__":
    torch.set_num_threads(1)
    photos, matcher = read_boxed(Path(sys.argv[1])), dollhouse.Matcher(device="cpu", renderer="cpu")
    model = BoxTeachers(Path(tempfile.gettempdir()), torch.device("cpu"))._detr
    rivals = {"Dollhouse": lambda photo: ours(matcher, photo), "DETR-ResNet-50": lambda photo: detr(model, photo)}
    truths, found, seconds = [], {name: [] for name in rivals}, {name: [] for name in rivals}
    for photo in photos:
        size = (decoded := open_photo(photo.path)).width, decoded.height
        truths.append([(box.kind, 1, np.divide(box.box, size * 2)) for box in photo.boxes])
        for name, find in rivals.items():
            started = time.process_time()
            found[name].append(find(photo.path))
            seconds[name].append(time.process_time() - started)
    precisions = {name: {kind: average_precision(kind, found[name], truths) for kind in COCO_IDS} for name in rivals}
    print_table({name: {"CPU s": float(np.median(seconds[name]))} | precisions[name] for name in rivals})
