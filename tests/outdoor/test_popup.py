import json

import cv2
import dollhouse
import numpy as np
import pytest
import trimesh
from dollhouse.cues.extraction import CueExtractor
from dollhouse.evaluation.streets import read_streets
from dollhouse.outdoor.classes import FIVE
from dollhouse.outdoor.classifier import OUTDOOR_FILE, Classifier, Trees
from dollhouse.outdoor.panels import mean_shift
from dollhouse.outdoor.texture import filter_bank, responses
from dollhouse.training import outdoor_training
from dollhouse.training.outdoor_training import to_onnx
from scipy import ndimage
from sklearn.cluster import MeanShift
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import adjusted_rand_score


def test_the_filters_are_48_and_are_applied_as_a_convolution_would():
    grey = np.random.default_rng(0).random((60, 70))
    assert len({kernel.tobytes() for kernel in filter_bank()}) == 48
    for number in (3, 25, 40, 47):
        assert responses(grey)[..., number] == pytest.approx(
            np.abs(ndimage.convolve(grey, filter_bank()[number], mode="mirror")), abs=1e-4
        )


def test_the_stored_trees_vote_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 4)).astype("f4")
    y = np.digitize(x[:, 0] + 0.3 * x[:, 1], np.linspace(-1.5, 1.5, 6))
    x[rng.random(x.shape) < 0.15] = np.nan
    model = HistGradientBoostingClassifier(max_iter=8).fit(x, y)
    kinds = (model.predict_proba(x) @ np.eye(5)[FIVE]).argmax(axis=1)
    assert (FIVE[Trees(to_onnx(model)).labels(x)] == kinds).mean() > 0.998


def test_mean_shift_finds_the_clusters_that_scikit_learn_does():
    points = np.random.default_rng(0).normal(np.repeat([[0, 0], [3, 0], [0, 4]], 40, axis=0), 0.3)
    assert adjusted_rand_score(mean_shift(points), MeanShift(bandwidth=1).fit(points).labels_) == 1


def test_a_real_pair_stands_where_the_laser_says(data, tmp_path, gltf_errors):
    kitti, name = data / "streets/kitti-2015", "000034_10"
    left, right = (kitti / side / f"{name}.jpg" for side in ("left", "right"))
    dollhouse.popup(left, tmp_path, right=right, calibration=kitti / "index.json")
    figures = dollhouse.evaluate(tmp_path, kitti)
    camera = json.loads((tmp_path / name / "scene.json").read_text())["camera"]
    assert figures["depth_error"] < 0.05
    assert figures["five_classes"] > 0.88
    assert camera["position"][2] == pytest.approx(1.65, abs=0.12)
    assert gltf_errors(tmp_path / name / "scene.glb") == []

    mesh = trimesh.load_scene(tmp_path / name / "scene.glb").to_mesh()
    depth = cv2.imread(str(tmp_path / name / "depth.png"), cv2.IMREAD_UNCHANGED) / 1000
    cells = np.argwhere(depth > 0)[::300]
    rays = np.c_[(cells[:, ::-1] + 0.5 - camera["principal_point"]) / camera["focal_px"], np.ones(len(cells))]
    rays = (rays @ camera["rotation"])[:, [0, 2, 1]] * (1, 1, -1)
    points, ray, _ = mesh.ray.intersects_location(
        0 * rays + (eye := (0, camera["position"][2], 0)), rays, multiple_hits=False
    )
    assert (
        np.median(
            np.abs(np.linalg.norm(points - eye, axis=1) / np.linalg.norm(rays[ray], axis=1) / depth[*cells[ray].T] - 1)
        )
        < 0.02
    )

    failed = dollhouse.popup(right, tmp_path, right=left, calibration=kitti / "index.json").failed
    assert "swapped" in failed[str(right)]


def test_one_photo_takes_its_scale_from_the_camera_height(data, tmp_path):
    photo = min((data / "streets/camvid/val/photos").iterdir())
    for height in (1, 2):
        dollhouse.popup(photo, tmp_path / str(height), camera_height=height)
    low, high = (cv2.imread(str(tmp_path / name / photo.stem / "depth.png"), cv2.IMREAD_UNCHANGED) for name in "12")
    assert np.median(high[high > 0] / low[high > 0].clip(1)) == pytest.approx(2, rel=0.02)
    assert dollhouse.evaluate(tmp_path / "1", photo.parents[1])["five_classes"] > 0.9


def test_a_kitti_folder_gives_each_pair_its_calibration_and_a_bad_file_is_a_message(data, command, tmp_path):
    road = data / "streets/kitti-road"
    pair = [road / "left/um_000005.jpg", "--right", road / "right", "--out", tmp_path / "out", "--calibration"]
    assert command("popup", *pair, road / "calib").returncode == 0
    assert dollhouse.evaluate(tmp_path / "out", road)["three_classes"] > 0.95
    (tmp_path / "notes.txt").write_text("focal: long")
    assert "not a stereo calibration" in command("popup", *pair, tmp_path / "notes.txt").stderr


def test_a_classifier_trained_on_a_few_streets_labels_another(data, tmp_path, monkeypatch):
    streets = read_streets(data / "streets/camvid/train")
    monkeypatch.setattr("dollhouse.commands.train.read_streets", lambda folder: streets[::24])
    monkeypatch.setattr(outdoor_training, "_PROBE_STEPS", 15)
    dollhouse.train_outdoor("few", tmp_path)
    example = outdoor_training.example_of(0, streets[130], CueExtractor("cpu"))
    found = Classifier.load(tmp_path / OUTDOOR_FILE).labels(example.view)[example.view.superpixels.labels]
    assert (FIVE[found[example.truth < 7]] == FIVE[example.truth[example.truth < 7]]).mean() > 0.8
