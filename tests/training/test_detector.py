import json
import shutil
from dataclasses import replace

import dollhouse
import numpy as np
import pytest
import torch
import trimesh
from dollhouse.cues import architecture as net
from dollhouse.cues.architecture import ELEVATION, FACING, Outputs
from dollhouse.cues.detections import as_records, decode
from dollhouse.cues.weights import CUES_FILE, read_weights, trained_backbone, trained_file
from dollhouse.evaluation.truth import read_truth
from dollhouse.io.files import Folder
from dollhouse.render.cpu import draw
from dollhouse.scene.detection import CLASSES, box_around, overlaps
from dollhouse.scene.product import Model
from dollhouse.synthetic.photographing import photograph
from dollhouse.synthetic.texturing import draw_textured
from dollhouse.training import boxes, cue_training, model_labels
from dollhouse.training.augmenting import retake
from dollhouse.training.box_teachers import BoxTeachers
from dollhouse.training.boxes import Label, label_table
from dollhouse.training.detection_loss import detection_loss
from dollhouse.training.examples import Example, rendered
from dollhouse.training.guesses import CueTeacher, Guesses
from dollhouse.training.imitation_loss import imitation_loss
from dollhouse.training.instances import derived_labels
from dollhouse.training.learner import Learner
from dollhouse.training.muon import orthogonalised
from dollhouse.training.photo_sets import read_boxed
from dollhouse.training.transplanting import transplant
from PIL import Image

SOFA = np.array([0.1, 0.4, 0.6, 0.9])


def test_boxes_and_facing_follow_a_retaken_view(furnished):
    buffers = draw(furnished(("straight-sofa-01", 2, 3.2, 0.6)), 256, 192)
    example = rendered(photograph(buffers, np.random.default_rng(0)), buffers, "living_room", ())
    torch.manual_seed(0)
    views = retake(
        {name: torch.from_numpy(np.stack([getattr(example, name)] * 24)) for name in Example._fields}, (280, 210)
    )
    masks = np.isin(views.surfaces.numpy(), [dollhouse.Surface.SOFA, dollhouse.Surface.PILLOW])
    sure = [i for i in range(24) if views.labels[i, 0, boxes.SURE]]
    agreement = [overlaps(box_around(masks[i])[None], views.labels[i, :1, boxes.BOX].numpy()).item() for i in sure]
    assert np.median(agreement) > 0.88
    facings = views.labels[:, 0, boxes.FACING.start].numpy()
    for i in sure:  # this sofa's front is the upright face that is turned furthest from the camera
        normals = views.normals[i].numpy()[:, masks[i, ::2, ::2]]
        assert np.sign(np.nanquantile(normals[0, np.abs(normals[1]) < 0.5], (0.1, 0.9)).sum()) == np.sign(facings[i])
    assert len(set(facings[sure])) == 2


def trained_on(labels, judged):
    """Dense outputs that begin by seeing a lamp everywhere, after descending the loss."""
    dense = torch.zeros(1, net.FACING.stop, 12, 16)
    dense[:, net.DETECTION_LOGITS] = -4
    dense[:, CLASSES.index("lamp")] = 0
    optimiser = torch.optim.Adam([dense.requires_grad_()], 0.08)
    for _ in range(250):
        optimiser.zero_grad()
        detection_loss(dense, torch.from_numpy(label_table(labels))[None, :2], torch.tensor(judged)[None]).backward()
        optimiser.step()
    return dense.detach()[0].numpy()


def test_the_loss_teaches_a_box_and_its_facing():
    found = as_records(decode(trained_on([Label("sofa", SOFA, facing=(0.6, 0.8))], np.ones(len(CLASSES), bool))))
    assert [CLASSES[kind] for kind in found["kind"][found["score"] > 0.3]] == ["sofa"]
    assert found["box"][0] == pytest.approx(SOFA, abs=0.02)
    assert found["facing"][0] == pytest.approx((0.6, 0.8), abs=0.1)


def test_the_loss_does_not_punish_a_class_that_a_set_leaves_out():
    dense = trained_on([Label("sofa", SOFA)], np.not_equal(CLASSES, "lamp"))
    assert (dense[CLASSES.index("lamp")] == 0).all()


