"""MJCF in MuJoCo, USD in Pixar's validators, and what an export holds of the photo."""

import json
import shutil
from dataclasses import replace

import cv2
import dollhouse
import mujoco
import numpy as np
import pytest
import trimesh
from dollhouse.exporting.mjcf import mjcf_files
from dollhouse.exporting.model import Model
from pxr import Usd, UsdGeom, UsdPhysics, UsdValidation


@pytest.fixture(scope="module")
def out(finished_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulators")
    for format in ("scenes", "mjcf", "usd"):
        dollhouse.export(finished_run, folder, format=format, workers=1)
    return folder


def settled(model, seconds=2):
    """How far each body's middle moves."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    before = data.xpos.copy()
    mujoco.mj_step(model, data, int(seconds / model.opt.timestep))
    return np.linalg.norm(data.xpos - before, axis=1)


def test_rooms_stand_still_with_their_pieces_in_place(out, samples):
    for sample in samples:
        model = mujoco.MjModel.from_xml_path(str(out / sample.stem / "scene.xml"))
        for item in json.loads((out / sample.stem / "scene.json").read_text())["objects"]:
            body = model.body(item["name"])
            assert body.pos == pytest.approx(item["center"], abs=1e-4)
            if item["category"] in ("bed", "sofa", "chair", "table"):
                assert body.dofnum[0] == 6
                assert 2 < body.mass[0] < 200, item
            if item["category"] in ("counter", "picture", "stove"):
                assert body.dofnum[0] == 0
        assert settled(model).max() < 0.02


def test_pieces_collide_by_their_own_shapes(furnished):
    scene = furnished(("coffee-table-08", 2, 2, 0), ("nightstand-01", 3, 3, 0))
    table, other = scene.objects
    dropped = replace(other, center=(2, 2, table.size[2] + other.size[2] / 2 + 0.01))
    floating = replace(other, name="floating", center=(3, 3, 1.2))
    files = mjcf_files(Model(replace(scene, objects=(table, dropped, floating)), {}, {}), "other")
    model = mujoco.MjModel.from_xml_string(files["scene.xml"].decode(), files)
    assert settled(model)[-2] == pytest.approx(0.01, abs=0.003)
    assert model.body("floating").dofnum[0] == 0


def test_usd_passes_every_validator_and_has_bodies_in_place(out, samples):
    validators = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    for sample in samples:
        stage = Usd.Stage.Open(str(out / sample.stem / "scene.usdz"))
        assert [error.GetMessage() for error in validators.Validate(stage)] == []
        for item in json.loads((out / sample.stem / "scene.json").read_text())["objects"]:
            prim, (x, y, z) = stage.GetPrimAtPath(f"/scene/{item['name']}"), item["center"]
            bounds = UsdGeom.BBoxCache(0, ["default"]).ComputeWorldBound(prim)
            assert list(bounds.ComputeCentroid()) == pytest.approx([x, z, -y], abs=0.02)
            assert list(prim.GetAttribute("semantics:labels:class").Get()) == [item["category"]]
            assert prim.HasAPI(UsdPhysics.RigidBodyAPI) or item["category"] not in ("bed", "sofa")


def pictures_in(path):
    materials = (mesh.visual.material for mesh in trimesh.load_scene(path).geometry.values())
    return [material.baseColorTexture for material in materials if material.baseColorTexture]


def test_without_textures_or_the_photo_only_colours_are_left(out, samples, tmp_path):
    assert pictures_in(out / samples[0].stem / "scene.glb")
    dollhouse.match(photo := shutil.copy(samples[0], tmp_path / "a.jpg"), tmp_path / "run", workers=1)
    dollhouse.export(tmp_path / "run", tmp_path / "plain", textures=False)
    photo.unlink()
    dollhouse.export(tmp_path / "run", tmp_path / "gone")
    assert not pictures_in(tmp_path / "plain/a/scene.glb")
    for name in ("scene.glb", "overlay.jpg"):
        assert (tmp_path / "plain/a" / name).read_bytes() == (tmp_path / "gone/a" / name).read_bytes()
    bed = next(
        it for it in json.loads((tmp_path / "gone/a/scene.json").read_text())["objects"] if it["category"] == "bed"
    )
    shown = cv2.imread(str(samples[0]))[cv2.imread(str(tmp_path / "gone/a/labels.png"), 0) == 3][:, ::-1]
    assert (np.abs(shown - np.array(bed["color"])).max(axis=1) < 30).mean() > 0.3
