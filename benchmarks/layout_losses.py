"""K's tables 5.2 and 5.3 on our data: python benchmarks/layout_losses.py TRAINING_FOLDER TEST_FOLDER"""

import sys
from pathlib import Path

import dollhouse
import numpy as np
from common import labelled, print_table
from dollhouse.evaluation.truth import read_truth
from dollhouse.training.layout_training import candidates, fit_layout, pixel_error

MIXES = {
    "presence + centroid + overlap": (1, 1, 1),
    "presence": (1, 0, 0),
    "centroid": (0, 1, 0),
    "overlap": (0, 0, 1),
    "presence + centroid": (1, 1, 0),
    "presence + overlap": (1, 0, 1),
    "centroid + overlap": (0, 1, 1),
    "presence / 2 + overlap": (0.5, 0, 1),
}


def main(training_folder: Path, test_folder: Path) -> None:
    matcher = dollhouse.Matcher(device="cpu")
    held_out = [(truth, matcher.cues(truth.photo)) for truth in read_truth(training_folder) if truth.held_out]
    training, test = ([b for t, c in pairs if (b := candidates(c, t))] for pairs in (held_out, labelled(test_folder)))

    def trial(mix: tuple[float, ...], over_faces: object = np.sum, **options: float) -> dict[str, float]:
        weights, cost = fit_layout(training, [over_faces(photo.losses, axis=-1) @ mix for photo in training], **options)
        return cost | {"accuracy %": 100 * (1 - pixel_error(test, weights))}

    folds = {"sum": np.sum, "mean": np.mean, "max": np.max}
    print_table({name: {k: trial(mix, fold)["accuracy %"] for k, fold in folds.items()} for name, mix in MIXES.items()})
    print_table({f"loss under {n}": trial((1, 1, 1), loss_limit=n) for n in (np.inf, 4, 3, 2, 1, 0.5, 0.25, 0.1)})
    print_table({f"{clutter=}": trial((0, 1, 1), clutter=clutter) for clutter in (False, True)})
    print(f"\nbest candidate: {100 * (1 - np.mean([photo.errors.min() for photo in test])):.1f}% of {len(test)} photos")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
