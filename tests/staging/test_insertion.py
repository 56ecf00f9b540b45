import dollhouse
import numpy as np
import pytest
import trimesh
from dollhouse.appearance.masks import Masks
from dollhouse.render.cpu import draw
from dollhouse.staging import insertion
from dollhouse.staging.lights import Lighting
from PIL import Image


@pytest.fixture(autouse=True)
def few_paths(monkeypatch):
    monkeypatch.setattr(insertion, "_SHADOW_AREA", 6000)
    monkeypatch.setattr(insertion, "_PIECE_PATHS", 100_000)


def test_a_piece_is_hidden_by_what_is_in_front_casts_a_shadow_and_leaves_the_rest(furnished, perfect_cues):
    scene = furnished(("coffee-table-08", 1.4, 2.4, 0))
    both = furnished(("coffee-table-08", 1.4, 2.4, 0), ("ottoman-05", 1.8, 3.3, 0))
    photo = np.full((480, 640, 3), 170, np.uint8)
    photo[draw(scene, 640, 480).furnished] = 90
    picture, share = insertion.inserted(Masks(scene, perfect_cues(scene), photo), both.objects[1:])
    instances, change = draw(both, 640, 480).instances, picture.astype(int) - photo
    assert share == pytest.approx((instances == 7).mean(), rel=0.15)
    assert np.abs(change[instances == 7]).mean() > 15
    assert np.median(change[instances == 6]) == 0
    assert change[instances == 4].min() < -15
    assert (change == 0).all(axis=2).mean() > 0.85


def test_a_glaring_patch_on_a_wall_becomes_a_window_there(furnished):
    scene = furnished()
    x, y, z = np.moveaxis(draw(scene, 320, 240).points(), 2, 0)
    photo = np.where((y > 4.99) & (np.abs(x - 2) < 0.5) & (np.abs(z - 1.5) < 0.5), 1, 0.3).astype("f4")
    (lamp,) = [lamp for lamp, _ in Lighting.estimate(scene, np.dstack([photo] * 3)).lamps if lamp.normal[1] == -1]
    assert np.r_[lamp.low, lamp.high] == pytest.approx([1.5, 5, 1, 2.5, 5, 2], abs=0.1)


def test_a_users_model_goes_in_at_its_own_size_and_colour(finished_run, samples, tmp_path):
    trimesh.creation.box((0.5, 0.9, 0.4), vertex_colors=(255, 0, 0)).export(tmp_path / "thing.glb")
    done = dollhouse.insert(finished_run, samples[1].name, tmp_path / "out.png", model=tmp_path / "thing.glb")
    before, after = (np.asarray(Image.open(path)).astype(int) for path in (samples[1], tmp_path / "out.png"))
    assert sorted(done.size) == pytest.approx([0.4, 0.5, 0.9])
    assert (after[..., 0] - after[..., 1] > 80).sum() > (before[..., 0] - before[..., 1] > 80).sum() + 300


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "exactly one"),
        ({"category": "throne"}, "one of bed"),
        ({"asset": "x"}, "no piece"),
        ({"category": "bed", "at": (90, 0, 0)}, "outside"),
        ({"category": "bed", "at_pixel": (9000, 0)}, "outside the photo"),
        ({"category": "bed", "at_pixel": (9, 0), "at": (1, 1, 0)}, "one of them"),
        ({"replace": "piano"}, "no 'piano'. It has"),
    ],
)
def test_mistakes_are_named(finished_run, samples, tmp_path, options, cause):
    with pytest.raises(dollhouse.UsageError, match=cause):
        dollhouse.insert(finished_run, samples[1].name, tmp_path / "out.png", **options)


def test_the_photo_itself_is_never_overwritten(finished_run, samples):
    with pytest.raises(dollhouse.UsageError, match="would be lost"):
        dollhouse.insert(
            finished_run, samples[1].name, finished_run.parent / "photos" / samples[1].name, category="lamp"
        )
