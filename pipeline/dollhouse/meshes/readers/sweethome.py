"""Sweet Home 3D homes and furniture libraries. Lengths are centimetres; plans have y down and clockwise angles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from dollhouse.errors import UnusableModelError
from dollhouse.meshes.materials import painted
from dollhouse.meshes.parts import FROM_Y_UP, Contents, Hole, Part, Piece, Plan, Spot, outside_rooms, resized
from dollhouse.meshes.readers.collada import read_collada
from dollhouse.meshes.readers.wavefront import read_obj
from dollhouse.meshes.references import References
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.product import Product

_PROPERTIES = "PluginFurnitureCatalog.properties"
_PLACED = ("pieceOfFurniture", "light", "shelfUnit")
_SIDES = ("width", "depth", "height")
_LOOK = ("model", "modelRotation", "modelMirrored", "name", "pitch", "roll", "color", "texture")
_THRESHOLD = 0.3  # metres above the floor from which an opening is a window
_WALL_ROOM = 0.05  # metres around the furniture of a level on which no room is drawn

_Entry = Mapping[str, str]


def library_entries(archive: References) -> list[_Entry]:
    """Each model's properties, over those of the whole library."""
    if (content := archive.find(_PROPERTIES)) is None:
        raise UnusableModelError(f"It has no {_PROPERTIES}. Save it again with the Furniture Library Editor.")
    text = re.sub(r"\\\r?\n\s*", "", content.decode("latin-1"))
    entries: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^\s*(\w+)(?:\\?#(\d+))?\s*[=:][ \t]*(.*?)\s*?$", text, re.MULTILINE):
        entries.setdefault(number, {})[key] = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", _unescaped, value)
    common = entries.pop("", {})
    return [{"license": common.get("license", "")} | entry for entry in entries.values()]


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)).encode(errors="replace").decode() if escape[1] else escape[2]


def library_piece(entry: _Entry, archive: References, key: str) -> Piece:
    """One model of a library or a home, at the size that its entry gives."""
    credit = "; ".join(filter(None, (entry.get("creator"), entry.get("license")))) or None
    product = Product(entry.get("name"), entry.get("catalogId") or entry.get("id"), credit)
    hint = "door" if entry.get("doorOrWindow") == "true" else entry.get("category", "")
    elevation = float(entry.get("elevation", 0)) / 100
    return Piece(key, entry.get("name", "piece"), _model(entry, archive), product, hint, elevation, front_known=True)


def _size(entry: _Entry) -> Array:
    return np.array([float(entry[side]) for side in _SIDES]) / 100


def _model(entry: _Entry, archive: References) -> list[Part]:
    """Models have no file endings, so each is told by its first bytes."""
    name = entry["model"]
    content, references = archive[name], archive.beside(name)
    if content.startswith(b"PK"):
        references = references.into(content)
        name = max(references.members, key=lambda member: member.lower().endswith((".obj", ".dae")))
        content, references = references[name], references.beside(name)
    if b"\0" in content[:200]:
        raise UnusableModelError("Its model is neither OBJ nor COLLADA. Import it again in one of those.")
    geometry = (read_collada if b"<COLLADA" in content[:2000] else read_obj)(content, references)
    turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    turn = FROM_Y_UP @ turn @ (FROM_Y_UP.T if geometry.up == "z" else np.eye(3))
    mirror = np.diag([-1 if entry.get("modelMirrored") == "true" else 1, 1, 1])
    own = {id(part.material): part.material for part in geometry.parts}
    paints = {key: _paint(material, entry, archive) for key, material in own.items()}
    parts = [replace(part.moved(mirror @ turn), material=paints[id(part.material)]) for part in geometry.parts]
    return [part.moved(_tilt(entry)) for part in resized(parts, _size(entry))]


def _tilt(entry: _Entry) -> Array:
    return Rotation.from_euler("xy", (-float(entry.get("pitch", 0)), float(entry.get("roll", 0)))).as_matrix()


def _paint(material: Any, entry: _Entry, archive: References) -> Any:
    """A home may give a piece, or one of its materials, a colour or a texture."""
    name = material and material.name
    color, image = (entry.get(f"{key} {name}") or entry.get(key) for key in ("color", "texture"))
    if not (color or image):
        return material
    srgb = [level / 255 for level in bytes.fromhex(color or "ffcccccc")[-3:]]
    return painted(name, srgb, archive.picture(image) if image else None)


