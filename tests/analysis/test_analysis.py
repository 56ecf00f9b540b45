import json
import shutil
from dataclasses import replace

import dollhouse
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import shapely
from dollhouse.analysis.affordances import Affordances
from dollhouse.analysis.extents import COLUMNS, MEMBERS, Extents
from dollhouse.analysis.fitting import Question, fit_piece
from dollhouse.analysis.occupancy import VOXEL, Occupancy
from dollhouse.analysis.placement import Placer
from dollhouse.retrieval.similarity import described, similarities
from dollhouse.scene.box import FACES
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from dollhouse.store.run import Run
from PIL import Image

CORNER = ("x_max", "y_max", "floor")


def at_far_wall(catalog, name, x):
    return name, x, 5 - next(asset for asset in catalog.assets if asset.id == name).mesh.size[1] / 2, 0


def outline(center, size, yaw):
    box = shapely.box(*np.subtract(center, np.divide(size, 2))[:2], *np.add(center, np.divide(size, 2))[:2])
    return shapely.affinity.rotate(box, yaw, use_radians=True)


def test_a_wardrobe_fills_its_box_and_a_table_leaves_room_below(furnished):
    wardrobe, table = furnished(("wardrobe-08", 2, 2, 0.4)), furnished(("writing-desk-05", 2, 2, 0))
    assert Occupancy.of(wardrobe).solid.sum() * VOXEL**3 == pytest.approx(np.prod(wardrobe.objects[0].size), rel=0.25)
    assert Occupancy.of(table).floor()[40, 40]
    assert not Occupancy.of(table).floor(0.5)[40, 40]


def test_a_table_pushed_against_a_sofa_removes_the_seats_behind_it(furnished, catalog):
    sofa = at_far_wall(catalog, "straight-sofa-20", 2)
    table = furnished(("coffee-table-10", 0, 0, 0)).objects[0]

    def seats(gap):
        scene = furnished(sofa, ("coffee-table-10", 2, 2 * sofa[2] - 5 - table.size[1] / 2 - gap, 0))
        stances = Affordances(scene).stances("sit_upright")
        x, y, _ = stances["contact"][stances["yaw"] == 0].T
        on_sofa = y > 2 * sofa[2] - 5
        return (on_sofa & (np.abs(x - 2) < table.size[0] / 2)).sum(), (on_sofa & (np.abs(x - 2) > 0.85)).sum()

    (behind, beside), (still_behind, still_beside) = seats(0.6), seats(0.0)
    assert behind > 20
    assert (still_behind, still_beside) == (0, beside)
    assert beside > 0


def test_one_lies_on_a_bed_and_leans_and_reaches_only_where_a_wall_is_seen(furnished, catalog):
    space = Affordances(furnished(at_far_wall(catalog, "queen-bed-05", 2), seen=CORNER))
    assert (space.stances("lie")["contact"][:, 2] > 0.35).sum() > 100
    for activity in ("reach", "sit_reclined"):
        x, y, _ = space.stances(activity)["contact"].T
        assert ((x > 3.65) & (y < 2)).any()
        assert not ((x < 0.5) & (y < 2)).any()


def test_a_sofa_longer_than_any_free_wall_does_not_fit(furnished, catalog):
    sides = [("tall-chest-01", 0.25, 2.5, np.pi / 2), ("tall-chest-01", 3.75, 2.5, -np.pi / 2)]
    scene = furnished(at_far_wall(catalog, "tall-chest-01", 2), ("tall-chest-01", 2, 0.25, np.pi), *sides)
    assert fit_piece(scene, Question((2.6, 0.9, 0.8), at_wall=True)).answer == "no"
    assert fit_piece(scene, Question((2.6, 0.9, 0.8), at_wall=False)).answer == "yes"
    fit = fit_piece(scene, Question(size := (2.1, 0.9, 0.8), at_wall=True))
    assert fit.answer == "yes"
    for center, yaw, _ in fit.places:
        assert shapely.box(-0.01, -0.01, 4.01, 5.01).contains(place := outline(center, size, yaw))
        assert all(place.intersection(outline(o.center, o.size, o.yaw)).area < 0.02 for o in scene.objects)


@pytest.mark.parametrize(
    ("size", "seen", "answer"),
    [
        ((1, 1, 1), CORNER, "yes"),
        ((4.5, 4.5, 1), CORNER, "unknown"),
        ((4.5, 4.5, 1), FACES, "no"),
        ((1, 1, 3), FACES, "no"),
        ((1, 1, 3), CORNER, "unknown"),
        ((40, 1, 1), CORNER, "no"),
    ],
)
def test_an_answer_that_rests_on_unseen_walls_is_unknown(furnished, size, seen, answer):
    assert fit_piece(furnished(seen=seen), Question(size, at_wall=False)).answer == answer


def test_the_known_room_ends_at_the_camera_where_walls_are_unseen(furnished):
    assert Extents.of_scene(furnished()).known[0].tolist() == [[0, 0, 0], [4, 5, 2.5]]
    low, high = Extents.of_scene(furnished(seen=CORNER)).known[0]
    assert (low[1], *high[:2]) == pytest.approx((0.6, 4, 5))


