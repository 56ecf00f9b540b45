"""Sizes with their intervals, stated sizes from manifests, and whether a piece fits."""

import csv
import math
from dataclasses import replace

import dollhouse
import numpy as np
import pyarrow.parquet as pq
import pytest
from dollhouse.analysis.fitting import Question, fit_piece
from dollhouse.analysis.measurements import Measurements
from dollhouse.analysis.places import PlaceFinder
from dollhouse.io.tables.lengths import metres_in, unit_of
from dollhouse.scene.layout import Layout, Opening
from dollhouse.scene.stated import StatedSizes
from stored import rows_of

BOX = Layout.of_size(4, 5, 2.5)
WINDOW = Opening("window", (3.6, 5), (0.4, 5), 0.9, 2.1)
SIZES = {"width": "m", "length": "m", "height": "m", "area": "m2", "free_area": "m2"}


@pytest.mark.parametrize(
    ("header", "cell", "metres"),
    [
        ("ceiling_height", "2,45", 2.45),
        ("Ceiling height (cm)", 245, 2.45),
        ("ceilingHeight_mm", "2450", 2.45),
        ("Ceiling Height in feet", 8, 2.4384),
        ("ceiling_height_in", 96, 2.4384),
        ("ceiling_height", "8' 6\"", 2.5908),
        ("ceiling_height_ft", "245 cm", 2.45),
        ("ceiling_height", None, None),
    ],
)
def test_a_length_is_read_in_the_unit_of_its_header_or_cell(header, cell, metres):
    assert metres_in(cell, unit_of(header, "ceiling_height")) == pytest.approx(metres)
    assert unit_of(f"{header}_source", "ceiling_height") is None


def test_only_a_side_between_seen_walls_has_an_estimate(furnished):
    scene = replace(furnished(seen=("x_min", "x_max", "y_max", "floor")), scale_interval=(0.85, 1.18))
    width, length, height, area, _ = (np.ravel(measure).tolist() for measure in Measurements.of_scene(scene))
    assert width[1] < 4 * 0.85 < width[0] == 4 < 4 * 1.18 < width[2]
    assert [math.isnan(value) for value in (*length, *height, *area)] == [True, False, True] * 3
    assert length[1] < 0.85 * (5 - 0.6)
    assert area[1] < 0.85**2 * 4 * (5 - 0.6)
    stated = Measurements.of_scene(replace(scene, stated=StatedSizes(ceiling_height=2.5)))
    assert np.ravel(stated.height).tolist() == [2.5] * 3


def test_a_bed_fits_in_place_of_another_until_its_clearance_does_not(furnished):
    scene = furnished(("queen-bed-05", 2, 2.5, 0))
    king = Question((1.93, 2.03, 0.6), at_wall=True)
    assert fit_piece(scene, king).answer == "no"
    for ignored in (["bed"], ["queen-bed-05"]):
        assert fit_piece(scene, replace(king, ignored=ignored)).answer == "yes"
    roomy = fit_piece(scene, replace(king, ignored=["bed"], clearance=1.0))
    (x, y, _), _, _ = next(place for place in roomy.places if place.wall == "y_max")
    assert (x, y) == pytest.approx((2, 5 - 2.03 / 2), abs=0.06)
    assert fit_piece(scene, replace(king, ignored=["bed"], clearance=1.6)).answer == "no"


@pytest.mark.parametrize(("side", "answer"), [(3.3, "yes"), (3.9, "unknown"), (4.5, "unknown"), (4.9, "no")])
def test_an_answer_that_rests_on_the_scale_is_unknown(furnished, side, answer):
    scene = replace(furnished(), scale_interval=(0.85, 1.18))
    assert fit_piece(scene, Question((side, side, 1), at_wall=False)).answer == answer


def test_tall_pieces_keep_off_a_window_and_low_ones_may_stand_under_it(furnished, catalog):
    scene = furnished(layout=replace(BOX, openings=(WINDOW,)))
    for height, under_it in ((2.0, False), (0.8, True)):
        places = fit_piece(scene, Question((1.2, 0.6, height), at_wall=True)).places
        assert any(place.wall == "y_max" for place in places) == under_it
    wardrobe = next(asset for asset in catalog.assets if asset.id == "wardrobe-08")
    pieces = PlaceFinder(scene, catalog).places(scene, wardrobe).pieces
    assert pieces["y"][np.abs(pieces["x"] - 2) < 1].max() < 4.6


