"""OBJ files, which state neither their unit nor their up axis.

trimesh misreads relative indices and concave faces, and assimp indented lines and grey materials, all in silence.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from dollhouse.meshes.materials import linear_bytes, painted
from dollhouse.meshes.parts import Geometry, Node, Part, check_triangles, gathered
from dollhouse.meshes.polygons import indexed_part, triangulated
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array

_LAYERS = {"v": "vertices", "vt": "uv", "vn": "normals"}  # in the order of a corner's indices
_MAP_OPTION = re.compile(r"-(?:(s|o|t|mm)((?:\s+[-+]?[\d.]+(?=\s)){1,3})|\w+\s+\S+)\s+")


class _Skin(NamedTuple):
    material: Any = None
    scale: Any = 1.0
    offset: Any = 0.0


@dataclass
class _Faces:
    lines: list[str] = field(default_factory=list)
    known: list[tuple[int, int, int]] = field(default_factory=list)
    """For each, how many values of each layer came before it: negative indices count back from there."""


def read_obj(content: bytes, references: References) -> Geometry:
    check_triangles(content.count(b"\nf "))
    rows: dict[str, list[str]] = {key: [] for key in _LAYERS}
    groups, skins = dict[tuple[tuple[Node, ...], str], _Faces](), dict[str, _Skin]()
    thing, group, material = tuple[Node, ...](), tuple[Node, ...](), ""
    for number, (key, rest) in enumerate(_statements(content)):
        if key in rows:
            rows[key].append(rest.partition("#")[0])
        elif key == "f":
            faces = groups.get(own := (thing + group, material)) or groups.setdefault(own, _Faces())
            faces.lines.append(rest.partition("#")[0])
            faces.known.append((len(rows["v"]), len(rows["vt"]), len(rows["vn"])))
        elif key == "o":
            thing, group = (Node(number, rest),), ()
        elif key == "g":
            group = (Node((thing, rest), rest),) if rest else ()
        elif key == "usemtl":
            material = rest
        elif key == "mtllib":
            skins |= _library(rest, references)
    values = {name: _numbers(rows[key]) for key, name in _LAYERS.items()}
    parts = (_part(path, faces, values, skins.get(name, _Skin())) for (path, name), faces in groups.items())
    return Geometry(gathered(parts))


def _statements(content: bytes) -> Iterator[tuple[str, str]]:
    for line in re.sub(r"\\\r?\n", " ", content.decode("utf-8-sig", "replace")).splitlines():
        if words := line.split(None, 1):
            yield words[0], words[1].rstrip() if len(words) > 1 else ""


def _numbers(rows: list[str]) -> Array:
    """(N, 6), with NaN where a row is shorter."""
    table, counts = np.full((len(rows), 6), np.nan), np.array([len(row.split()) for row in rows], int)
    numbers = np.array(" ".join(rows).split(), float)
    places = np.arange(len(numbers)) - np.repeat(np.cumsum(counts) - counts, counts)
    table[np.repeat(np.arange(len(rows)), counts)[places < 6], places[places < 6]] = numbers[places < 6]
    return table


def _part(path: tuple[Node, ...], faces: _Faces, values: dict[str, Array], skin: _Skin) -> Part:
    counts = np.array([len(line.split()) for line in faces.lines])
    known, rest = np.repeat(faces.known, counts, axis=0), np.array(" ".join(faces.lines).split(), "S")
    indices = {}
    for name, before in zip(values, known.T, strict=True):
        text, _, rest = np.strings.partition(rest, b"/")
        index = np.where(text == b"", b"0", text).astype(int)
        indices[name] = np.where(index < 0, before + index, index - 1)
    if indices["vertices"].min(initial=0) < 0:
        raise ValueError("a face names a vertex that is not there")
    points, colors = np.hsplit(values["vertices"], 2)
    corners, _ = triangulated(points[indices["vertices"]], counts)
    layers = {"vertices": (points, indices["vertices"][corners]), "colors": (colors, indices["vertices"][corners])}
    for name, width in (("uv", 2), ("normals", 3)):
        if indices[name].min() >= 0 and indices[name].max() < len(values[name]):
            layers[name] = values[name][:, :width], indices[name][corners]
    part = indexed_part(path, layers, skin.material)
    assert part.colors is not None
    return replace(
        part,
        uv=None if part.uv is None else np.nan_to_num(part.uv) * skin.scale + skin.offset,
        colors=None if np.isnan(part.colors).any() else linear_bytes(part.colors),
    )


def _library(names: str, references: References) -> dict[str, _Skin]:
    """A name may hold spaces, and a line may hold several names."""
    skins: dict[str, _Skin] = {}
    for name in re.split(r"(?i)(?<=\.mtl)\s+", names.replace('"', "")):
        statements: dict[str, dict[str, str]] = {}
        own: dict[str, str] = {}
        for key, rest in _statements(references.wanted(name, "material file") or b""):
            own = statements.setdefault(rest, {}) if key == "newmtl" else own
            own[key.lower()] = rest
        skins |= {material: _skin(material, said, references.near(name)) for material, said in statements.items()}
    return skins


def _skin(name: str, said: dict[str, str], references: References) -> _Skin:
    def numbers(key: str, usual: str) -> list[float]:
        return list(map(float, re.findall(r"[\d.]+(?:e[-+]?\d+)?", said.get(key, "").partition("#")[0]) or [usual]))

    texture, options = said.get("map_kd", ""), {"s": [1.0, 1.0], "o": [0.0, 0.0]}
    while option := _MAP_OPTION.match(texture):
        if option[1] in options:
            options[option[1]] = [*map(float, option[2].split()), options[option[1]][1]][:2]
        texture = texture[option.end() :]
    opacity = numbers("d", "1")[0] if "d" in said else 1 - numbers("tr", "0")[0] % 1  # Tr 1 is never meant
    picture = references.picture(texture.strip('"')) if texture else None
    return _Skin(painted(name, (numbers("kd", "0.8") * 3)[:3], picture, opacity), options["s"], options["o"])