def test_labels_and_depth_part_two_nightstands(tmp_path):
    dollhouse.synthesize(tmp_path, count=14, seed=3, field_deg=(85, 100), plain=True)
    counts = []
    for truth in read_truth(tmp_path):
        true = sum(item["category"] == "bed" and item["visible"] > 0 for item in truth.fields["objects"])
        found = [label for label in derived_labels(truth, np.empty((0, 4))) if label.sure]
        counts.append((true, *(sum(label.kind == kind for label in found) for kind in ("bed", "nightstand"))))
    true, beds, nightstands = np.transpose(counts)
    assert np.mean(beds == true) > 0.75
    assert nightstands.max() == 2


class Teachers:
    """Sees a nightstand at the sofa's box, and a rug and a sofa elsewhere."""

    def broad(self, photo):
        scores = np.zeros((3, len(CLASSES)))
        scores[range(3), [CLASSES.index(kind) for kind in ("nightstand", "rug", "sofa")]] = 0.4
        return Guesses(np.array([SOFA, (0.5, 0.9, 1, 1), (0.7, 0.1, 1, 0.5)]), scores, (0.07, 0.17))


def test_a_teacher_refines_and_completes_a_sets_boxes_but_never_overrules_them():
    labels = model_labels.for_boxed(None, [Label("table", SOFA)], ("table", "sofa"), "bedroom", Teachers())
    assert {(label.kind, label.sure) for label in labels} == {("nightstand", True), ("rug", True), ("sofa", False)}


def test_a_cue_network_can_stand_in_for_the_published_teachers(matcher, samples):
    bedroom = next(path for path in samples if path.stem == "bedroom")
    labels = model_labels.for_unlabelled(bedroom, "bedroom", CueTeacher(matcher.cues))
    assert [label.kind for label in labels if label.sure].count("bed") == 1


def test_transplanted_heads_see_what_their_donor_sees(samples):
    torch.manual_seed(0)
    weights, spec, cpu = read_weights(trained_file(CUES_FILE)), trained_backbone(None), torch.device("cpu")
    donor = Learner(spec, 0, cpu, weights)
    learner = Learner(spec, 0, cpu, {name: array for name, array in weights.items() if ".reduce." not in name})
    pictures = (
        torch.tensor(np.array([Image.open(path).resize((280, 210)) for path in samples])).permute(0, 3, 1, 2) / 255
    )
    learner.standardise(pictures[:1])

    def agreement():
        own, wanted = (it.predict(it.encode(pictures[:1])).maps[:, net.CLASS_LOGITS] for it in (learner, donor))
        return (own.argmax(1) == wanted.argmax(1)).float().mean()

    assert agreement() < 0.7
    transplant(donor, learner, [pictures[:2]])
    assert agreement() > 0.95


