"""What the pruned search keeps of the exhaustive one: python benchmarks/pruning.py LABELLED_FOLDER"""

import sys
from pathlib import Path

import numpy as np
from common import labelled, print_table
from dollhouse.evaluation.measures import summarise, surface_figures
from dollhouse.matching.ordering import handedness
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.pipeline import Models, match_photo, viewpoints_for
from dollhouse.render.cpu import empty_rooms
from dollhouse.render.evidence import weigh
from dollhouse.render.records import pack_views


def main(folder: Path) -> None:
    photos, models, gains = labelled(folder), Models.load(), {}
    shuffled = np.random.default_rng(0).permutation(models.catalog.hypothesis_count)
    for _, cues in photos:
        viewpoints = viewpoints_for(cues, models, MatchSettings())
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        every = models.search.score_pairs(evidence, viewpoints, None).scores.reshape(len(viewpoints), -1)
        greedy = [
            row[models.search.ordering.sequence[:320] ^ handedness(v)].max()
            for row, v in zip(every, viewpoints, strict=True)
        ]
        best = {"exhaustive": every.max(), "random, 6400": every[:, shuffled[:320]].max(), "greedy, 6400": max(greedy)}
        best |= {
            f"greedy + SVD, {n}": models.search.score_pairs(evidence, viewpoints, n).scores.max()
            for n in (1000, 4000, 6400)
        }
        empty = max(empty_rooms(evidence, pack_views(viewpoints, 64, 48))[1] + [view.prior for view in viewpoints])
        for name, score in best.items():
            gains.setdefault(name, []).append(max(score - empty, 0))
    print_table(
        {name: {"gain kept": float(np.sum(found) / np.sum(gains["exhaustive"]))} for name, found in gains.items()}
    )

    rows = {}
    for refine in (False, True):
        for exhaustive in (False, True):
            settings = MatchSettings(refine=refine, exhaustive=exhaustive, reject=False)
            summary = summarise(
                [surface_figures(match_photo(cues, models, settings).scene, truth) for truth, cues in photos]
            )
            rows[f"{refine=}, {exhaustive=}"] = {name: summary[name] for name in ("iou_furniture", "iou_mean")}
    print_table(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
