"""Measuring a run against labelled photos."""

import json
from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np

from dollhouse.errors import UsageError
from dollhouse.evaluation import measures, size_measures, space_measures
from dollhouse.evaluation.measures import Figures
from dollhouse.evaluation.pairs import merging_figures
from dollhouse.evaluation.truth import Truth, read_truth
from dollhouse.io.files import OUTPUT_MARKER, Folder, absolute
from dollhouse.matching.finishing import as_seen
from dollhouse.photos.entries import content_hash
from dollhouse.reporting.plots import line_plot
from dollhouse.scene.furnished import Scene
from dollhouse.store.results import Row, scene_fields
from dollhouse.store.rooms import open_run
from dollhouse.store.run import Run
from dollhouse.urls import file_name

_PLOTTED = ("rotation_deg", "focal_error", "derived_layout_error", "wall_error_m", "depth_abs_rel", "furniture_overlap")


def evaluate(run: str | Path, truth: str | Path, *, merged: bool = False) -> Figures:
    """Write `evaluation/` in the run: `summary.md`, `figures.json` with each photo's figures, and plots.

    Photos are paired by file name. `with_scene` is the share of labelled photos that have a room; the other figures
    are over those. If `merged`, each photo is judged by the joint room, from its own camera. A folder of pop-ups is
    measured as `docs/outdoors.md` describes.
    """
    if (folder := Folder.at(run)).read(OUTPUT_MARKER) == b"popup":
        from dollhouse.commands.evaluate_popups import evaluate_popups

        return evaluate_popups(folder, Path(truth))
    opened, truths = open_run(run, merged), {item.name: item for item in read_truth(Path(truth))}
    rows = _paired(opened.photos, truths)
    fitted = {name: row for name, row in rows.items() if row["status"] == "ok"}
    if not fitted:
        raise UsageError(f"No matched photo of {run} is named in {truth}/index.json. Match {truth}/photos first.")
    scenes, of_merging = {name: opened.photos.scene(row) for name, row in fitted.items()}, Figures()
    if merged:
        rooms, scenes = _in_rooms(opened, fitted)
        fitted = {name: row | scene_fields(scenes[name]) for name, row in fitted.items()}
        of_merging = merging_figures(rooms, scenes, truths)
    photos = {name: _figures(row, scenes[name], truths.pop(name)) for name, row in fitted.items()}
    plans = np.array([space_measures.footprints(row) for row in fitted.values()])
    for figures, value in zip(photos.values(), space_measures.uniqueness(plans, plans[:2000]), strict=True):
        figures["uniqueness"] = float(value)
    count = len(photos) + len(truths)
    summary = {"photos": count, "with_scene": round(len(photos) / count, 3)} | measures.summarise(list(photos.values()))
    summary |= of_merging

    table = "| measure | value |\n|---|---|\n" + "".join(f"| {name} | {value} |\n" for name, value in summary.items())
    files = {"summary.md": table.encode(), "figures.json": json.dumps({"summary": summary, "photos": photos}).encode()}
    for name, content in (files | _plots(list(photos.values()), summary)).items():
        opened.folder.write(f"evaluation/{name}", content)
    return summary


def _paired(run: Run, truths: dict[str, Truth]) -> dict[str, Row]:
    """Each labelled photo's row. Of several with its name, the one with its very bytes."""
    namesakes = defaultdict(list)
    for row in run.rows():
        if (name := PurePosixPath(file_name(row["path"])).stem) in truths:
            namesakes[name].append(row)
    for name, rows in namesakes.items():
        if len({row["digest"] for row in rows}) > 1:
            photo = truths[name].photo
            content = content_hash(photo.read_bytes())
            namesakes[name] = [row for row in rows if row["content_hash"] == content or row["path"] == absolute(photo)]
            if not namesakes[name]:
                raise UsageError(f"{len(rows)} photos of the run are called {name}. Match the labelled photos alone.")
    return {name: rows[0] for name, rows in namesakes.items()}


def _in_rooms(run: Run, photos: dict[str, Row]) -> tuple[dict[str, str], dict[str, Scene]]:
    """For each photo: the id of its merged room, and that room as it sees it."""
    names, rooms, scenes = {row["id"]: name for name, row in photos.items()}, {}, {}
    for room in run.rows():
        for view, photo in enumerate(room["photo_ids"]):
            if photo in names:
                rooms[names[photo]], scenes[names[photo]] = room["id"], as_seen(run.scene(room).from_view(view))
    return rooms, scenes


def _figures(row: Row, scene: Scene, truth: Truth) -> Figures:
    figures = measures.camera_figures(scene.camera.rotation, scene.camera.focal_px, truth)
    if (truth.folder / "depth").is_dir():
        figures |= measures.layout_figures(scene, truth) | measures.surface_figures(scene, truth)
        figures |= measures.opening_figures(scene, truth) | size_measures.scale_figures(scene, truth)
    if truth.fields:
        figures |= space_measures.space_figures(row, truth.fields) | size_measures.room_figures(scene, truth.fields)
    return {name: float(value) for name, value in figures.items()} | {"confidence": row["confidence"]}


def _plots(photos: list[Figures], summary: Figures) -> dict[str, bytes]:
    plots = {}
    for name in _PLOTTED:
        if values := sorted(photo[name] for photo in photos if name in photo):
            curve = values, np.arange(1, len(values) + 1) / len(values)
            plots[f"{name}.svg"] = line_plot({name: curve}, name, "share of photos at or below")
    if scored := [photo for photo in photos if "furniture_overlap" in photo]:
        curves = {}
        for name in ("confidence", "uniqueness"):
            fifths = np.array_split(
                sorted((photo[name], photo["furniture_overlap"]) for photo in scored), min(5, len(scored))
            )
            curves[name] = tuple(np.transpose([fifth.mean(axis=0) for fifth in fifths]))
        plots["confidence.svg"] = line_plot(curves, "mean in each fifth of the photos", "furniture overlap")
    if "detected_at_0.5" in summary:
        rates = [summary[f"detected_at_{overlap}"] for overlap in space_measures.OVERLAPS]
        plots["detection.svg"] = line_plot({"pieces": (space_measures.OVERLAPS, rates)}, "overlap", "share detected")
    return plots
