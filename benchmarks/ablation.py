"""What each feature and stage adds, quality against catalog size, and 2D nearest-neighbour baselines.

python benchmarks/ablation.py TRAINING_FOLDER TEST_FOLDER PLOT.svg
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from common import labelled, print_table
from dollhouse.cues.cues import Cues
from dollhouse.evaluation.measures import GROUP_OF, summarise, surface_figures
from dollhouse.evaluation.truth import Truth
from dollhouse.matching import settings as presets
from dollhouse.matching.judging import Judge
from dollhouse.matching.search import Scored
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.photos.decoding import open_photo
from dollhouse.pipeline import Models, match_photo, viewpoints_for
from dollhouse.render.evidence import weigh
from dollhouse.reporting.plots import line_plot
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import Surface
from skimage import feature

Photos = list[tuple[Truth, Cues]]

SHOWN = ("iou_furniture", "iou_mean", "matched_normal", "depth_abs_rel")
FAMILIES = (
    "object_mask",
    "category",
    "kin",
    "detected",
    "room_faces",
    "normals",
    "masked_normals",
    "depth",
)
LINE_WEIGHTS = {  # as a ranker trained with --line-features has them
    "line_sweep": 0.1068,
    "chamfer_2": 0.0074,
    "chamfer_5": 0.028,
    "oriented_chamfer_5": 0.0202,
    "oriented_chamfer_160": 0.1464,
}
SIZES = (8, 32, 128, 512, 2048)


def quality(photos: Photos, models: Models, settings: MatchSettings) -> dict[str, float]:
    settings = settings.model_copy(update={"reject": False})
    summary = summarise(
        [surface_figures(match_photo(cues, models, settings).scene, truth, 2) for truth, cues in photos]
    )
    return {name: summary[name] for name in SHOWN}


def ablations(photos: Photos, models: Models) -> dict[str, dict[str, float]]:
    rows = {"everything": quality(photos, models, MatchSettings())}
    for family in FAMILIES:
        tiers = {
            tier: {k: w for k, w in getattr(models.ranker, tier).items() if not k.startswith(family)}
            for tier in ("coarse", "fine")
        }
        if (ranker := models.ranker.model_copy(update=tiers)) != models.ranker:
            rows[f"without {family}"] = quality(photos, replace(models, ranker=ranker), MatchSettings())
    with_lines = models.ranker.model_copy(update={"fine": models.ranker.fine | LINE_WEIGHTS})
    rows["with the line features"] = quality(photos, replace(models, ranker=with_lines), MatchSettings())
    undetected = [(truth, cues.with_detections(cues.detections[:0])) for truth, cues in photos]
    rows["without detections"] = quality(undetected, models, MatchSettings())
    rows["without refinement"] = quality(photos, models, MatchSettings(refine=False))
    default = presets.PRESETS["default"]
    for name, changed in {"one viewpoint": {"viewpoints": 1}, "almost no search": {"budget": 20}}.items():
        presets.PRESETS["default"] = replace(default, **changed)
        rows[name] = quality(photos, models, MatchSettings())
    presets.PRESETS["default"] = default
    return rows


def by_catalog_size(photos: Photos, models: Models) -> dict[str, Array]:
    """Matched normal score of unrefined rooms, as the ranker chooses and as an oracle does among its best twenty."""
    ranks, curves = np.random.default_rng(0).permutation(len(models.catalog.rooms)), []
    for truth, cues in photos:
        viewpoints = viewpoints_for(cues, models, MatchSettings())[:2]
        judge = Judge(cues, models.catalog, models.ranker, {})
        every = models.search.score_pairs(weigh(cues, TABLE_FEATURES, models.ranker.coarse), viewpoints, None)
        for size in SIZES:
            scored = Scored(*(column[ranks[every.hypotheses // 8] < size] for column in every))
            scenes = [judge.choose([room]).scene for room in models.search.leaders(scored, viewpoints, 20)]
            scores = [surface_figures(scene, truth, 4).get("matched_normal", 0) for scene in scenes]
            curves.append((scores[0], max(scores)))
    return dict(zip(("ranker", "oracle"), np.reshape(curves, (-1, len(SIZES), 2)).mean(axis=0).T, strict=True))


@cache
def grey(truth: Truth) -> Array:
    return cv2.resize(
        cv2.cvtColor(open_photo(truth.photo).pixels, cv2.COLOR_RGB2GRAY), (128, 128), interpolation=cv2.INTER_AREA
    )


def gist(truth: Truth, _: Cues) -> Array:
    """Gabor energy at four scales and eight orientations, on a four by four grid."""
    spectrum = np.fft.fft2(np.log1p(grey(truth).astype(float)))
    v, u = np.meshgrid(*[np.fft.fftfreq(128)] * 2)
    bands = [
        np.exp(
            -3.5 * (np.hypot(u, v) / centre - 1) ** 2
            - 6.3 * np.angle((u + 1j * v) * np.exp(1j * np.pi * turn / 8)) ** 2
        )
        for centre in 0.3 / 1.85 ** np.arange(4)
        for turn in range(8)
    ]
    return np.abs(np.fft.ifft2(spectrum * np.array(bands))).reshape(-1, 4, 32, 4, 32).mean(axis=(2, 4)).ravel()


def hog(truth: Truth, _: Cues) -> Array:
    return feature.hog(grey(truth), orientations=9, pixels_per_cell=(16, 16), cells_per_block=(2, 2))


def nearest_neighbours(training: Photos, test: Photos) -> dict[str, dict[str, float]]:
    """Each test photo takes the measured labels, normals and depth of the most similar training photo (S 3.8.2)."""
    rows = {}
    for name, describe in {"GIST": gist, "HOG": hog, "embedding": lambda _, cues: cues.embedding}.items():
        known, asked = (
            np.array([d / np.linalg.norm(d) for d in (describe(*p) for p in side)]) for side in (training, test)
        )
        figures = []
        for (truth, _), nearest in zip(test, (asked @ known.T).argmax(axis=1), strict=True):
            other = training[nearest][0]
            valid = np.isfinite(truth.depth + other.depth)
            ours, theirs = GROUP_OF[other.surfaces[valid]] >= 0, GROUP_OF[truth.surfaces[valid]] >= 0
            judged = theirs | (truth.surfaces[valid] < Surface.CLUTTER)
            cosines = (other.normals * truth.normals)[valid].sum(axis=1)
            figures.append(
                {"furniture_both": (ours & theirs).sum(), "furniture_either": ((ours | theirs) & judged).sum()}
                | {"depth_abs_rel": np.abs(other.depth / truth.depth - 1)[valid].mean()}
                | ({"matched_normal": (cosines * ours)[theirs].mean()} if theirs.any() else {})
            )
        rows[f"nearest by {name}"] = summarise(figures)
    return rows


def main(training_folder: Path, test_folder: Path, plot: Path) -> None:
    test, models = labelled(test_folder), Models.load()
    print_table(ablations(test, models))
    print_table(nearest_neighbours(labelled(training_folder), test))
    curves = by_catalog_size(test, models)
    print_table({name: dict(zip(map(str, SIZES), curve, strict=True)) for name, curve in curves.items()})
    plot.write_bytes(
        line_plot({k: (SIZES, v) for k, v in curves.items()}, "catalog rooms", "matched normal score", log_x=True)
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
