import json
import shutil
import zipfile
from pathlib import Path

import dollhouse
import numpy as np
import pyarrow.parquet as pq
import pytest
import shapely
import trimesh
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing import scanning
from dollhouse.catalog.importing.assembling import assemble
from dollhouse.catalog.importing.labelling import label_all
from dollhouse.catalog.importing.scanning import Findings
from dollhouse.catalog.importing.simplifying import FACE_BUDGET
from dollhouse.catalog.likeness import Shape
from dollhouse.io.files import Folder
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import Layout
from PIL import Image

Z_UP = trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))


pytestmark = pytest.mark.usefixtures("few_rooms")


@pytest.fixture(scope="module")
def shop(model, tmp_path_factory):
    """Two sofas and a chair that is turned sideways, a table that describes them, and a broken file."""
    folder = tmp_path_factory.mktemp("shop")
    sofa = model("straight-sofa-09").subdivide_to_size(0.12)
    sofa.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial("velvet", baseColorFactor=(0, 90, 0))
    )
    sofa.export(folder / "KLIPPA.glb")
    model("loveseat-06").export(folder / "small couch.obj")
    model("dining-chair-04", np.pi / 2).export(folder / "=A17.glb")
    (folder / "broken.glb").write_text("glTF")
    (folder / "products.csv").write_text(
        "File;Category;Width (cm);SKU;License\nKLIPPA.glb;Couch;210,5;007;CC BY Maker\n"
    )
    return folder, dollhouse.build_catalog(folder, folder / "catalog")


def load(folder):
    catalog = Catalog.load(Folder.at(folder))
    return catalog, {asset.id: asset for asset in catalog.assets}


def faces_front(asset):
    return Shape.of(asset.mesh).cells[:, 16:, -3:].sum() > 5 * Shape.of(asset.mesh).cells[:, :8, -3:].sum()


def assert_rooms_possible(catalog, assert_possible):
    for number, room in enumerate(catalog.rooms):
        camera = Camera.centred(4, 3, 3, np.eye(3), (0.01, 0.01, 3.9))
        scene = Scene.seen_by(camera, Layout.of_size(*room.size, 4), catalog.rooms.placements(number, catalog.assets))
        assert_possible(scene, has_ceiling=False)


def test_own_pieces_replace_the_built_in_ones_of_their_categories_only(shop, assert_possible):
    (folder, built), (catalog, assets) = shop, load(shop[0] / "catalog")
    assert {asset.id for asset in catalog.assets if asset.category == "sofa"} == {"KLIPPA", "small couch"}
    assert {asset.source for asset in catalog.assets if asset.category == "bed"} == {"built-in"}
    assert (assets["=A17"].category, faces_front(assets["=A17"])) == ("chair", True)
    assert assets["KLIPPA"].mesh.size[0] == pytest.approx(2.105)
    assert len(assets["KLIPPA"].mesh.faces) <= 4 * FACE_BUDGET
    assert [line.partition(":")[0] for line in built.problems] == ["broken.glb"]
    assert "broken.glb" in (folder / "catalog/build-report.txt").read_text()
    assert_rooms_possible(catalog, assert_possible)


def test_ids_credits_and_materials_reach_an_export_after_the_catalog_has_gone(shop, samples, tmp_path, gltf_errors):
    only = tmp_path / "only"
    only.mkdir()
    for name in ("KLIPPA.glb", "products.csv"):
        shutil.copy(shop[0] / name, only)
    dollhouse.build_catalog(only, tmp_path / "catalog")
    dollhouse.match(samples[0].with_stem("living-room"), tmp_path / "run", catalog=tmp_path / "catalog")
    shutil.rmtree(tmp_path / "catalog")
    dollhouse.export(tmp_path / "run", tmp_path / "out")
    (path,) = tmp_path.glob("out/*/scene.glb")
    sofa = next(
        item for item in json.loads(path.with_suffix(".json").read_text())["objects"] if item["category"] == "sofa"
    )
    assert [sofa[key] for key in ("asset", "source", "product_id", "credit")] == [
        "KLIPPA",
        "KLIPPA.glb",
        "007",
        "CC BY Maker",
    ]
    mesh = trimesh.load_scene(path).geometry[f"{sofa['name']}.0"]
    assert (mesh.visual.material.name, len(mesh.faces) > 4 * FACE_BUDGET) == ("velvet", True)
    assert mesh.extents[[0, 2, 1]] == pytest.approx(sofa["size"], abs=1e-3)
    assert b"KLIPPA: CC BY Maker" in path.read_bytes()
    assert gltf_errors(path) == []


