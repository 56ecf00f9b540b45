import json
import subprocess
import zipfile

import numpy as np
import pytest
import trimesh
from dollhouse.catalog.importing.names import meaning_of
from dollhouse.meshes import references
from dollhouse.meshes.materials import face_colors
from dollhouse.meshes.readers import meshopt
from dollhouse.meshes.readers.gltf import read_gltf
from dollhouse.meshes.references import References
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image


@pytest.fixture
def textured(tmp_path):
    """A 2 m ball whose upper half is red and whose lower half is blue."""
    ball, picture = trimesh.creation.icosphere(4), Image.new("RGB", (64, 64), "blue")
    picture.paste("red", (0, 0, 64, 32))
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=picture)
    ball.visual = trimesh.visual.TextureVisuals(ball.vertices[:, :2] * 0.4 + 0.5, material)
    ball.export(tmp_path / "ball.glb", include_normals=True)
    return ball


def assert_is_the_ball(content, ball):
    (part,) = read_gltf(content, References(lambda name: None)).parts
    mesh, height = trimesh.Trimesh(part.vertices, part.faces), part.corners[..., 1].mean(axis=1)
    assert (len(part.faces), mesh.volume, mesh.area) == pytest.approx(
        (len(ball.faces), ball.volume, ball.area), rel=2e-3
    )
    assert (part.normals / np.linalg.norm(part.normals, axis=1)[:, None] * part.vertices).sum(axis=1).min() > 0.99
    assert (face_colors(part)[height > 0.1].argmax(axis=1) == 0).all()
    assert (face_colors(part)[height < -0.1].argmax(axis=1) == 2).all()


@pytest.mark.parametrize("flags", [[], ["-c"], ["-cc"], ["-cc", "-vpf"], ["-c", "-vpn"]])
def test_quantised_and_meshopt_files_are_the_plain_one(textured, node_modules, tmp_path, flags):
    packer = ["node", node_modules / "gltfpack/cli.js", "-i", "ball.glb", "-o", "packed.glb", *flags]
    subprocess.run(packer, cwd=tmp_path, check=True)
    assert_is_the_ball((tmp_path / "packed.glb").read_bytes(), textured)


def test_a_draco_file_is_the_plain_one(textured):
    content = textured.export(file_type="glb", include_normals=True, extension_draco=True)
    assert b"KHR_draco_mesh_compression" in content
    assert_is_the_ball(content, textured)


@given(st.sampled_from([(b"\xa0", "ATTRIBUTES"), (b"\xe1", "TRIANGLES"), (b"\xd1", "INDICES")]), st.binary(max_size=99))
def test_a_damaged_meshopt_stream_is_never_read_past_its_end(kind, rest):
    with pytest.raises((IndexError, ValueError)):
        meshopt.decode(kind[0] + rest, {"mode": kind[1], "count": 2400, "byteStride": 4})


def test_an_unknown_required_extension_is_refused_by_name(scan, tmp_path):
    (tmp_path / "sofa.gltf").write_text(
        json.dumps({"asset": {"version": "2.0"}, "extensionsRequired": ["ACME_secret"]})
    )
    assert "ACME_secret" in scan(tmp_path / "sofa.gltf").problems[0][1]


@pytest.mark.parametrize(
    "suffix",
    [".glb", ".gltf", ".obj", ".dae", ".kmz", ".sh3d", ".sh3f", ".json", ".fbx", ".ply", ".usdz", ".usda", ".step"],
)
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 not a model"])
def test_a_bad_file_is_one_problem(scan, tmp_path, suffix, content):
    (path := tmp_path / f"bad{suffix}").write_bytes(content)
    found = scan(path)
    assert (len(found.problems), found.scans) == (1, [])


def test_references_stay_inside_their_folder_or_archive(tmp_path):
    (tmp_path / "shop").mkdir()
    (secret := tmp_path / "secret.png").write_text("mine")
    (tmp_path / "shop/link.png").symlink_to(secret)
    (tmp_path / "shop/wood.png").write_text("wood")
    with zipfile.ZipFile(tmp_path / "a.zae", "w") as archive:
        archive.writestr("wood.png", "wood")
    for files in (References.below(str(tmp_path / "shop")), References.inside((tmp_path / "a.zae").read_bytes())):
        assert [files.find(name) for name in ("../secret.png", str(secret), "link.png", f"file://{secret}")] == [
            None
        ] * 4
        assert files.find(r"C:\Users\someone\wood.png") == b"wood"


def test_an_archive_past_the_limit_is_refused_unread(scan, tmp_path, monkeypatch):
    monkeypatch.setattr(references, "MOST_EXPANDED", 10**6)
    with zipfile.ZipFile(tmp_path / "big.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../model.dae", bytes(2 * 10**6))
    assert "expands past" in scan(tmp_path / "big.kmz").problems[0][1]


def test_a_library_gives_its_size_turn_name_and_credit(scan, model, tmp_path):
    lying = model("queen-bed-03").apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    entry = "id=shop#7\nname=Lit \\u00e9troit\nmodel=/m/bed.obj\nwidth=100\ndepth=200\nheight=90\ncreator=Maker"
    entry += "\nmodelRotation=1 0 0 0 0 1 0 -1 0"
    with zipfile.ZipFile(tmp_path / "shop.sh3f", "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", "license=CC BY\n" + entry.replace("=", "#1="))
        archive.writestr("m/bed.obj", lying.export(file_type="obj"))
    (found,) = scan(tmp_path / "shop.sh3f").scans
    assert (found.id, found.piece.product.product_id, found.piece.product.credit) == (
        "shop/Lit étroit",
        "shop#7",
        "Maker; CC BY",
    )
    assert found.mesh.size == pytest.approx((1, 2, 0.9))
    assert found.shape.cells[:, -3:, -2:].any()
    assert not found.shape.cells[:, :12, -2:].any()


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("tableCoffeeGlass", "decor"),
        ("Desk lamp", "lamp"),
        ("ArmChair_2", "armchair"),
        ("Canapé 3 places", "sofa"),
        ("chair with cushion", "chair"),
    ],
)
def test_the_last_known_word_of_a_name_leads(name, head):
    assert head in meaning_of(name).head
