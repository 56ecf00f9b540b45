"""Calibration on labelled photos, by field of view, and under edits: python benchmarks/cameras.py FOLDER..."""

import sys
import time
from pathlib import Path

import dollhouse
import numpy as np
from common import print_table
from dollhouse.evaluation.measures import camera_figures, summarise
from dollhouse.evaluation.truth import Truth, read_truth
from PIL import Image, ImageDraw, ImageOps

BANDS = ((35, 60), (60, 85), (85, 110))


def watermarked(image: Image.Image) -> Image.Image:
    marked = image.copy()
    place, size = (image.width / 2, image.height / 2), image.height // 7
    ImageDraw.Draw(marked, "RGBA").text(place, "HOMES & CO", (255, 255, 255, 110), anchor="mm", font_size=size)
    return marked


def bannered(image: Image.Image) -> Image.Image:
    marked, top = image.copy(), image.height * 0.88
    ImageDraw.Draw(marked).rectangle((0, top, *image.size), "darkred")
    ImageDraw.Draw(marked).text((20, top + 8), "Just listed: 3 beds", "white", font_size=image.height // 16)
    return marked


EDITS = {
    "watermark": watermarked,
    "banner": bannered,
    "border": lambda image: ImageOps.expand(image, (40, 30, 40, 70), "white"),
}


def calibrated(truths: list[Truth], **options: bool) -> dict[str, float]:
    started = time.process_time()
    found = [dollhouse.calibrate(truth.photo, **options) for truth in truths]
    seconds = (time.process_time() - started) / len(truths)
    figures = [
        camera_figures(camera.rotation, camera.focal_px, truth) for camera, truth in zip(found, truths, strict=True)
    ]
    return {"photos": len(truths), **summarise(figures), "CPU s": seconds}


def shifts(truths: list[Truth]) -> dict[str, dict[str, float]]:
    """Median changes of the rotation, and of the scale, as the camera's height shows it."""
    matcher, changes = dollhouse.Matcher(), {name: [] for name in EDITS}
    for truth in truths:
        with Image.open(truth.photo) as image:
            try:
                plain = matcher.match(np.array(image)).scene.camera
            except dollhouse.NoRoomError:
                continue
            for name, edit in EDITS.items():
                try:
                    camera = matcher.match(np.array(edit(image))).scene.camera
                    turn = np.degrees(
                        np.arccos(np.abs(plain.rotation.T @ camera.rotation).max(axis=1).min().clip(max=1))
                    )
                    changes[name].append((turn, 100 * abs(camera.position[2] / plain.position[2] - 1)))
                except dollhouse.NoRoomError:
                    changes[name].append((np.inf, np.inf))
    return {
        name: dict(zip(("degrees", "scale %"), np.median(rows, axis=0), strict=True)) for name, rows in changes.items()
    }


def main(folder: Path) -> None:
    truths = read_truth(folder)
    fields = [np.degrees(2 * np.arctan(truth.intrinsics[0, 2] / truth.intrinsics[0, 0])) for truth in truths]
    bands = {
        f"{a}-{b} degrees": [t for t, field in zip(truths, fields, strict=True) if a <= field < b] for a, b in BANDS
    }
    rows = {"all": calibrated(truths), "with sketch lines": calibrated(truths, sketch_lines=True)}
    print_table(rows | {name: calibrated(band) for name, band in bands.items() if band})
    print_table(shifts(truths[:40]))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(Path(argument))
