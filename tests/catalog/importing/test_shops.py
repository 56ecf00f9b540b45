"""A retailer's folder imports right, or says why not."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest
import trimesh
from dollhouse.catalog.importing.sheets import facts_in
from dollhouse.errors import UsageError


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def walls(height=2.6):
    boxes = [((0, -0.1, 0), (3.5, 0, 5)), ((0, height, 0), (3.5, height + 0.1, 5))]
    boxes += [((x, 0, 0), (x + 0.1, height, 5)) for x in (-0.1, 3.5)]
    boxes += [((0, 0, z), (3.5, height, z + 0.1)) for z in (-0.1, 5)]
    return [trimesh.creation.box(bounds=bounds) for bounds in boxes]


@pytest.mark.parametrize("names", [("floor", "ceiling", *["wall"] * 4), "abcdef"])
def test_an_empty_room_is_no_piece(imported, tmp_path, names):
    trimesh.Scene({f"{name}_{i}": box for i, (name, box) in enumerate(zip(names, walls(), strict=True))}).export(
        tmp_path / "x17.obj"
    )
    assert imported(tmp_path) == ({}, "x17.obj: It is a room with no furniture. Export it furnished, or leave it out.")


def test_a_stated_unit_holds_in_a_room_of_odd_furniture(model, scan, tmp_path):
    pieces = [
        model(name, 0, (1.7, y)).apply_scale((1, 1.4, 1)) for name, y in (("wardrobe-06", -1), ("loveseat-06", -4))
    ]
    trimesh.Scene([*walls(3.6), *pieces]).export(tmp_path / "flat.glb")
    found = scan(tmp_path / "flat.glb")
    assert (np.ptp(found.plans[0][0].outline, axis=0), found.notes) == (pytest.approx((3.5, 5), abs=0.1), [])


def test_downloads_are_read_once_each_and_all_else_is_named(model, imported, tmp_path):
    sofa = model("loveseat-06")
    inner = zipped(
        {"scene.obj": "mtllib scene.mtl\n" + sofa.export(file_type="obj"), "scene.mtl": "newmtl a\nmap_Kd x.png"}
    )
    files = {
        "Oslo sofa.zip": zipped({"source/export.zip": inner, "__MACOSX/._a.obj": "", "licence.txt": ""}),
        "range.zip": zipped(
            {
                "GLB/bed.glb": model("queen-bed-03").export(file_type="glb"),
                "STL/bed.stl": "",
                "couch.ply": sofa.export(file_type="ply"),
                "plan.dwg": "x",
                "products.csv": "file,sku\ncouch.ply,17",
            }
        ),
        "photos.zip": zipped({"a.jpg": ""}),
        "cut.zip": b"PK",
    }
    files |= {f"unread{suffix}": b"x" for suffix in (".step", ".3dm", ".ifc", ".rar", ".xls", ".anything")}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assets, said = imported(tmp_path)
    assert {name: it.category for name, it in assets.items()} == {"Oslo sofa": "sofa", "bed": "bed", "couch": "sofa"}
    assert assets["couch"].product.product_id == "17"
    assert all(name in said for name in (*files, "STL/bed.stl", "plan.dwg", "'x.png' is missing"))
    assert "MACOSX" not in said


@pytest.mark.parametrize("turn", [0, np.pi / 2, -np.pi / 2])
@pytest.mark.parametrize("scale", [1, 7.3])
def test_a_width_alone_sizes_a_model_that_lies_any_way(model, imported, tmp_path, turn, scale):
    size = model("straight-sofa-09").extents[[0, 2, 1]]
    model("straight-sofa-09", turn).apply_scale(scale).export(tmp_path / "sofa.glb")
    (book := openpyxl.Workbook()).active.append(["model", "width_cm", "Seat height (cm)"])
    book.active.append(["sofa.glb", round(100 * size[0], 1), 44])
    book.save(tmp_path / "products.xlsx")
    assets, said = imported(tmp_path)
    assert assets["sofa"].mesh.size == pytest.approx(size, abs=0.01)
    assert "not used: Seat height (cm)" in said


@pytest.mark.parametrize(
    ("header", "cell", "metres"),
    [
        ("width_mm", "2.100", 2.1),
        ("width_mm", "2,100", 2.1),
        ("width_mm", "2 100", 2.1),
        ("width_mm", "1.200,5", 1.2005),
        ("width", "2.100", 2.1),
        ("width", "0,855", 0.855),
        ("Width in cm", "85,5", 0.855),
        ("Overall Width (inches)", "40", 1.016),
        ("Width", "210 cm", 2.1),
        ("Width", "6' 8\"", 2.032),
    ],
)
def test_lengths_as_shops_write_them(header, cell, metres):
    assert facts_in({"model": "a", header: cell}, "").size[0] == pytest.approx(metres)


def test_a_length_that_no_reading_saves_is_refused():
    with pytest.raises(UsageError, match="Width is '210', read in m"):
        facts_in({"model": "a", "Width": "210"}, "")


@pytest.mark.parametrize(
    ("cell", "categories"),
    [
        ("Dining Room", set()),
        ("Bedroom furniture", set()),
        ("Living Room > Sofas & Armchairs", {"sofa", "armchair"}),
        ("Dining room chairs", {"chair", "armchair"}),
        ("Vases", {"decor"}),
    ],
)
def test_a_shops_categories(cell, categories):
    assert facts_in({"model": "a", "category": cell}, "").categories == categories


def test_length_goes_to_the_longer_side_and_an_impossible_size_is_doubted(model, imported, tmp_path):
    for name, piece in (("bed", "queen-bed-03"), ("sofa", "straight-sofa-09"), ("couch", "loveseat-06")):
        model(piece).export(tmp_path / f"{name}.glb")
    (tmp_path / "a.csv").write_text("model;Length (cm);Width (cm)\nbed;210;160\nsofa;200;90\ncouch;;21")
    assets, _ = imported(tmp_path)
    assert [*assets["bed"].mesh.size[:2], *assets["sofa"].mesh.size[:2]] == pytest.approx([1.6, 2.1, 2, 0.9])
    assert (assets["couch"].doubt > 0.5, assets["bed"].doubt < 0.5) == (True, True)
    assert assets["couch"].notes


def test_a_row_describes_one_file_or_says_why_not(model, imported, tmp_path):
    for folder in "abc":
        (tmp_path / folder).mkdir()
        model("dining-chair-04").export(tmp_path / folder / "chair.glb")
    (tmp_path / "all.csv").write_text("model,sku\nchair.glb,1")
    assets, said = imported(tmp_path)
    assert (assets["chair"].product.product_id, "fits 3 files, such as a/chair.glb" in said) == (None, True)
    (tmp_path / "all.csv").write_text("model,sku\na/chair.glb,1\nb/chair,2")
    (tmp_path / "c/own.csv").write_text("model,sku\nchair.glb,3")
    assets, said = imported(tmp_path)
    assert (assets["chair"].product.product_id, said) == ("3", "")
