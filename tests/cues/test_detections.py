import numpy as np
import pytest
from dollhouse.cues import architecture as net
from dollhouse.cues.backbones import BASE, SMALL
from dollhouse.cues.detections import as_records, as_table, decode
from dollhouse.cues.graph import Graph
from dollhouse.cues.onnx_network import _normalised, single_threaded_session
from dollhouse.cues.pooling import LOOKS, pooled_detections, unmirrored
from dollhouse.cues.weights import backbone_file, read_weights
from dollhouse.matching.settings import PRESETS
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.detection import CLASSES, boxes_around, overlaps
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask
from scipy.special import logit

corners = st.tuples(*[st.floats(0, 0.6)] * 2, *[st.floats(0.01, 0.4)] * 2)


def dense_with(*cells):
    """On a grid of 20 x 10, from (column, row, class, score, box)."""
    dense = np.zeros((net.FACING.stop, 10, 20), np.float32)
    dense[net.DETECTION_LOGITS] = -20
    for column, row, kind, score, box in cells:
        middle = np.array([column + 0.5, row + 0.5]) / (20, 10)
        dense[CLASSES.index(kind), row, column] = logit(score)
        dense[net.LOG_REACHES, row, column] = np.log(np.r_[middle - box[:2], box[2:] - middle] / net.TYPICAL_REACH)
    return dense


def test_cells_that_see_one_piece_give_one_detection_and_a_piece_on_it_stays():
    sofa, table = (0.1, 0.4, 0.6, 0.9), (0.2, 0.6, 0.5, 0.9)
    cells = [
        (6, 6, "sofa", 0.9, sofa),
        (7, 6, "sofa", 0.6, sofa),
        (8, 6, "bed", 0.3, sofa),
        (6, 7, "table", 0.7, table),
    ]
    found = as_records(decode(dense_with(*cells)))
    assert [CLASSES[kind] for kind in found["kind"]] == ["sofa", "table"]
    assert found["score"] == pytest.approx([0.9, 0.7], abs=1e-5)
    assert found["box"] == pytest.approx(np.array([sofa, table]), abs=1e-5)
    assert (as_records(as_table(found)) == found).all()


def look_with(*cells):
    maps, summary = np.zeros((net.ELEVATION + 1, 2, 2)), np.zeros((net.ROOM_LOGITS.stop, 1, 1))
    return net.Outputs(maps, summary, None, dense_with(*cells))


def test_looks_that_peak_at_different_cells_agree_on_a_piece_and_doubt_what_one_alone_finds():
    sofa, lamp = (0.1, 0.4, 0.6, 0.9), (0.7, 0.1, 0.8, 0.5)
    looks = [look_with((6 + number, 6, "sofa", 0.8, sofa)) for number in range(len(LOOKS))]
    looks[0] = look_with((6, 6, "bed", 0.8, sofa), (14, 3, "lamp", 0.8, lamp))
    found, share = pooled_detections(looks), LOOKS[0].weight / sum(look.weight for look in LOOKS)
    assert [CLASSES[kind] for kind in found["kind"]] == ["sofa", "lamp"]
    assert found["score"] == pytest.approx([0.8 * (1 - share), 0.8 * share], abs=1e-4)
    assert found["rivals"] == pytest.approx([0.8 * share, 0], abs=1e-4)
    assert found["box"] == pytest.approx(np.array([sofa, lamp]), abs=1e-5)
    assert len(pooled_detections([look_with()] * len(LOOKS))) == 0


def test_a_piece_in_a_mirror_image_is_put_back_on_its_own_side():
    (found,) = as_records(decode(unmirrored(look_with((6, 6, "sofa", 0.9, (0.1, 0.4, 0.4, 0.9)))).detections))
    assert found["box"] == pytest.approx([0.6, 0.4, 0.9, 0.9], abs=1e-5)


def test_nothing_detected_is_an_empty_list():
    assert len(as_records(decode(dense_with()))) == 0


@given(st.lists(corners, min_size=1, max_size=5))
def test_overlaps_are_those_of_coco(sized):
    sized = np.array(sized)
    boxes = np.c_[sized[:, :2], sized[:, :2] + sized[:, 2:]]
    assert overlaps(boxes, boxes) == pytest.approx(mask.iou(sized, sized, [0] * len(sized)), abs=1e-9)


def test_a_piece_that_does_not_show_has_an_empty_box():
    numbers = np.full((4, 8), -3)
    numbers[1:3, 2:8] = 1
    assert boxes_around(numbers, 3).tolist() == [[0, 0, 0, 0], [0.25, 0.25, 1, 0.75], [0, 0, 0, 0]]


@pytest.mark.parametrize("spec", [SMALL, BASE], ids=lambda spec: spec.name)
def test_eight_bits_keep_the_backbones_tokens(spec, samples):
    pretrained = read_weights(backbone_file(spec))
    with Image.open(samples[0]) as photo:
        inputs = {"pixels": _normalised(np.array(photo.resize((224, 168))))}
    inputs["positions"] = net.positions_for(net.position_table(pretrained), 16, 12)
    tokens = []
    for quantised in (False, True):
        graph = Graph(spec, net.combine(spec, pretrained, {}), quantised)
        last = net.backbone(graph, spec, "pixels", "positions")[0][-1]
        session = single_threaded_session(graph.model({"pixels": 4, "positions": 3}, {"tokens": last}))
        tokens.append(session.run(None, inputs)[0][0])
    exact, rounded = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in tokens)
    assert (exact * rounded).sum(axis=1).mean() > 0.95


def test_the_shipped_network_finds_a_samples_bed(matcher, samples):
    found = matcher.cues(next(path for path in samples if path.stem == "bedroom")).detections
    assert "bed" in [CLASSES[kind] for kind in found["kind"][found["score"] > 0.5]]


def test_the_best_preset_sees_a_photo_and_its_mirror_image_alike(models, samples):
    pixels = open_photo(samples[0]).pixels
    one, other = (models.extractor.extract(it, PRESETS["best"].patches) for it in (pixels, pixels[:, ::-1]))
    assert np.abs(one.normals - other.normals[..., ::-1] * [[[-1]], [[1]], [[1]]]).mean() < 0.05  # looks differ
    assert one.up == pytest.approx(other.up * (-1, 1, 1), abs=0.03)
    mirrored = np.abs(other.detections["box"][:, [2, 1, 0, 3]] - (1, 0, 1, 0))
    assert np.median(overlaps(one.detections["box"][:5], mirrored).max(axis=1)) > 0.85