def test_corrections_from_the_page_survive_a_reload_and_apply_once(shop, tmp_path, browse):
    folder = shutil.copytree(shop[0] / "catalog", tmp_path / "catalog")
    page = browse(dollhouse.show_catalog(folder, page=True)["page"], width=390)
    page.fill("[name=text]", "007")
    assert page.locator(".card b").all_text_contents() == ["KLIPPA"]
    page.fill(".card [name=height]", "0.9")
    page.fill("[name=text]", "a17")
    assert "category taken from its likeness" in page.text_content(".card.doubtful")
    page.select_option(".card [name=category]", "armchair")
    page.select_option(".card [name=front]", "back")
    page.click("[data-list=left]")
    assert "broken.glb" in page.text_content("#left")
    page.go_back()
    page.reload()
    assert page.evaluate("document.querySelector('.preview img').style.translate") == "-50%"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    with page.expect_download() as saved:
        page.click("#save")
    saved.value.save_as(table := tmp_path / "corrections.csv")
    assert '"\'=A17"' in table.read_text()
    for _ in range(2):
        dollhouse.label_catalog(folder, table)
        catalog, assets = load(folder)
        assert (assets["=A17"].category, faces_front(assets["=A17"])) == ("armchair", False)
        assert assets["KLIPPA"].mesh.size[::2] == pytest.approx((2.105, 0.9))
    assert ("dining-chair-01" in assets, "club-chair-01" in assets) == (True, False)
    assert [path.name for path in folder.glob("ordering-*")] == [catalog.ordering_file]
    report = (folder / "build-report.txt").read_text()
    assert ("broken.glb" in report, "likeness" in report) == (True, False)
    page.reload()
    assert (page.input_value(".card [name=front]"), page.is_visible("#save")) == ("back", False)


def test_the_preview_of_a_front_is_what_its_correction_gives(shop, tmp_path):
    def views():
        page = dollhouse.show_catalog(folder, page=True)["page"]
        picture = Image.open(Path(page).with_name(f"piece-{load(folder)[1]['=A17'].mesh.digest}-4.jpg"))
        return np.hsplit(np.asarray(picture, float), 4)

    folder = shutil.copytree(shop[0] / "catalog", tmp_path / "catalog")
    _, right, _, left = views()
    dollhouse.label_catalog(folder, asset="=A17", front="right")
    assert 5 * np.abs(views()[0] - right).mean() < np.abs(views()[0] - left).mean()


def test_a_guess_displaces_built_in_pieces_only_once_it_is_confirmed(shop, tmp_path, browse):
    folder = shutil.copytree(shop[0] / "catalog", tmp_path / "catalog")
    assert "dining-chair-01" in load(folder)[1]
    page = browse(dollhouse.show_catalog(folder, page=True)["page"])
    page.check(".doubtful [name=confirmed]")
    (table := tmp_path / "corrections.csv").write_text(page.evaluate("corrections()"))
    dollhouse.label_catalog(folder, table)
    assets = load(folder)[1]
    assert (assets["=A17"].doubt, faces_front(assets["=A17"]), "dining-chair-01" in assets) == (0, True, False)


def test_a_piece_set_to_decor_and_back_returns_to_its_room(model, tmp_path):
    entry = "<pieceOfFurniture name='{0}' model='{0}' catalogId='{0}-7' level='a' x='{1}' y='150' {2}/>"
    home = "<level id='a' name='Attic'/><room level='a'>" + "".join(
        f"<point x='{x}' y='{y}'/>" for x, y in ((0, 0), (500, 0), (500, 400), (0, 400))
    )
    home += "</room>" + entry.format("bed", 150, "width='160' depth='210' height='100' angle='1.5708'")
    home += entry.format("stray", 900, "width='160' depth='210' height='100'")
    with zipfile.ZipFile(tmp_path / "home.sh3d", "w") as archive:
        archive.writestr("Home.xml", f"<home>{home}</home>")
        for name in ("bed", "stray"):
            archive.writestr(name, model("queen-bed-03").export(file_type="obj"))
    built = dollhouse.build_catalog(tmp_path / "home.sh3d", folder := tmp_path / "catalog")
    assert built.problems == ["home.sh3d: Standing in no room of Attic: stray."]
    first, report = load(folder)[0].rooms, (folder / "build-report.txt").read_text()
    dollhouse.label_catalog(folder, asset="bed-7", category="decor", front="left")
    assert "Attic, room 1: Decoration, which is not placed: home/bed" in (folder / "build-report.txt").read_text()
    dollhouse.label_catalog(folder, asset="bed-7", category="bed", front="front")
    rooms = load(folder)[0].rooms
    assert (rooms.origins, rooms.types) == (first.origins, first.types)
    assert rooms.pieces[["x", "y", "z"]].item() == pytest.approx(first.pieces[["x", "y", "z"]].item())
    assert np.exp(1j * rooms.pieces["yaw"]) == pytest.approx(np.exp(1j * first.pieces["yaw"]), abs=1e-5)
    assert (folder / "build-report.txt").read_text() == report


