import io
from dataclasses import replace

import cv2
import dollhouse
import numpy as np
import pytest
from dollhouse.outdoor.pairs import second_view
from dollhouse.outdoor.rig import Calibrations, Rig
from dollhouse.outdoor.stereo import stereo_depth
from dollhouse.photos.decoding import open_photo
from PIL import Image
from scipy.stats import spearmanr

SIZE = (480, 360)
LENS = np.array([[420, 0, 243], [0, 420, 176], [0, 0, 1.0]])
RIG = Rig(
    (LENS, LENS * [[1.02], [1.02], [1]]),
    (np.array([-0.1, 0, 0, 0, 0]),) * 2,
    cv2.Rodrigues(np.array([0.03, -0.02, 0.015]))[0],
    np.array([-0.2, 0.004, 0]),
    SIZE,
)
PARALLEL = replace(
    RIG, matrices=(LENS, LENS), distortions=(np.zeros(5),) * 2, rotation=np.eye(3), translation=np.array([-0.2, 0, 0])
)


def photographed(rig, texture, turn, corner, texel):
    """Both cameras' photos of a textured plane, and its depth in the left one."""
    pixels, photos = np.dstack(np.meshgrid(*map(np.arange, SIZE))).reshape(-1, 1, 2).astype(float), []
    plane = np.c_[cv2.Rodrigues(np.array(turn, float))[0][:, :2] * texel, corner]
    for side, seen in ((1, rig.rotation @ plane + np.outer(rig.translation, (0, 0, 1))), (0, plane)):
        rays = np.insert(cv2.undistortPoints(pixels, rig.matrices[side], rig.distortions[side])[:, 0], 2, 1, axis=1)
        u, v, nearness = np.linalg.solve(seen, rays.T).reshape(3, *SIZE[::-1]).astype("f4")
        photos.insert(0, cv2.remap(texture, u / nearness, v / nearness, cv2.INTER_LINEAR, borderValue=255))
    return *photos, 1 / nearness


def wall(rig):
    texture = cv2.resize(np.random.default_rng(0).integers(255, size=(400, 400), dtype="u1"), (1600, 1600))
    left, right, depth = photographed(rig, texture, (-0.6, 0.2, 0), (-7, -7, 10), 0.009)
    return open_photo(left), open_photo(right), depth


def test_an_unrectified_pair_gives_the_depth_in_the_left_photos_own_pixels():
    left, right, depth = wall(RIG)
    errors = np.abs(stereo_depth(left, right, [PARALLEL, RIG]).nearness * depth - 1)
    assert np.isfinite(errors).mean() > 0.6
    assert np.nanmedian(errors) < 0.015


def test_without_a_calibration_depth_keeps_its_shape():
    left, right, depth = wall(PARALLEL)
    found = stereo_depth(left, right, [])
    known = np.isfinite(found.nearness)
    assert found.lens is None
    assert spearmanr(found.nearness[known], 1 / depth[known]).statistic > 0.98


@pytest.mark.parametrize("rigs", [[PARALLEL], [RIG], []])
def test_swapped_photos_are_named_as_such(rigs):
    left, right, _ = wall(rigs[0] if rigs else PARALLEL)
    with pytest.raises(dollhouse.BadPairError, match="swapped"):
        stereo_depth(right, left, rigs)


def test_other_faults_of_a_pair_are_named():
    left, right, _ = wall(RIG)
    faults = {
        "differ in size": (open_photo(right.pixels[:300]), RIG),
        "same view": (left, RIG),
        "too little in common": (open_photo(0 * right.pixels), RIG),
        "does not fit": (right, PARALLEL),
        "for photos of 960 x 720": (right, replace(RIG, size=(960, 720))),
        "to the right": (right, replace(RIG, translation=-RIG.translation)),
    }
    for cause, (other, rig) in faults.items():
        with pytest.raises(dollhouse.BadPairError, match=cause):
            stereo_depth(left, other, [rig])


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_a_written_calibration_reads_back(tmp_path, suffix):
    (path := tmp_path / f"rig{suffix}").write_text(RIG.to_text(suffix))
    (rig,) = Calibrations(str(path)).rigs_for("any")
    assert rig.to_text(".yml") == RIG.to_text(".yml")


def test_checkerboard_pairs_give_the_rig(tmp_path):
    board = np.pad(np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.full((40, 40), 255)), 40, constant_values=255)
    rng = np.random.default_rng(0)
    for side in ("left", "right"):
        (tmp_path / side).mkdir()
    for number in range(10):
        corner = np.add((-0.4, -0.4, 1.6), rng.uniform(-0.15, 0.15, 3))
        photos = photographed(RIG, cv2.blur(board.astype("u1"), (3, 3)), rng.uniform(-0.4, 0.4, 3), corner, 0.002)
        for side, photo in zip(("left", "right"), photos, strict=False):
            cv2.imwrite(str(tmp_path / side / f"{side}{number}.png"), photo)
    found = dollhouse.calibrate_stereo(tmp_path / "left", tmp_path / "rig.yml", right=tmp_path / "right", square=0.08)
    assert (found.focal_px, found.baseline_m) == pytest.approx((420, 0.2), rel=0.02)
    assert Calibrations(str(tmp_path / "rig.yml")).rigs_for("any")[0].rotation == pytest.approx(RIG.rotation, abs=0.01)


def test_an_mpo_file_holds_a_pair_but_a_phones_preview_is_none():
    left, right = (Image.new("RGB", (64, 48), color) for color in ("red", "blue"))
    left.save(pair := io.BytesIO(), "MPO", save_all=True, append_images=[right])
    left.save(phone := io.BytesIO(), "MPO", save_all=True, append_images=[right.reduce(2)])
    assert Image.open(io.BytesIO(second_view(pair.getvalue(), "a.MPO"))).getpixel((5, 5))[2] > 240
    assert second_view(phone.getvalue(), "a.jpg") is None
