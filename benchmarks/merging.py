"""What merging finds, adds and costs: python benchmarks/merging.py LABELLED...

Real photos are grouped by three scenes at random, and rendered ones by their `home`.
"""

import csv
import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import dollhouse
import numpy as np
from common import print_table
from dollhouse.evaluation.truth import read_truth

SCENES_IN_A_GROUP = 3
OF_PHOTOS = ("depth_abs_rel", "median_scale_error", "scale_holds", "scale_half_width", "iou_furniture")
OF_PAIRS = ("pairs", "pairs_together", "pairs_right", "merged_pairs", "wrong_merges", "median_merged_area_error")


def write_manifest(folder: Path, path: Path, with_ceiling: bool) -> None:
    truths, index = read_truth(folder), json.loads((folder / "index.json").read_bytes())
    scenes = np.random.default_rng(0).permutation(sorted({truth.scene for truth in truths})).tolist()
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "listing", "ceiling_height (m)", "by_20", "by_200"])
        for number, truth in enumerate(truths):
            listing = index[truth.name].get("home", scenes.index(truth.scene) // SCENES_IN_A_GROUP)
            ceiling = truth.fields["room"]["max"][2] if with_ceiling else ""
            table.writerow([truth.photo.absolute(), listing, ceiling, number // 20, number // 200])


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def figures(folder: Path, work: Path, with_ceiling: bool) -> dict[str, object]:
    write_manifest(folder, work / "photos.csv", with_ceiling)
    run = work / "run"
    matching = seconds(partial(dollhouse.match, work / "photos.csv", run, workers=1))
    merging = {by: seconds(partial(dollhouse.merge, run, by, workers=1)) for by in ("by_20", "by_200", "listing")}
    alone, merged = (dollhouse.evaluate(run, folder, merged=merged) for merged in (False, True))
    return (
        {name: merged[name] for name in OF_PAIRS if name in merged}
        | {name: f"{alone[name]} to {merged[name]}" for name in OF_PHOTOS}
        | {"time, of matching": merging["listing"] / matching}
        | {"time per photo, 200 over 20": merging["by_200"] / merging["by_20"]}
    )


if __name__ == "__main__":
    rows = {}
    for labelled in map(Path, sys.argv[1:]):
        for stated in (False, True) if read_truth(labelled)[0].fields else (False,):
            with tempfile.TemporaryDirectory() as temporary:
                rows[labelled.name + ", ceiling stated" * stated] = figures(labelled, Path(temporary), stated)
    print_table(rows)
