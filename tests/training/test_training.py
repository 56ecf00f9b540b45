import json
from dataclasses import replace

import dollhouse
import numpy as np
import pytest
import torch
from dollhouse.cues.weights import CUES_FILE, read_weights
from dollhouse.evaluation import measures, space_measures
from dollhouse.evaluation.true_layouts import derived_scene
from dollhouse.evaluation.truth import read_truth
from dollhouse.matching.buffer_features import BUFFER_FEATURES
from dollhouse.matching.ranker import Ranker
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.pipeline import match_photo
from dollhouse.store.results import scene_fields
from dollhouse.training import layout_training
from dollhouse.training.augmenting import retake
from dollhouse.training.cue_training import loaded, stacked
from dollhouse.training.example_files import ExampleFiles
from dollhouse.training.photo_sets import read_boxed
from dollhouse.training.ranker_training import fit_weights, gather
from dollhouse.training.score_training import verdicts
from PIL import Image


def test_boxes_derived_from_depth_are_the_true_ones(labelled):
    misses = []
    for truth in read_truth(labelled):
        if scene := derived_scene(truth):
            room, eye = truth.fields["room"], truth.fields["camera"]["position"]
            distances = np.r_[np.subtract(eye, room["min"])[:2], np.subtract(room["max"], eye)[:2]]
            misses.append(np.abs(scene.layout.max[1] / distances - 1).min())
            assert truth.camera_height == pytest.approx(eye[2], abs=0.01)
    assert len(misses) > 8
    assert np.median(misses) < 0.02


def test_a_retaken_view_keeps_its_floor_level_and_on_the_ground(tmp_path):
    torch.manual_seed(0)
    files = ExampleFiles(tmp_path, None, None, torch.device("cpu"))
    examples = stacked([loaded(files.rendered(seed), torch.device("cpu")) for seed in range(8)])
    views = retake(examples, (280, 210))
    floor = (views.surfaces[:, ::2, ::2] == dollhouse.Surface.FLOOR) & views.elevation.isfinite()
    assert views.elevation[floor].abs().median() < 0.02
    assert torch.einsum("bcij,bc->bij", views.normals, views.up)[floor].median() > 0.999


def test_the_ranker_finds_the_features_that_tell_quality():
    rng = np.random.default_rng(0)
    features = [rng.normal(size=(15, 4)) for _ in range(30)]
    weights = fit_weights(features, [rows @ (0.2, 0.1, 0, -0.05) for rows in features], ["a", "b", "noise", "harmful"])
    assert weights["a"] / weights["b"] == pytest.approx(2, rel=0.2)
    assert weights.get("noise", 0) < 0.1 * weights["b"]
    assert "harmful" not in weights


def test_face_losses_on_a_known_pair():
    true, shifted = (np.where(np.arange(48 * 36) < rows * 48, 3, 4) for rows in (18, 27))
    presence, centroid, overlap = layout_training.face_losses(np.array([shifted, 0 * true + 3]), true).transpose(
        1, 0, 2
    )
    assert presence.sum(axis=1).tolist() == [0, 1]
    assert centroid[0, 3] == pytest.approx(0.125**2)
    assert overlap[0, 3:5] == pytest.approx([1 / 3, 1 / 2])


def test_the_layout_svm_learns_from_near_rivals_alone():
    rng, count = np.random.default_rng(0), len(layout_training.FEATURES)
    errors = rng.uniform(0, 1, (20, 60))
    photos = [layout_training.Boxes(np.c_[-e, rng.normal(size=(60, count - 1))], None, e) for e in errors]
    (weights, cost), (_, full) = (layout_training.fit_layout(photos, errors, limit) for limit in (0.3, np.inf))
    assert cost["constraints"] < 0.4 * full["constraints"]
    assert layout_training.pixel_error(photos, weights) < 0.05


def test_a_scene_agrees_fully_with_itself_and_not_with_an_empty_room(strange_rooms):
    true = scene_fields(strange_rooms[0])
    same, empty = (space_measures.space_figures(ours, true) for ours in (true, true | {"objects": []}))
    assert (same["space_3d_precision"], same["space_2d_recall"], same["detected_at_0.9"]) == (1, 1, 1)
    assert (empty["space_3d_soft_recall"], empty["floor_plan_both"], empty["detected_at_0.1"]) == (0, 0, 0)
    assert measures.face_error(np.array([3, 3, 4, 1, 1]), np.array([7, 7, 6, 2, 0])) == 0.25


