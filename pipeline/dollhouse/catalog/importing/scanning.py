"""What a worker does with one file: read it, and reduce each piece to what a catalog keeps of it."""

import logging
import posixpath
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.importing import splitting, units
from dollhouse.catalog.importing.names import Meaning, meaning_of
from dollhouse.catalog.importing.sheets import Facts
from dollhouse.catalog.importing.simplifying import simplified
from dollhouse.catalog.likeness import Shape
from dollhouse.errors import UnusableModelError
from dollhouse.io.files import Folder, locate, short_hash
from dollhouse.meshes import materials
from dollhouse.meshes.parts import Contents, Piece, Plan
from dollhouse.meshes.readers import collada, gltf, houses, sweethome, wavefront
from dollhouse.meshes.references import References, read_file
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Origin, Product

MESH_READERS = {
    ".glb": gltf.read_gltf,
    ".gltf": gltf.read_gltf,
    ".obj": wavefront.read_obj,
    ".dae": collada.read_collada,
    ".kmz": collada.read_collada_archive,
    ".zae": collada.read_collada_archive,
}
LIBRARY, HOME, HOUSE = ".sh3f", ".sh3d", ".json"
SUFFIXES = (*MESH_READERS, LIBRARY, HOME, HOUSE)
FUTURE_MODEL = "raw_model.obj"
"""3D-FUTURE keeps each of 3D-FRONT's meshes under this name, in a folder named by its id."""

logging.getLogger("trimesh").setLevel(logging.CRITICAL)  # what matters is raised, and reported


class Task(NamedTuple):
    """A file, or every `of`-th entry of a library, starting at `share`."""

    root: str
    name: str
    """The file's path below `root`."""
    facts: Facts | None = None
    share: int = 0
    of: int = 1


@dataclass(frozen=True, eq=False)
class Scan:
    """A piece, without its parts, on its way into a catalog."""

    piece: Piece
    id: str
    source: str
    mesh: Mesh
    shape: Shape
    model: Model | None
    facts: Facts = Facts()
    in_room: bool = False


@dataclass(eq=False)
class Findings:
    """What some files gave. Notes and problems are each a source's name and a sentence."""

    scans: list[Scan] = field(default_factory=list)
    plans: list[tuple[Plan, Origin]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)

    def extend(self, other: Findings) -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


def scan_file(models: Folder, given: units.Overrides, task: Task) -> Findings:
    """Store the pieces' models. Whatever is wrong with the file becomes one of the problems."""
    try:
        with np.errstate(all="ignore"):
            contents = read_contents(task, given)
            scans = [(piece, scanned(piece, task, bool(contents.plans))) for piece in contents.pieces]
            files = [materials.to_model(piece.parts) for piece, _ in scans]
    except Exception as error:  # parsers of other people's files raise anything
        return Findings(problems=[(task.name, reason_for(error))])
    found = Findings(plans=[(plan, Origin(f"{task.name}: {plan.name}")) for plan in contents.plans])
    found.notes, found.problems = (
        [(task.name, line) for line in lines] for lines in (contents.notes, contents.problems)
    )
    for (_, scan), file in zip(scans, files, strict=True):
        found.scans.append(replace(scan, model=(model := Model(models, short_hash(file)))))
        models.write(model.file, file)
    return found


def crashed(task: Task) -> Findings:
    return Findings(problems=[(task.name, "It crashed its process, or ran it out of memory. Simplify or split it.")])


def reason_for(error: Exception) -> str:
    if isinstance(error, UnusableModelError):
        return str(error)
    return f"It cannot be read ({type(error).__name__}: {' '.join(str(error).split())[:120]}). Export or copy it again."


def read_contents(task: Task, given: units.Overrides) -> Contents:
    location, (stem, suffix) = f"{task.root}/{task.name}", posixpath.splitext(posixpath.basename(task.name))
    references = References.below(task.root).beside(task.name)
    if suffix.lower() == LIBRARY:
        return _library(location, task)
    if suffix.lower() not in SUFFIXES:
        raise UnusableModelError(f"{suffix or 'Such'} files are not read. Export it as GLB, OBJ or COLLADA.")
    if not (content := read_file(location)):
        raise UnusableModelError("The file is empty. Copy or download it again.")
    if suffix.lower() == HOME:
        return sweethome.read_home(content, location)
    if suffix.lower() == HOUSE:
        return houses.read_house(content, references)
    geometry = MESH_READERS[suffix.lower()](content, references)
    if location.endswith(f"/{FUTURE_MODEL}"):
        key = location.split("/")[-2]
        parts = [part.moved(units.TO_Z_UP["y"]) for part in geometry.parts]
        return Contents([Piece(key, key, parts, Product(product_id=key), front_known=True)])
    facts = task.facts or Facts()
    meaning = (
        Meaning(facts.categories, facts.categories) if facts.categories else meaning_of(f"{stem} {facts.title or ''}")
    )
    return splitting.interpret(geometry, location, stem, meaning, given)


def _library(location: str, task: Task) -> Contents:
    system, path = locate(location)
    contents = Contents()
    with system.open(path, "rb") as file:
        entries = sweethome.library_entries(archive := References.inside(file))
        for number in range(task.share, len(entries), task.of):
            try:
                contents.pieces.append(sweethome.library_piece(entries[number], archive, f"{location} {number:06}"))
            except Exception as error:  # one bad model does not cost the library
                contents.problems.append(f"{entries[number].get('name')}: {reason_for(error)}")
    return contents


def scanned(piece: Piece, task: Task, in_room: bool) -> Scan:
    """Without a model yet."""
    stem, suffix = posixpath.splitext(posixpath.basename(task.name))
    several = in_room or suffix.lower() not in MESH_READERS or piece.name != stem
    name = f"{stem}/{piece.name or 'piece'}" if several else stem
    mesh, shape = simplified(piece.parts), units.shape_of(piece.parts)
    facts = task.facts or Facts()
    facts = Facts(credit=facts.credit) if in_room else facts
    return Scan(
        replace(piece, parts=[]), name, task.name, mesh, Shape(np.array(mesh.size), shape.cells), None, facts, in_room
    )
