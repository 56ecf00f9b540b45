"""Measuring a folder of pop-ups against labelled street photos."""

import posixpath
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from dollhouse.cues.extraction import CueExtractor
from dollhouse.errors import UsageError
from dollhouse.evaluation import outdoor_measures as measures
from dollhouse.evaluation.streets import read_streets
from dollhouse.io.files import Folder
from dollhouse.io.listing import files_below
from dollhouse.outdoor.classes import FRONT, NAMES
from dollhouse.scene.arrays import size_of
from dollhouse.training.outdoor_training import example_of


def evaluate_popups(folder: Folder, truth: Path) -> dict[str, float]:
    """Over the labelled photos that have a pop-up. Writes the confusion matrix to `evaluation/confusion.md`."""
    homes = [posixpath.dirname(location) for location, _ in files_below(folder.location, ("scene.json",))]
    models = {posixpath.basename(home): Folder(home) for home in homes}
    extractor = CueExtractor("auto")
    if not (streets := [street for street in read_streets(truth) if street.photo.stem in models]):
        raise UsageError(
            f"No pop-up in {folder} is named like a photo in {truth}. Run `dollhouse popup` on those first."
        )
    counts, errors = np.zeros((len(NAMES),) * 2, int), defaultdict(list)
    for street in streets:
        model, labels = models[street.photo.stem], street.labels()
        if (labels == FRONT).any():
            derived = cv2.resize(
                example_of(0, street, extractor).truth, size_of(labels), interpolation=cv2.INTER_NEAREST_EXACT
            )
            labels = np.where((labels == FRONT) & (np.abs(derived - np.int16(FRONT)) == 1), derived, labels)
        counts += measures.confusion(labels, measures.read_map(model, "labels.png"))
        for name, values in measures.depth_errors(street, measures.read_map(model, "depth.png")).items():
            errors[f"{name}_depth_error"].append(values)
            errors["depth_error"].append(values)
    folder.write("evaluation/confusion.md", measures.confusion_table(counts).encode())
    medians = {
        name: round(float(np.median(every)), 3) for name, parts in errors.items() if len(every := np.concatenate(parts))
    }
    return {"photos": len(streets)} | measures.accuracies(counts) | medians
