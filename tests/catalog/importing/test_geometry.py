"""One mesh, saved in many valid ways, is one mesh."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
import pytest
import shapely
import trimesh
from dollhouse.errors import UnusableModelError
from dollhouse.meshes.materials import face_colors
from dollhouse.meshes.parts import bounds_of
from dollhouse.meshes.polygons import triangulated
from dollhouse.meshes.readers.formats import MESH_READERS
from dollhouse.meshes.readers.sweethome import read_home
from dollhouse.meshes.references import References
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1 4/1\n"
Image.new("RGB", (4, 4), "red").save(_file := io.BytesIO(), "png")
RED = _file.getvalue()


def read(suffix, content, **files):
    references = References(lambda name: files.get(name.replace(".", "_").replace(" ", "_")))
    return MESH_READERS[suffix](content.encode() if isinstance(content, str) else content, references), references.lost


def solid(parts):
    return trimesh.util.concatenate([trimesh.Trimesh(part.vertices, part.faces, process=False) for part in parts])


def prism(seed):
    """Points, polygons, and the outline that is drawn up by 1. Its two ends are concave."""
    rng = np.random.default_rng(seed)
    count = 2 * rng.integers(3, 7)
    ring = (np.tile((1, 0.3), count // 2) + rng.random(count) / 4) * np.exp(2j * np.pi * np.arange(count) / count)
    points = np.array([(it.real, it.imag, z) for z in (0, 1) for it in ring]).round(4)
    sides = [[i, (i + 1) % count, (i + 1) % count + count, i + count] for i in range(count)]
    polygons = [list(range(count))[::-1], list(range(count, 2 * count)), *sides]
    return points, [np.roll(it, rng.integers(9)).tolist() for it in polygons], shapely.Polygon(points[:count, :2])


def words(values):
    return " ".join(map(str, np.ravel(values)))


def as_obj(points, polygons, rng):
    lines, form = ["vt 0 0", "vn 0 0 1"], rng.choice(["{}", "{}/1", "{}//1", "{}/-1/-1"])
    if rng.random() < 0.5:
        for polygon in polygons:
            lines += [f"{rng.choice(['o', 'g'])} part", *(f"v {words(points[i])}" for i in polygon)]
            lines.append("f " + " ".join(form.format(i) for i in range(-len(polygon), 0)))
    else:
        lines += [f"v {words(point)}{rng.choice(['', ' 1.0', ' # corner'])}" for point in points]
        lines += ["f " + rng.choice([" ", " \\\n"]).join(form.format(i + 1) for i in it) for it in polygons]
    text = "".join(f"{rng.choice(['', ' '])}{line}\n" for line in lines).replace(" ", rng.choice([" ", "\t", "  "]))
    return rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def collada(points, faces, looks="", version="2005/11"):
    names = "".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")
    return f"""<COLLADA xmlns="http://www.collada.org/{version}/COLLADASchema"><asset/>{looks}
    <library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
    <library_geometries><geometry id="g"><mesh><source id="p"><float_array id="a">{words(points)}</float_array>
    <technique_common><accessor source="#a" stride="3">{names}</accessor></technique_common></source>
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    {faces.replace(">", ' material="s"><input semantic="VERTEX" source="#v" offset="0"/>', 1)}</mesh></geometry>
    </library_geometries><library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"><bind_material>
    <technique_common><instance_material symbol="s" target="#m"/></technique_common></bind_material></instance_geometry>
    </node></visual_scene></library_visual_scenes></COLLADA>"""


def as_collada(points, polygons, rng):
    if rng.random() < 0.5:
        return collada(points, f"<polygons>{''.join(f'<p>{words(it)}</p>' for it in polygons)}</polygons>")
    lists = f"<vcount>{words(list(map(len, polygons)))}</vcount><p>{words(np.concatenate(polygons))}</p>"
    return collada(points, f"<polylist>{lists}</polylist>")


def gltf(points, lists, mode, **more):
    arrays = [points.astype("<f4"), *(np.array(it, "<u4") for it in lists)]
    uris = [f"data:;base64,{base64.b64encode(it.tobytes()).decode()}" for it in arrays]
    kinds = [(5126, "VEC3")] + [(5125, "SCALAR")] * len(lists)
    tree = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uri} for uri in uris],
        "bufferViews": [{"buffer": i, "byteLength": it.nbytes} for i, it in enumerate(arrays)],
        "accessors": [
            {"bufferView": i, "componentType": kind, "type": shape, "count": len(arrays[i])}
            for i, (kind, shape) in enumerate(kinds)
        ],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0}, "indices": i + 1, "mode": mode} for i in range(len(lists))]}
        ],
    }
    return json.dumps(tree | {"nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]} | more)


def as_gltf(points, polygons, rng):
    """Fans from the middle of each end; or strips."""
    low, high, *sides = polygons
    points, middle = np.r_[points, [(0, 0, 0), (0, 0, 1)]], len(points)
    if rng.random() < 0.5:
        return gltf(points, [[middle, *low, low[0]], [middle + 1, *high, high[0]], *sides], 6)
    ends = [(middle + z, it[i - 1], it[i]) for z, it in enumerate((low, high)) for i in range(len(it))]
    return gltf(points, ends + [(a, b, d, c) for a, b, c, d in sides], 5)


def as_ply(points, polygons, rng):
    form = rng.choice(["ascii", "binary_little_endian"])
    head = f"ply\nformat {form} 1.0\nelement vertex {len(points)}\n" + "".join(f"property float {a}\n" for a in "xyz")
    head += f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    if form == "ascii":
        return head + "".join(f"{words(it)}\n" for it in [*points, *([len(it), *it] for it in polygons)])
    faces = (struct.pack(f"<B{len(it)}i", len(it), *it) for it in polygons)
    return head.encode() + points.astype("<f4").tobytes() + b"".join(faces)


def as_stl(points, polygons, rng):
    corners = points[np.concatenate(polygons)]
    mesh = trimesh.Trimesh(corners, triangulated(corners, np.array(list(map(len, polygons))))[0])
    return mesh.export(file_type=str(rng.choice(["stl", "stl_ascii"])))


def as_usd(points, polygons, rng, inside="", head=""):
    step, hand = [(1, "rightHanded"), (-1, "leftHanded")][rng.integers(2)]
    return f"""#usda 1.0\n({head})\ndef Mesh "a" {{
    point3f[] points = {[tuple(it) for it in points.tolist()]}
    int[] faceVertexCounts = {list(map(len, polygons))}
    int[] faceVertexIndices = {[i for it in polygons for i in it[::step]]}
    uniform token orientation = "{hand}"\n{inside}\n}}"""


def as_fbx(points, polygons, rng, up=1):
    per_metre, indices = rng.choice([1, 100]), [i if i != it[-1] else ~i for it in polygons for i in it]
    said = {"UpAxis": up, "FrontAxis": 3 - up, "FrontAxisSign": 1 if up == 1 else -1, "CoordAxis": 0}
    settings = "".join(f'P: "{key}", "int", "Integer", "",{value}\n' for key, value in said.items())
    return f"""; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXHeaderVersion: 1003\nFBXVersion: 7400\n}}
