"""`stage`, and where `insert` puts a piece."""

from dataclasses import replace

import dollhouse
import numpy as np
import pytest
from dollhouse.analysis.arranging import arrangement
from dollhouse.analysis.placement import Placer
from dollhouse.scene.categories import GIVING_WAY
from dollhouse.scene.layout import Layout, Opening
from dollhouse.staging import insertion
from dollhouse.staging.contact import contact_light
from rooms import L_SHAPED


@pytest.fixture(autouse=True)
def few_paths(monkeypatch):
    monkeypatch.setattr(insertion, "_SHADOW_AREA", 6000)
    monkeypatch.setattr(insertion, "_PIECE_PATHS", 100_000)


def categories(matcher, path):
    return {item.category for item in matcher.match(path).scene.objects}


def test_an_emptied_bedroom_has_no_bed_and_a_furnished_one_has_its_sofa(finished_run, matcher, tmp_path):
    photo = finished_run.parent / "photos/bedroom.jpg"
    done = dollhouse.stage(finished_run, photo, tmp_path / "empty.png", empty=True)
    assert "bed" in {item.category for item in done.removed} - categories(matcher, tmp_path / "empty.png")
    dollhouse.stage(finished_run, photo, tmp_path / "new.png", empty=True, furnish="Living room")
    assert "sofa" in categories(matcher, tmp_path / "new.png")


def test_a_replacement_takes_the_place_of_the_old_piece(finished_run, matcher, tmp_path):
    photo = finished_run.parent / "photos/bedroom.jpg"
    old = next(item for item in matcher.match(photo).scene.objects if item.category == "bed")
    new = dollhouse.insert(finished_run, photo, tmp_path / "out.png", replace="bed")
    assert "bed" in new.asset
    assert (new.yaw, *new.center[:2]) == pytest.approx((old.yaw, *old.center[:2]), abs=0.25)


@pytest.mark.parametrize("room_type", ["bedroom", "living_room", "dining_room", "office", "kitchen"])
def test_an_arrangement_is_possible_and_clear_of_the_door(furnished, catalog, assert_possible, room_type):
    door = Opening("door", (2.6, 5), (1.7, 5), 0, 2)
    for layout in (replace(Layout.of_size(4, 5, 2.5), openings=(door,)), L_SHAPED):
        scene = furnished(layout=layout)
        added = arrangement(scene, room_type, catalog)
        assert len(added) > 2
        assert_possible(replace(scene, objects=added))
        placer = Placer(scene, room_type, catalog)
        assert not [item.name for item in added if item.category not in GIVING_WAY and placer.obstacles(item)]


def test_a_pixel_of_the_floor_or_of_a_wall_is_where_a_piece_goes(furnished, catalog):
    scene, assets = furnished(), {asset.category: asset for asset in catalog.assets if asset.mount != "top"}
    placer, camera = Placer(scene, "other", catalog), scene.camera
    for category, place in (("stool", (2, 3, 0)), ("picture", (4, 3.5, 1.4))):
        u, v, depth = camera.projection(640, 480) @ (place - camera.position)
        item = placer.put_at_pixel(assets[category], (u / depth, v / depth))
        assert item.center[: 2 + (category == "picture")] == pytest.approx(
            place[: 2 + (category == "picture")], abs=0.05
        )
    assert item.yaw == pytest.approx(-np.pi / 2)


def test_the_floor_darkens_towards_a_piece(furnished):
    (wardrobe,) = furnished(("wardrobe-14", 2, 4, 0)).objects
    front = 4 - wardrobe.size[1] / 2
    touching, near, far = contact_light(np.array([(2, front - gap, 0) for gap in (0, 0.15, 0.5)]), wardrobe)
    assert touching < 0.75 < near < far == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "nothing to do"), ({"remove": "piano"}, "It has"), ({"furnish": "crypt"}, "one of bedroom")],
)
def test_mistakes_are_named(finished_run, samples, tmp_path, options, cause):
    with pytest.raises(dollhouse.UsageError, match=cause):
        dollhouse.stage(finished_run, samples[1].name, tmp_path / "out.png", **options)