def test_evaluate_measures_rendered_rooms(labelled, tmp_path):
    dollhouse.match(labelled / "photos", tmp_path)
    summary = dollhouse.evaluate(tmp_path, labelled)
    assert summary["median_rotation_deg"] < 1
    assert min(summary["iou_furniture"], summary["space_2d_soft_recall"]) > 0.6
    assert json.loads((tmp_path / "evaluation/figures.json").read_text())["summary"] == summary
    assert (tmp_path / "evaluation/detection.svg").is_file()


def test_every_model_can_be_trained_and_then_used(labelled, samples, tmp_path, command, tiny_views):
    models = tmp_path / "models"
    figures = dollhouse.train_cues(labelled, models, steps=2, batch=2, renders=1, rank=2, detector=False)
    assert 0 <= figures["class_accuracy"] <= 1
    assert np.abs(read_weights(models / CUES_FILE)["encoder.layer.11.mlp.fc1.up"]).max() > 0
    (models / CUES_FILE).unlink()
    assert dollhouse.train_layout(labelled, models)["training_pixel_error"] < 0.1
    assert dollhouse.train_ranker(labelled, models)["fine_quality_after"] > 1
    assert Ranker.load(models / "ranker.json").fine.keys() <= TABLE_FEATURES.keys()
    assert "blank" in dollhouse.train_gate(labelled, [samples[0]], tmp_path / "gate", count=4)
    dollhouse.fetch(models)
    assert (
        "1 ok" in command("match", samples[0], "--out", tmp_path / "run", env={"DOLLHOUSE_MODELS": str(models)}).stdout
    )


def test_real_photos_are_matched_and_merged_well(data, tmp_path):
    truths = read_truth(data / "rooms/val")
    scenes = sorted({truth.scene for truth in truths})
    rows = "".join(f"{truth.photo},{scenes.index(truth.scene) // 3}\n" for truth in truths)
    (tmp_path / "photos.csv").write_text(f"path,listing\n{rows}")
    dollhouse.match(tmp_path / "photos.csv", run := tmp_path / "run")
    summary = dollhouse.evaluate(run, data / "rooms/val")
    assert summary["with_scene"] > 0.97  # two photos lie at the gate's limit, and int8 differs between processors
    assert summary["iou_furniture"] > 0.815
    assert summary["iou_mean"] > 0.555
    assert summary["iou_table"] > 0.34
    assert summary["matched_normal"] > 0.57
    assert summary["depth_abs_rel"] < 0.163
    assert summary["median_worst_axis_deg"] < 3

    dollhouse.merge(run, "listing")
    merged = dollhouse.evaluate(run, data / "rooms/val", merged=True)
    assert merged["pairs_right"] > 0.7  # of 34 pairs, so each is 3%
    assert merged["wrong_merges"] < 0.05
    assert merged["depth_abs_rel"] < summary["depth_abs_rel"] + 0.002


def test_the_sure_pieces_of_real_interiors_are_right_and_most_are_found(data, matcher, models):
    kinds, found, true = ("sofa", "chair", "table"), [], 0
    for photo in read_boxed(data / "interiors/val")[::4]:
        cues = matcher.cues(photo.path)
        labels = photo.labels(*cues.photo_size)
        found += verdicts(cues, labels, kinds, models)
        true += sum(label.kind in kinds for label in labels)
    sure = [verdict.right for verdict in found if models.ranker.piece_score(verdict.features) >= 0.8]
    assert np.mean(sure) > 0.8
    assert sum(verdict.right for verdict in found) > 0.5 * true


def test_the_line_features_can_still_be_trained_and_weighed(labelled, matcher, models):
    truth = read_truth(labelled)[0]
    cues = matcher.cues(truth.photo)
    assert gather(cues, truth, models, BUFFER_FEATURES).fine.shape[1] == len(TABLE_FEATURES) + len(BUFFER_FEATURES)
    weighed = models.ranker.model_copy(update={"fine": models.ranker.fine | {"chamfer_5": 1.0}})
    settings = MatchSettings(layout_only=True)
    plain, with_chamfer = (match_photo(cues, m, settings) for m in (models, replace(models, ranker=weighed)))
    assert -2 < with_chamfer.score - plain.score < -0.1


def test_depth_is_cropped_only_where_the_index_says(tmp_path):
    for kind, image in (("photos", np.uint8(1)), ("labels", np.uint8(1)), ("depth", np.uint16(2000))):
        (tmp_path / kind).mkdir()
        for name in "ab":
            Image.fromarray(np.full((480, 640), image)).save(tmp_path / kind / f"{name}.png")
    camera = {"K": np.eye(3).tolist()}
    (tmp_path / "index.json").write_text(json.dumps({"a": camera, "b": camera | {"valid": [40, 0, 640, 100]}}))
    assert [np.isfinite(truth.depth).sum() for truth in read_truth(tmp_path)] == [640 * 480, 600 * 100]