def test_a_lone_bed_gets_a_nightstand_at_its_head_and_nothing_collides(furnished, catalog, strange_rooms):
    scene = furnished(at_far_wall(catalog, "queen-bed-05", 2.2))
    stand = next(item for item in Placer(scene, "bedroom", catalog).suggestions() if item.category == "nightstand")
    assert stand.center[1] > 4.6
    assert 0.8 < abs(stand.center[0] - 2.2) < 1.3
    for scene in strange_rooms[::3]:
        added = Placer(scene, "other", catalog).suggestions(["desk", "armchair", "shelf"])
        for number, new in enumerate(added):
            assert shapely.box(0, 0, *scene.room.max[:2]).contains(place := outline(new.center, new.size, new.yaw))
            standing = [
                item for item in (*scene.obstacles, *added[:number]) if item.center[2] - item.size[2] / 2 < new.size[2]
            ]
            assert not any(place.intersects(outline(item.center, item.size, item.yaw)) for item in standing)


def test_an_arrangement_is_recognised_after_a_quarter_turn_but_not_among_others(strange_rooms):
    rooms = [Scene.seen_by(scene.camera, scene.layout, scene.objects, FACES) for scene in strange_rooms]
    query, turn = max(rooms, key=lambda scene: len(scene.objects)), turn_about_z(np.pi / 2)
    width, depth, height = query.room.max
    objects = tuple(
        replace(o, center=tuple(turn @ o.center + (depth, 0, 0)), yaw=o.yaw + np.pi / 2) for o in query.objects
    )
    camera = replace(
        query.camera, rotation=query.camera.rotation @ turn.T, position=turn @ query.camera.position + (depth, 0, 0)
    )
    turned = Scene.seen_by(camera, Layout.of_size(depth, width, height), objects, FACES)
    others = [described(Extents.of_scene(scene)) for scene in [turned, *rooms] if scene is not query]
    scores = similarities(*described(Extents.of_scene(query)), *map(np.concatenate, zip(*others, strict=True)))
    assert scores[0] > 0.97
    assert scores[1:].max() < 0.6


def test_a_photos_error_of_scale_matters_less_than_a_moved_piece_or_wall(furnished, catalog):
    bed = at_far_wall(catalog, "queen-bed-05", 1.5)
    query = furnished(bed, ("wardrobe-08", 3.6, 3, -np.pi / 2))
    objects = tuple(
        replace(item, center=(*np.multiply(item.center[:2], 1.08), item.center[2])) for item in query.objects
    )
    larger = replace(query, layout=Layout.of_size(4 * 1.08, 5 * 1.08, 2.5), objects=objects)
    moved = furnished(bed, ("wardrobe-08", 3.6, 2.6, -np.pi / 2))
    longer = replace(query, layout=Layout.between((0, -1, 0), query.room.max))
    others = [described(Extents.of_scene(scene)) for scene in (larger, moved, longer)]
    scores = similarities(*described(Extents.of_scene(query)), *map(np.concatenate, zip(*others, strict=True)))
    assert scores[0] > scores[1:].max()


def test_search_agrees_with_the_results_and_follows_their_changes(finished_run, samples, tmp_path):
    run = shutil.copytree(finished_run, tmp_path / "run")
    rows = [row for row in pq.read_table(run / "results").to_pylist() if row["status"] == "ok"]
    for category in ("bed", "sofa"):
        wanted = {row["path"] for row in rows if any(item["category"] == category for item in row["objects"])}
        assert {hit["path"] for hit in dollhouse.search(run, has=category)} == wanted != set()
        assert len(dollhouse.search(run, without=[category])) == len(rows) - len(wanted)
    hits = dollhouse.search(run)
    assert dollhouse.search(run, min_free_area=max(hit["free_area"] for hit in hits) + 1) == []
    assert dollhouse.search(run, like=samples[1], limit=1)[0]["path"].endswith(samples[1].name)
    next(
        file for file in (run / "results").iterdir() if hits[0]["id"] in pq.read_table(file)["id"].to_pylist()
    ).unlink()
    assert hits[0] not in dollhouse.search(run)


def test_the_commands_write_what_they_promise(command, finished_run, samples, tmp_path):
    photo = "--photo", samples[1].name
    assert command("afford", finished_run, *photo, "--out", tmp_path / "poses").returncode == 0
    assert command("free-space", finished_run, *photo, "--out", tmp_path / "space").returncode == 0
    found = command("suggest", finished_run, *photo, "--category", "shelf", "--map", tmp_path / "map.png", "--json")
    assert json.loads(found.stdout)[0]["category"] == "shelf"
    for name in ("poses/sit_upright", "poses/sit_reclined", "poses/lie", "poses/reach", "map"):
        with Image.open(tmp_path / f"{name}.png") as mask, Image.open(samples[1]) as original:
            assert mask.size == original.size
            assert np.asarray(mask).any()
    assert command("fit", finished_run, *photo, "--size", 0.3, 0.3, 0.3).stdout.startswith("yes\n")
    assert len(json.loads(command("search", finished_run, "--limit", 2, "--json").stdout)) == 2


def test_the_members_that_extents_name_are_all_that_they_need(finished_run):
    run = Run.open(finished_run)
    tables = [
        pa.concat_tables(run.results(shard, ["status", *COLUMNS], members) for shard in run.shards())
        for members in (None, MEMBERS)
    ]
    whole, narrow = (Extents.of_table(it.filter(pc.field("status") == "ok"), COLUMNS) for it in tables)
    assert tables[1].nbytes < 0.6 * tables[0].nbytes
    for name in ("known", "free_area", "opening_counts"):
        assert np.array_equal(getattr(narrow, name), getattr(whole, name))