@pytest.fixture(scope="module")
def listed_run(tmp_path_factory, samples):
    """One photo four times, with other sizes stated of it."""
    folder = tmp_path_factory.mktemp("stated")
    rows = [("plain", "", ""), ("=1+1", "140", ""), ("feet", "", "9"), ("wrong", "260", "8")]
    with (folder / "list.csv").open("w", newline="") as file:
        header = ("path", "label", "Camera height (cm)", "ceiling_height_ft", "width_m")
        csv.writer(file).writerows([header, *((samples[0], *row, "theirs") for row in rows)])
    dollhouse.match(folder / "list.csv", folder / "run", workers=1)
    return folder / "run"


def test_a_manifests_sizes_win_and_make_one_photo_several_rooms(listed_run):
    rows = rows_of(listed_run, "label")
    assert rows["=1+1"]["camera"]["position"][2] == pytest.approx(1.4)
    assert rows["feet"]["room"]["max"][2] == pytest.approx(9 * 0.3048)
    assert [row["duplicate_of"] for row in rows.values()] == [None] * 4
    assert [label for label, row in rows.items() if row["conflicts"]] == ["wrong"]


def test_an_impossible_size_is_refused_with_its_row_and_the_remedy(samples, tmp_path):
    (tmp_path / "list.csv").write_text(f"path,ceiling_height\n{samples[0]},250\n")
    with pytest.raises(dollhouse.UsageError, match=r"row 2: ceiling_height is '250'.*ceiling_height_cm"):
        dollhouse.match(tmp_path / "list.csv", tmp_path / "run")
    for sizes in ({"camera_height": 150}, {"ceiling_height": math.nan}, {"camera_height": 2.5, "ceiling_height": 2.4}):
        with pytest.raises(dollhouse.UsageError, match="height"):
            dollhouse.match(samples[0], tmp_path / "other", **sizes)


def test_the_table_has_every_interval_and_keeps_users_text_as_text(listed_run, command, tmp_path):
    assert dollhouse.measure(listed_run, tmp_path / "rooms.parquet") == 4
    rows = {row["label"]: row for row in pq.read_table(tmp_path / "rooms.parquet").to_pylist()}
    for row in rows.values():
        assert row["source_width_m"] == "theirs"
        for name, unit in SIZES.items():
            estimate, low, high = (row[f"{name}{end}_{unit}"] for end in ("", "_low", "_high"))
            assert low > 0
            assert low <= estimate <= high if high else estimate is None
        assert row["area_m2"] is None
    assert rows["feet"]["height_m"] == 2.74
    bounds = sorted(hit["area"] for hit in dollhouse.search(listed_run))
    assert bounds == pytest.approx(sorted(row["area_low_m2"] for row in rows.values()), abs=0.11)

    done = command("measure", listed_run, "--out", tmp_path / "rooms.csv", "--fit", 0.4, 0.4, 0.5, "--ignore", "Bed")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "rooms.csv").open(encoding="utf-8-sig") as file:
        assert {row["label"]: row["fit"] for row in csv.DictReader(file)}["'=1+1"] == "yes"
    with pytest.raises(dollhouse.UsageError, match="own files"):
        dollhouse.measure(listed_run, listed_run / "results/000000.parquet")


def test_a_run_without_furniture_promises_no_free_floor(samples, tmp_path):
    dollhouse.match(samples[0], tmp_path / "run", layout_only=True)
    dollhouse.measure(tmp_path / "run", tmp_path / "rooms.parquet", fit=(0.4, 0.4, 0.5))
    (row,) = pq.read_table(tmp_path / "rooms.parquet").to_pylist()
    assert (row["fit"], row["free_area_low_m2"]) == ("unknown", 0)
    assert dollhouse.fit(tmp_path / "run", samples[0], (40, 1, 1)).answer == "no"
    assert dollhouse.search(tmp_path / "run", min_free_area=1) == []