def test_a_second_build_reads_only_what_has_changed(model, tmp_path, monkeypatch):
    (shop := tmp_path / "shop").mkdir()
    (shop / "bed.obj").write_text("mtllib bed.mtl\nusemtl a\n" + model("queen-bed-03").export(file_type="obj"))
    model("loveseat-06").export(shop / "sofa.glb")
    read, scan_file = [], scanning.scan_file
    monkeypatch.setattr(
        "dollhouse.commands.build_catalog.scan_file", lambda *given: read.append(given[-1].name) or scan_file(*given)
    )
    assert "'bed.mtl' is missing" in dollhouse.build_catalog(shop, tmp_path / "catalog").problems[0]
    (shop / "bed.mtl").write_text("newmtl a\nKd 1 0 0")
    model("wardrobe-06").export(shop / "wardrobe.glb")
    built = dollhouse.build_catalog(shop, tmp_path / "catalog")
    assert (read[2:], built.pieces, built.problems) == (["bed.obj", "wardrobe.glb"], 3, [])


@pytest.mark.parametrize("name", ["queen-bed-03", "straight-sofa-09", "office-chair-02", "wardrobe-06"])
@pytest.mark.parametrize(
    ("scale", "z_up", "turns"), [(1, False, 1), (100, True, 2), (39.37, False, 3), (1000, True, 0)]
)
def test_unit_up_axis_category_and_front_are_inferred_from_shape(model, scan, tmp_path, name, scale, z_up, turns):
    mesh = model(name, turns * np.pi / 2).apply_scale(scale)
    (mesh.apply_transform(Z_UP) if z_up else mesh).export(tmp_path / "0001.obj")
    ((asset, _),), _ = label_all(scan(tmp_path / "0001.obj").scans)
    assert asset.category in name
    assert asset.mesh.size == pytest.approx(model(name).extents[[0, 2, 1]], abs=0.01)
    assert asset.category == "wardrobe" or faces_front(asset)


def test_flags_overrule_the_guess(model, scan, tmp_path):
    model("queen-bed-03").export(tmp_path / "bed.glb")
    assert scan(tmp_path / "bed.glb", units="ft", up="z").scans[0].mesh.size == pytest.approx(
        model("queen-bed-03").extents * 0.3048, abs=1e-3
    )


def test_a_nameless_flat_is_split_into_rooms_and_pieces_with_their_backs_to_walls(model, scan, tmp_path):
    def slab(x0, x1, y0, y1, z0=0, z1=2.6):
        return trimesh.creation.box(bounds=[(x0, z0, -y1), (x1, z1, -y0)])

    walls = [slab(x, x + 0.1, 0, 4) for x in (-0.1, 3.5, 8)] + [slab(0, 8, y, y + 0.1) for y in (-0.1, 4)]
    pieces = [
        model("queen-bed-03", 0, (2, 2.85)),
        model("low-dresser-08", np.pi / 2, (0.3, 1)),
        model("straight-sofa-09", np.pi, (6, 0.6)),
    ]
    flat = trimesh.util.concatenate([slab(0, 8, 0, 4, -0.1, 0), *walls, *pieces])
    flat.apply_transform(trimesh.transformations.rotation_matrix(0.3, (0, 1, 0))).apply_scale(100).export(
        tmp_path / "x.obj"
    )
    catalog = assemble(scan(tmp_path / "x.obj"), extend=False)
    assert catalog.rooms.types == ["bedroom", "living_room"]
    assert catalog.rooms.sizes == pytest.approx(np.array([[3.5, 4], [4.4, 4]]), abs=0.1)
    assert np.exp(1j * catalog.rooms.pieces["yaw"]) == pytest.approx([1, 1j, -1], abs=0.01)