GlobalSettings: {{\nProperties70: {{\n{settings}P: "UnitScaleFactor", "double", "Number", "",{100 / per_metre}\n}}\n}}
Objects: {{\nGeometry: 1, "Geometry::", "Mesh" {{
Vertices: *{points.size} {{\na: {words(points * per_metre).replace(" ", ",")}\n}}
PolygonVertexIndex: *{len(indices)} {{\na: {words(indices).replace(" ", ",")}\n}}\n}}
Model: 2, "Model::a", "Mesh" {{\nVersion: 232\n}}\n}}\nConnections: {{\nC: "OO",2,0\nC: "OO",1,2\n}}\n"""


WRITERS = {".obj": as_obj, ".dae": as_collada, ".gltf": as_gltf, ".ply": as_ply, ".stl": as_stl}
WRITERS |= {".usda": as_usd, ".fbx": as_fbx}


@pytest.mark.parametrize("suffix", WRITERS)
@given(seed=st.integers(0, 2**32))
def test_every_way_to_save_a_concave_prism_gives_that_prism(suffix, seed):
    points, polygons, outline = prism(seed)
    geometry, lost = read(suffix, WRITERS[suffix](points, polygons, np.random.default_rng(seed)))
    mesh = solid(geometry.parts)
    assert (mesh.area, mesh.volume) == pytest.approx((2 * outline.area + outline.length, outline.area), rel=1e-4)
    assert (mesh.extents, lost) == (pytest.approx(np.ptp(points, axis=0), rel=1e-4), [])


def test_an_fbx_file_with_z_up_stands_upright():
    points, polygons, _ = prism(0)
    geometry, _ = read(".fbx", as_fbx(points, polygons, np.random.default_rng(0), up=2))
    assert (geometry.up, *bounds_of(geometry.parts)[:, 1]) == ("y", pytest.approx(0, abs=1e-5), pytest.approx(1))


def test_a_face_keeps_its_hole():
    ring = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    faces = "<polygons><ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>"
    assert solid(read(".dae", collada(np.r_[3 * ring, ring], faces))[0].parts).area == pytest.approx(32)


@pytest.mark.parametrize(
    ("libraries", "said", "color", "opacity"),
    [
        ("a.mtl", "Kd 0.5", (128, 128, 128), 1),
        ("a.mtl", "Kd 1 1 1\nmap_Kd -s 2 2 1 -clamp on -bm 0.5 C:\\maps\\red oak.png", (255, 0, 0), 1),
        ("b.mtl a.mtl", "\tKd 1 0 0\n\tTr 0.8", (255, 0, 0), 0.2),
        ("a.mtl\nmtllib b.mtl", "Kd 0 1 0\nd 0.5\nTr 0", (0, 255, 0), 0.5),
    ],
)
def test_obj_materials(libraries, said, color, opacity):
    files = {"a_mtl": f"newmtl m\n{said}".encode(), "b_mtl": b"newmtl z\nKd 0 0 1", "red_oak_png": RED}
    geometry, lost = read(".obj", f"mtllib {libraries}\n{SQUARE}", **files)
    (part,) = geometry.parts
    assert (face_colors(part)[0], lost) == (pytest.approx(color, abs=1), [])
    assert part.material.baseColorFactor[3] == pytest.approx(255 * opacity, abs=1)


@pytest.mark.parametrize(
    ("version", "source", "sampler"),
    [
        (
            "2008/03",
            "<ref>red.png</ref>",
            '<newparam sid="t"><sampler2D><instance_image url="#i"/></sampler2D></newparam>',
        ),
        ("2005/11", "red.png", '<newparam sid="t"><sampler2D><source>i</source></sampler2D></newparam>'),
    ],
)
def test_collada_textures_and_glass(version, source, sampler):
    looks = f"""<library_images><image id="i"><init_from>{source}</init_from></image></library_images><library_effects>
    <effect id="e"><profile_COMMON>{sampler}<technique><phong><diffuse><texture texture="t"/></diffuse>
    <transparent><color>1 1 1 0.4</color></transparent></phong>
    </technique></profile_COMMON></effect></library_effects>"""
    content = collada(np.eye(3), "<triangles><p>0 1 2</p></triangles>", looks, version)
    (part,) = read(".dae", content, red_png=RED)[0].parts
    assert (face_colors(part).tolist(), part.material.baseColorFactor[3]) == ([[255, 0, 0]], 102)
    assert "'red.png' is missing" in read(".dae", content)[1][0]


def test_what_only_the_looks_lose_is_named_and_the_shape_is_kept():
    content = gltf(np.eye(3), [[0, 1, 2]], 4, extensionsRequired=["KHR_materials_sheen"], images=[{"uri": "oak.png"}])
    geometry, (extension, texture) = read(".gltf", content)
    assert (len(geometry.parts), "sheen" in extension, "oak.png" in texture) == (1, True, True)


def test_obj_groups_keep_their_names_inside_an_object():
    geometry, _ = read(".obj", f"o export\ng sofa\n{SQUARE}g table\nf 1 2 3")
    assert [[node.name for node in part.path] for part in geometry.parts] == [["export", "sofa"], ["export", "table"]]


def test_a_homes_piece_has_its_colour_and_its_pitch():
    entry = f"name='a' model='1' x='0' y='0' width='100' depth='200' height='50' pitch='{np.pi / 2}' color='FFFF0000'"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("Home.xml", f"<home><pieceOfFurniture {entry}/></home>")
        archive.writestr("1", trimesh.creation.box().export(file_type="obj"))
    (piece,) = read_home(References.inside(file), "home").pieces
    assert np.ptp(bounds_of(piece.parts), axis=0) == pytest.approx((1, 0.5, 2))
    assert face_colors(piece.parts[0])[0].tolist() == [255, 0, 0]


def test_usd_draws_in_its_own_layers_and_textures_and_no_others(tmp_path):
    material = """rel material:binding = </a/m>\ndef Material "m" {
    token outputs:surface.connect = </a/m/s.outputs:surface>
    def Shader "s" {\ncolor3f inputs:diffuseColor.connect = </a/m/t.outputs:rgb>\ntoken outputs:surface\n}
    def Shader "t" {\nasset inputs:file = @red.png@\nfloat3 outputs:rgb\n}\n}"""
    layer = as_usd(*prism(0)[:2], np.random.default_rng(0), material)
    layer = layer.replace('"a" {', '"a" (prepend apiSchemas = ["MaterialBindingAPI"]) {')
    root = '#usda 1.0\n(upAxis = "Z"\nmetersPerUnit = 0.01)\ndef "b" (references = @{}@</a>) {{\n}}'
    geometry, _ = read(".usda", root.format("inner.usda"), inner_usda=layer.encode(), red_png=RED)
    assert (geometry.up, geometry.metres, face_colors(geometry.parts[0])[0].tolist()) == ("z", 0.01, [255, 0, 0])
    (outside := tmp_path / "outside.usda").write_text(layer)
    with pytest.raises(UnusableModelError, match="not in its folder"):
        read(".usda", root.format(outside))


def test_the_files_that_were_misread(data):
    areas = {"relative.obj": 4, "concave.obj": 4.5, "concave.dae": 4.5, "hole.dae": 20, "tex15.dae": 16}
    areas |= dict.fromkeys(("fan.gltf", "tabs.obj", "indented.obj", "texture_basisu.gltf", "materials_sheen.gltf"), 1)
    for name, area in areas.items():
        path = data / "models/misread" / name
        geometry = MESH_READERS[path.suffix](path.read_bytes(), References.below(str(path.parent)))
        assert solid(geometry.parts).area == pytest.approx(area), name