def read_home(archive: References, source: str) -> Contents:
    """The rooms of every level, and one piece for each model at each size and in each colour."""
    if (text := archive.find("Home.xml")) is None:
        raise UnusableModelError(
            "It has no Home.xml, only Java's own format. Open it in Sweet Home 3D 5.3 or later, and save it again."
        )
    home, contents = ElementTree.fromstring(text), Contents()
    levels: dict[str | None, list[Spot]] = {}
    tried: set[str] = set()
    for level, entry in _furniture(home, None):
        look = sorted(item for item in entry.items() if item[0].partition(" ")[0] in _LOOK)
        if (key := f"{source} {look} {_size(entry).round(2)}") not in tried:
            tried.add(key)
            try:
                contents.pieces.append(library_piece({**entry, "id": ""}, archive, key))
            except (UnusableModelError, KeyError, ValueError) as error:
                contents.problems.append(f"{entry.get('name')}: {error}")
        size = np.array([float(entry.get(f"{side}InPlan", entry[side])) for side in _SIDES]) / 100
        center = np.array([float(entry["x"]), -float(entry["y"]), float(entry.get("elevation", 0))]) / 100
        spot = Spot(key, entry.get("name", ""), center + size * (0, 0, 0.5), size, -float(entry.get("angle", 0)))
        levels.setdefault(level, []).append(spot)
    for level, spots in levels.items():
        holes = [_hole(entry) for own, entry in _furniture(home, None, ("doorOrWindow",)) if own == level]
        storey = next((storey.attrib for storey in home.findall("level") if storey.get("id") == level), {})
        height, name = float(storey.get("height") or home.get("wallHeight", 250)) / 100, storey.get("name", "")
        plans = list(_plans([room for room in home.findall("room") if room.get("level") == level], spots))
        contents.plans += [replace(plan, holes=holes, height=height, storey=name) for plan in plans]
        contents.problems += outside_rooms(spots, plans, name)
    return contents


def _furniture(
    parent: ElementTree.Element, level: str | None, tags: Sequence[str] = _PLACED
) -> Iterator[tuple[str | None, _Entry]]:
    for element in parent:
        if element.tag == "furnitureGroup":
            yield from _furniture(element, element.get("level", level), tags)
        elif element.tag in tags and element.get("visible") != "false" and "model" in element.attrib:
            yield element.get("level", level), element.attrib | dict(_paints(element))


def _paints(piece: ElementTree.Element) -> Iterator[tuple[str, str]]:
    for holder, ending in [(piece, ""), *((it, f" {it.get('name')}") for it in piece.findall("material"))]:
        yield from ((f"color{ending}", color) for color in [holder.get("color")] if color)
        yield from ((f"texture{ending}", texture.get("image", "")) for texture in holder.findall("texture"))


def _hole(entry: _Entry) -> Hole:
    """In the middle of its wall, which takes up only a part of its depth if a leaf stands open."""
    (width, depth, height), bottom = _size(entry), float(entry.get("elevation", 0)) / 100
    behind = depth * (0.5 - float(entry.get("wallDistance", 0)) - float(entry.get("wallThickness", 1)) / 2)
    ends = np.array([(-width / 2, behind, 0), (width / 2, behind, height)]) @ turn_about_z(float(entry.get("angle", 0)))
    points, name = ends + np.array([float(entry["x"]) / 100, -float(entry["y"]) / 100, bottom]), entry.get("name", "")
    if bottom > _THRESHOLD or "window" in name.lower():
        return Hole("window", points)
    return Hole("passage" if re.search("frame|opening|arch", name.lower()) else "door", points)


def _plans(rooms: list[ElementTree.Element], spots: list[Spot]) -> Iterator[Plan]:
    for number, room in enumerate(rooms, 1):
        outline = np.array([(point.get("x"), point.get("y")) for point in room.findall("point")], float) / (100, -100)
        if len(outline) > 2:
            area = shapely.Polygon(outline)
            inside = [spot for spot in spots if shapely.contains_xy(area, *spot.center[:2])]
            yield Plan(room.get("name") or f"room {number}", outline, inside)
    if not rooms:
        reaches = [
            spot.center[:2] + sign * (spot.size[:2].max() / 2 + _WALL_ROOM) for spot in spots for sign in (-1, 1)
        ]
        yield Plan("level", np.array(shapely.MultiPoint(reaches).envelope.exterior.coords), spots)
