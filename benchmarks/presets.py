"""Each preset's time and quality: python benchmarks/presets.py LABELLED_FOLDER"""

import sys
import time
from contextlib import suppress
from pathlib import Path

import dollhouse
from common import print_table
from dollhouse.evaluation.measures import summarise, surface_figures
from dollhouse.evaluation.truth import read_truth
from dollhouse.matching.settings import PRESETS

SHOWN = ("iou_furniture", "iou_mean", "matched_normal", "depth_abs_rel")

if __name__ == "__main__":
    truths, rows = read_truth(Path(sys.argv[1])), {}
    for preset in PRESETS:
        matcher, seconds, figures = dollhouse.Matcher(preset=preset), 0.0, []
        matcher.match(truths[0].photo)
        for truth in truths:
            started = time.process_time()
            with suppress(dollhouse.NoRoomError):
                scene = matcher.match(truth.photo).scene
                seconds += time.process_time() - started
                figures.append(surface_figures(scene, truth))
        summary = summarise(figures)
        rows[preset] = {"rooms": len(figures), "CPU s": seconds / len(figures)} | {key: summary[key] for key in SHOWN}
    print_table(rows)