def test_a_3d_front_house_takes_the_meshes_that_are_there_and_stand_ins_for_the_rest(model, tmp_path):
    (tmp_path / "future/j1").mkdir(parents=True)
    for name in ("raw_model.obj", "normalized_model.obj"):
        model("queen-bed-03").export(tmp_path / "future/j1" / name)
    furniture = [
        {"uid": "a", "jid": "j1", "title": "bed/king-size bed"},
        {"uid": "b", "jid": "j2", "title": "storage unit/armoire", "size": [1.2, 0.6, 2]},
    ]
    poses = {
        "a": ([2, 0, -2.8], [0, 0, 0, 1]),
        "b": ([0.3, 0, -1], [0, 0.7071, 0, 0.7071]),
        "floor": ([0] * 3, [0, 0, 0, 1]),
    }
    children = [{"ref": ref, "pos": pos, "rot": rot, "scale": [1, 1, 1]} for ref, (pos, rot) in poses.items()]
    floor = {"uid": "floor", "type": "Floor", "xyz": [0, 0, 0, 4, 0, 0, 4, 0, -4, 0, 0, -4]}
    house = {
        "furniture": furniture,
        "mesh": [floor],
        "scene": {"room": [{"type": "MasterBedroom", "children": children}]},
    }
    (tmp_path / "house.json").write_text(json.dumps(house))
    built = dollhouse.build_catalog(tmp_path, tmp_path / "catalog")
    assert (built.pieces, built.rooms, built.generated_rooms, built.stand_ins) == (1, 1, 0, 1)
    catalog, _ = load(tmp_path / "catalog")
    bed, wardrobe = catalog.rooms.placements(0, catalog.assets)
    assert (bed.product.product_id, bed.category, wardrobe.category) == ("j1", "bed", "wardrobe")
    assert (*bed.center[:2], bed.yaw, wardrobe.yaw) == pytest.approx((2, 2.8, 0, np.pi / 2), abs=0.01)


def test_real_files_give_possible_rooms_of_real_size(data, scan, assert_possible):
    found, folder = Findings(), data / "models"
    for pattern in ("rooms/*", "homes/*", "3d-front/*-*.json", "procthor/house*"):
        for path in folder.glob(pattern):
            found.extend(scan(path))
    problems = dict(found.problems)
    assert "save it again" in problems["no-xml.sh3d"]
    assert "too large" in problems["sketchup-house.kmz"]
    catalog = assemble(found, extend=False)
    assert len({origin.source.partition(":")[0] for origin in catalog.rooms.origins}) == 14
    beds = [asset.mesh.size for asset in catalog.assets if asset.category == "bed" and asset.source != "built-in"]
    assert len(beds) > 3
    assert all(1.7 < depth < 2.6 for _, depth, _ in beds)
    assert_rooms_possible(catalog, assert_possible)


@pytest.mark.parametrize("pattern", ["homes/example.sh3d", "3d-front/*-*.json", "procthor/house*"])
def test_real_homes_keep_their_outlines_and_have_a_way_into_their_rooms(data, scan, tmp_path, pattern):
    found = Findings()
    for path in (data / "models").glob(pattern):
        found.extend(scan(path))
    areas = sorted(shapely.Polygon(plan.outline).area for plan, _ in found.plans)
    assemble(found, extend=False).save(Folder.at(tmp_path / "catalog"))
    layouts = [layout for layout in Catalog.load(Folder.at(tmp_path / "catalog")).rooms.layouts if layout]
    assert all(np.abs(np.divide(areas, layout.area) - 1).min() < 0.01 for layout in layouts)
    assert any(len(layout.outline) > 4 for layout in layouts)
    assert np.mean([any(item.is_way_through for item in layout.openings) for layout in layouts]) > 0.85
    windows = [item for layout in layouts for item in layout.openings if item.kind == "window"]
    assert np.median([item.bottom for item in windows]) < 1.2 < 1.9 < np.median([item.top for item in windows])


def test_a_run_becomes_a_catalog_that_carries_labels_to_other_photos(samples, tmp_path):
    (tmp_path / "list.csv").write_text("path,style\n" + "".join(f"{path},{path.stem} style\n" for path in samples[:3]))
    dollhouse.match(tmp_path / "list.csv", tmp_path / "run", workers=1)
    built = dollhouse.build_catalog(tmp_path / "run", tmp_path / "catalog")
    assert (built.rooms, built.generated_rooms, built.stand_ins) == (3, 0, 0)
    dollhouse.match(samples[1], tmp_path / "again", catalog=tmp_path / "catalog", refine=False)
    (origin,) = pq.read_table(tmp_path / "again/results")["origin"].to_pylist()
    assert (origin["source"], dict(origin["columns"])) == (str(samples[1]), {"style": f"{samples[1].stem} style"})