def test_the_published_teachers_load_and_see_a_real_bed(data, tmp_path):
    truth = next(truth for truth in read_truth(data / "rooms/train") if (truth.labels == 4).mean() > 0.25)
    teachers, bed = BoxTeachers(tmp_path, torch.device("cpu")), box_around(truth.labels == 4)[None]
    for guesses in (teachers.broad(truth.photo), teachers.expert(truth.photo)):
        assert overlaps(bed, guesses.boxes)[0, guesses.scores[:, CLASSES.index("bed")].argmax()] > 0.5
    assert "bed" in [label.kind for label in model_labels.for_measured(truth, teachers) if label.sure]


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ({"a": [{"class": "sofa", "box": [1, 2, 3]}]}, "not as docs/training.md describes"),
        ({"a": [{"class": "giraffe", "box": [1, 2, 3, 4]}]}, "none of the detector's classes"),
        ({"b": [{"class": "sofa", "box": [1, 2, 3, 4]}]}, "no such photo"),
        ({"a": [{"class": "sofa", "box": [30, 20, 10, 40]}]}, "ends before it starts"),
    ],
)
def test_a_bad_file_of_boxes_is_named(listed, cause, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").touch()
    (tmp_path / "boxes.json").write_text(json.dumps(listed))
    with pytest.raises(dollhouse.UsageError, match=cause):
        read_boxed(tmp_path)


def test_training_on_a_users_photos_goes_on_after_a_stop_as_if_there_had_been_none(
    labelled, samples, tmp_path, monkeypatch, tiny_views
):
    own = tmp_path / "own"
    (own / "photos").mkdir(parents=True)
    shutil.copy(samples[0], own / "photos/a.jpg")
    (own / "boxes.json").write_text(json.dumps({"a.jpg": [{"class": "Coffee table", "box": [100, 200, 400, 400]}]}))
    options = {"boxes": own, "unlabelled": samples[1], "start_from": trained_file(CUES_FILE), "detector": False}
    options |= {"steps": 4, "batch": 2, "renders": 1, "rank": 2, "cache": tmp_path / "cache"}
    monkeypatch.setattr(cue_training, "_CHECKPOINT_STEPS", 2)
    assert dollhouse.train_cues(labelled, tmp_path / "whole", **options)["class_accuracy"] > 0.5
    next((tmp_path / "cache").glob("*.checkpoint")).unlink()

    def stop(line):
        if line.startswith("step 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dollhouse.train_cues(labelled, tmp_path / "resumed", log=stop, **options)
    lines = []
    dollhouse.train_cues(labelled, tmp_path / "resumed", log=lines.append, **options)
    assert [line[:6] for line in lines if line.startswith("step")] == ["step 4"]
    whole, resumed = (read_weights(tmp_path / name / CUES_FILE) for name in ("whole", "resumed"))
    assert all(np.allclose(whole[name], resumed[name], atol=1e-4) for name in whole)
    assert not np.array_equal(whole["detect.dense.weight"], read_weights(options["start_from"])["detect.dense.weight"])


def test_the_detector_can_learn_alone_or_from_another_network(labelled, tmp_path, tiny_views):
    start = trained_file(CUES_FILE)
    options = {"steps": 1, "batch": 2, "renders": 2, "detector": False, "maps": False, "cache": tmp_path}
    with pytest.raises(dollhouse.UsageError, match="--start-from"):
        dollhouse.train_cues(labelled, tmp_path, **options)
    dollhouse.train_cues(labelled, tmp_path, start_from=start, imitate=start, **options)
    before, after = read_weights(start), read_weights(tmp_path / CUES_FILE)
    moved = {name.split(".")[0] for name in before if not np.allclose(before[name], after[name], atol=1e-4)}
    assert moved == {"detect"}


def test_imitation_costs_nothing_only_when_the_outputs_agree():
    torch.manual_seed(0)
    own, other = (
        Outputs(torch.randn(2, ELEVATION + 1, 6, 8), None, None, torch.randn(2, FACING.stop, 6, 8)) for _ in range(2)
    )
    assert imitation_loss(own, own).abs() < 1e-4
    assert imitation_loss(own, own._replace(maps=other.maps)) > 1
    assert imitation_loss(own, own._replace(detections=other.detections)) > 1


def test_the_backbone_drifts_only_through_its_adapters():
    torch.manual_seed(0)
    learner, pictures = Learner(trained_backbone(None), 2, torch.device("cpu"), {}), torch.rand(1, 3, 56, 56)
    with torch.no_grad():
        assert learner.drift(pictures, learner.encode(pictures)) < 1e-3
        learner.trained["encoder.layer.11.mlp.fc2.up"].normal_(std=20)
        assert learner.drift(pictures, learner.encode(pictures)) > 0.05


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_keeps_a_steps_directions_and_evens_out_their_lengths(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    lengths = left.T @ orthogonalised(left * torch.logspace(0, -2, 12) @ right) @ right.T
    assert lengths.numpy() == pytest.approx(np.eye(12), abs=0.35)


def test_a_texture_lands_on_a_rendered_piece_the_right_way_up(furnished, tmp_path):
    picture = Image.new("RGB", (8, 8), "blue")
    picture.paste("red", (0, 0, 8, 4))
    box = trimesh.creation.box((1, 1, 1))
    box.visual = trimesh.visual.TextureVisuals(box.vertices[:, :2] * 0.98 + 0.5, image=picture)
    (tmp_path / "box.glb").write_bytes(box.export(file_type="glb"))
    scene = furnished(("wardrobe-01", 2, 4, 0))
    scene = replace(scene, objects=(replace(scene.objects[0], model=Model(Folder.at(tmp_path), "box")),))
    buffers, colors = draw_textured(scene, 160, 120)
    height = buffers.points()[..., 2] / scene.objects[0].size[2]
    assert np.isnan(colors[~buffers.furnished]).all()
    assert colors[buffers.furnished & (height > 0.6)].mean(axis=0) == pytest.approx((255, 0, 0), abs=20)
    assert colors[buffers.furnished & (height < 0.4)].mean(axis=0) == pytest.approx((0, 0, 255), abs=20)
