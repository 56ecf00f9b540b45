import json
import tomllib
from collections import Counter

import dollhouse
import numpy as np
import pytest
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.cooccurrence import Cooccurrence
from dollhouse.catalog.generating import generate_catalog
from dollhouse.io.files import SHIPPED, Folder
from dollhouse.matching.finishing import scene_of
from dollhouse.matching.ordering import Ordering
from dollhouse.render.records import pack_views
from dollhouse.render.stretch import furnish
from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Scene
from dollhouse.scene.viewpoint import Viewpoint


def in_room(width, depth, eye=(0.01, 0.01, 1.4)):
    return Viewpoint(
        Camera.centred(640, 480, 400, rotation_from_angles(0.6, -0.2), eye), RoomBox((0, 0, 0), (width, depth, 3))
    )


def test_the_built_in_catalog_is_as_large_as_promised(catalog):
    facts = dollhouse.show_catalog()
    assert facts["assets"] >= 300
    assert facts["rooms"] >= 2000
    assert set(facts["categories"]) == set(CATEGORIES)
    assert len({asset.mesh.digest for asset in catalog.assets}) == facts["assets"]


def test_the_shipped_catalog_is_what_its_definitions_give(catalog):
    fresh = generate_catalog(share=0.1)
    recipes = tomllib.loads((SHIPPED / "rooms.toml").read_text(encoding="utf-8"))
    assert [asset.id for asset in fresh.assets] == [asset.id for asset in catalog.assets]
    assert fresh.proxies.halves == pytest.approx(catalog.proxies.halves, abs=1e-3)
    for share, rooms in ((0.1, fresh.rooms), (1, catalog.rooms)):
        assert Counter(rooms.types) == {name: round(share * recipe["count"]) for name, recipe in recipes.items()}


def test_meshes_are_centred_closed_and_hold_their_proxies(catalog):
    for asset in catalog.assets:
        mesh, half = asset.mesh, np.array(asset.mesh.size) / 2
        a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
        assert np.abs(mesh.vertices.max(axis=0) - half).max() < 1e-3, asset.id
        assert np.abs(np.cross(b - a, c - a).sum(axis=0)).max() < 1e-3, asset.id
        assert (np.cross(a, b) * c).sum() > 0, asset.id
        assert (np.abs(asset.proxy_boxes) <= half + 1e-3).all(), asset.id


def test_beds_and_seats_have_their_high_side_at_the_back(catalog):
    for asset in catalog.assets:
        if asset.kind in ("queen-bed", "straight-sofa", "dining-chair", "office-chair"):
            assert asset.mesh.vertices[asset.mesh.vertices[:, 2].argmax(), 1] > 0, asset.id


def test_sizes_are_those_of_real_furniture(catalog, data):
    lines = (data / "models/arrangements/arkitscenes.jsonl").read_text().splitlines()
    real = [item for line in lines for item in json.loads(line)["objects"]]
    for category in ("sofa", "chair", "toilet", "bathtub", "refrigerator"):
        kinds = {category, "armchair"} if category == "sofa" else {category}  # the scans call both a sofa
        ours = np.median([sorted(a.mesh.size) for a in catalog.assets if a.category in kinds], axis=0)
        theirs = np.median([sorted(item["size"]) for item in real if item["label"] == category], axis=0)
        assert ours == pytest.approx(theirs, rel=0.3), category


def test_catalog_rooms_are_possible(catalog, assert_possible):
    for room in range(0, len(catalog.rooms), 9):
        view = in_room(*catalog.rooms.sizes[room], eye=(0.01, 0.01, 2.9))
        scene = Scene.seen_by(view.camera, view.room.layout, catalog.rooms.placements(room, catalog.assets))
        assert_possible(scene, has_ceiling=False)


def test_the_eight_variants_are_the_turns_and_reflections_of_a_room(catalog):
    half = catalog.rooms.sizes[3] / 2
    own = np.array([item.center[:2] for item in catalog.rooms.placements(3, catalog.assets)]) - half
    for variant in range(8):
        turned = (own @ (1, 1j)) * 1j ** (variant // 2)
        middle = half[::-1] if variant // 2 % 2 else half
        pieces = furnish(catalog.hypotheses, 24 + variant, pack_views([in_room(*2 * middle, (-1, -1, 1))], 64, 48)[0])
        expected = np.c_[turned.real * (-1) ** variant, turned.imag] + middle
        assert np.c_[pieces["x"], pieces["y"]] == pytest.approx(expected, abs=1e-4)


def test_stretching_keeps_the_bed_at_its_wall_and_the_room_possible(catalog, assert_possible):
    rng = np.random.default_rng(0)
    for room in range(60):
        view = in_room(*rng.uniform(3.5, 7, 2))
        scene = scene_of(view, furnish(catalog.hypotheses, 8 * room, pack_views([view], 64, 48)[0]), catalog.assets)
        assert scene.objects[0].center[1] + scene.objects[0].size[1] / 2 == pytest.approx(view.room.max[1], abs=0.04)
        assert_possible(scene)


def test_nightstands_are_measured_from_the_head_of_the_bed(catalog):
    front, right, _, left = Cooccurrence(catalog).relations[CATEGORIES.index("bed"), CATEGORIES.index("nightstand")]
    assert (right["anchor"], left["anchor"]) == (1, -1)
    assert right["chance"] > 0.4 > 0.05 > front["chance"]
    assert abs(right["along"]) < 0.02 < right["gap"] < 0.1


def test_a_saved_catalog_loads_the_same_but_takes_no_ordering_of_another(catalog, tmp_path):
    small, folder = generate_catalog(share=0.01), Folder.at(tmp_path)
    small.save(folder)
    assert Catalog.load(folder).digest == small.digest
    Ordering(np.arange(3), np.zeros(3), np.ones((1, 3)), 1.0).save(folder, catalog)
    with pytest.raises(dollhouse.UsageError, match="no ordering"):
        Ordering.load(folder, small)
