import itertools

import numpy as np
import pytest
from dollhouse.matching.edges import Edges, chamfer
from dollhouse.matching.ordering import greedy_sequence, leaders
from dollhouse.matching.orientation_map import orientation_map
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import BASIC_FEATURES, TABLE_FEATURES
from dollhouse.pipeline import viewpoints_for
from dollhouse.render.cpu import draw, empty_rooms
from dollhouse.render.evidence import weigh
from dollhouse.render.records import pack_views
from dollhouse.scene.box import RoomBox
from dollhouse.scene.furnished import Scene
from dollhouse.scene.viewpoint import Viewpoint


def test_the_greedy_sequence_is_that_of_brute_force():
    gains = np.random.default_rng(0).uniform(0, 1, (30, 50)).astype(np.float32)
    expected = []
    for _ in range(8):
        expected.append(max(range(50), key=lambda h: gains[:, [*expected, h]].max(axis=1).sum()))
    sequence = greedy_sequence([leaders(gains[:10]), leaders(gains[10:])])
    assert sequence[:8].tolist() == expected
    assert sorted(sequence) == list(range(50))


@pytest.mark.parametrize("real", [False, True])
def test_the_pruned_search_keeps_most_of_what_brute_force_finds(matcher, models, samples, real, request):
    photos = sorted((request.getfixturevalue("data") / "rooms/val/photos").iterdir())[::20] if real else samples
    kept = attainable = 0
    budget = 4000
    for photo in photos:
        cues = matcher.cues(photo)
        viewpoints = viewpoints_for(cues, models, MatchSettings())
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        pruned, full = (models.search.score_pairs(evidence, viewpoints, pairs) for pairs in (budget, None))
        empty = empty_rooms(evidence, pack_views(viewpoints, 64, 48))[1].max()
        kept = kept + pruned.scores.max() - empty
        attainable = attainable + full.scores.max() - empty
        assert len(set(zip(pruned.viewpoints, pruned.hypotheses, strict=True))) == len(pruned.scores) <= budget
        assert (full.scores.reshape(20, -1)[pruned.viewpoints, pruned.hypotheses] == pruned.scores).all()
    assert kept > 0.96 * attainable


def test_each_feature_of_an_empty_room_has_its_plain_meaning(perfect_cues, strange_rooms):
    scene = strange_rooms[0]
    cues = perfect_cues(scene)
    view = Viewpoint(scene.camera, RoomBox.around(scene.layout), scene.camera.focal_px / np.sqrt(640 * 480))
    empty, real = draw(Scene.seen_by(scene.camera, scene.layout), 64, 48), draw(scene, 64, 48)
    shell, cosines = real.faces < 6, (empty.normals * real.normals).sum(axis=-1)
    expected = {
        "object_mask": 2 * shell.mean() - 1,
        "category": 0,
        "kin": 0,
        "detected": 0,
        "room_faces": shell.mean(),
        "normals": cosines.mean(),
        "masked_normals": (shell * (cosines + 1) / 2).mean(),
        "depth": -np.abs(real.depth / empty.depth - 1).clip(max=0.3).mean(),
    }
    found = {
        name: empty_rooms(weigh(cues, BASIC_FEATURES, {name: 1}), pack_views([view], 64, 48))[1][0]
        for name in BASIC_FEATURES
    }
    assert found == pytest.approx(expected, abs=0.01)


def test_chamfer_counts_distance_and_oriented_chamfer_direction_too():
    level, lower = (Edges.of_lines(np.array([[[0.2, y], [0.8, y]]])) for y in (40.5 / 96, 44.5 / 96))
    upright = Edges.of_lines(np.array([[[0.5, 0.2], [0.5, 0.7]]]))
    assert chamfer(level, lower, oriented=True) == pytest.approx([2, 8 / 5, 8 / 10, 8 / 160], rel=0.06)
    assert chamfer(level, upright, oriented=False)[-1] < 0.5
    assert chamfer(level, upright, oriented=True) == pytest.approx(2)


def test_drawn_edges_and_the_orientation_map_agree_with_a_picture_of_the_scene(perfect_cues, strange_rooms):
    right, own, other = [], [], []
    for scene, neighbour in itertools.pairwise(strange_rooms[:7]):
        lines = perfect_cues(scene).lines
        facing = orientation_map(lines, scene.camera.projection(64, 48))
        right += [*(facing == np.abs(draw(scene, 64, 48).normals @ scene.camera.rotation).argmax(axis=-1))[facing >= 0]]
        for distances, drawn in ((own, scene), (other, neighbour)):
            distances.append(chamfer(Edges.of_lines(lines), Edges.of_drawing(draw(drawn, 128, 96)), oriented=True)[1])
    assert np.mean(right) > 0.7
    assert np.mean(own) < 0.6 * np.mean(other)
