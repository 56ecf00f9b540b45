"""What a worker does with one file: read it, and reduce each piece to what a catalog keeps of it."""

import logging
import posixpath
from collections import Counter
from collections.abc import Iterator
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
from dollhouse.meshes.readers import assimp, houses, sweethome
from dollhouse.meshes.readers.formats import MESH_READERS
from dollhouse.meshes.references import References, read_file
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Origin, Product

LIBRARY, HOME, HOUSE, ARCHIVE = ".sh3f", ".sh3d", ".json", ".zip"
SUFFIXES = (*MESH_READERS, LIBRARY, HOME, HOUSE)
FUTURE_MODEL = "raw_model.obj"
"""3D-FUTURE keeps each of 3D-FRONT's meshes under this name, in a folder named by its id."""

_EXPORT = "Export it as GLB, FBX, OBJ or COLLADA."
_REMEDIES = dict.fromkeys((".rar", ".7z", ".tar", ".gz", ".tgz", ".xz", ".bz2", ARCHIVE), "Unpack it.")
_REMEDIES |= dict.fromkeys((".xls", ".ods", ".numbers"), "Save it as .xlsx or CSV.")
_NAMELESS = ("model", "scene", "mesh", "untitled", "export")

logging.getLogger("trimesh").setLevel(logging.CRITICAL)  # what matters is raised, and reported


class Task(NamedTuple):
    """A file; or every `of`-th entry of a library, starting at `share`; or some `members` of a zip file."""

    root: str
    name: str
    """The file's path below `root`."""
    facts: Facts | None = None
    share: int = 0
    of: int = 1
    members: tuple[tuple[str, Facts | None], ...] = ()
    is_one_model: bool = False
    """Of a zip file, whose name is then the model's."""

    @property
    def location(self) -> str:
        return f"{self.root}/{self.name}"

    @property
    def may_crash(self) -> bool:
        """Whether a damaged file could take its process down."""
        return any(suffix_of(name) in assimp.SUFFIXES for name in (self.name, *dict(self.members)))


class _File(NamedTuple):
    source: str
    """As reports name it."""
    stem: str
    """As its piece is named."""
    path: str
    references: References
    facts: Facts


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
    turns: tuple[int, ...] = (0, 1, 2, 3)
    """The quarter turns of which one brings its front to -Y."""


@dataclass(eq=False)
class Findings:
    """What some files gave. Notes and problems are each a source's name and a sentence."""

    scans: list[Scan] = field(default_factory=list)
    plans: list[tuple[Plan, Origin]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """The sources that could not be read at all."""
    tried: list[str] = field(default_factory=list)
    """The locations that they referred to."""
    layers: list[str] = field(default_factory=list)
    """The sources that are only parts of others."""

    def extend(self, other: Findings) -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def scan_file(models: Folder, given: units.Overrides, task: Task) -> Findings:
    """Store the pieces' models. Whatever is wrong with a file becomes one of the problems."""
    found = Findings()
    for file in _files(task):
        try:
            with np.errstate(all="ignore"):
                contents = _contents(file, task, given)
                scans = [_scanned(piece, file, bool(contents.plans)) for piece in contents.pieces]
                glbs = [materials.to_model(piece.parts) for piece in contents.pieces]
        except Exception as error:  # parsers of other people's files raise anything
            found.extend(Findings(problems=[(file.source, reason_for(error))], failed=[file.source]))
            continue
        for scan, glb in zip(scans, glbs, strict=True):
            found.scans.append(replace(scan, model=(model := Model(models, short_hash(glb)))))
            models.write(model.file, glb)
        found.plans += _with_origins(contents.plans, file.source)
        found.notes += [(file.source, line) for line in contents.notes]
        found.problems += [(file.source, line) for line in (*contents.problems, *file.references.lost)]
        found.tried += [f"{task.root}/{path}" for path in file.references.tried]
        home = file.source.removesuffix(file.path)
        found.layers += [home + path for path in file.references.tried - {file.path} if suffix_of(path) in MESH_READERS]
    return found


def crashed(task: Task) -> Findings:
    problem = "It crashed its process, or ran it out of memory. Simplify or split it."
    return Findings(problems=[(task.name, problem)], failed=[task.name])


def reason_for(error: Exception) -> str:
    if isinstance(error, UnusableModelError):
        return str(error)
    return f"It cannot be read ({type(error).__name__}: {' '.join(str(error).split())[:120]}). Export or copy it again."


def _files(task: Task) -> Iterator[_File]:
    if not task.members:
        references = References.below(task.root).beside(task.name)
        yield _File(task.name, _stem(task.name), task.name, references, task.facts or Facts())
        return
    system, path = locate(task.location)
    with system.open(path, "rb") as stored:
        archive = References.inside(stored, nested=True)
        for member, facts in task.members:
            source, references = f"{task.name}/{member}", replace(archive.beside(member), lost=[], tried=set())
            names = (_stem(task.name), _stem(source)) if task.is_one_model else (_stem(source),)
            stem = next((name for name in names if meaning_of(name).allowed), names[0])
            yield _File(source, stem, member, references, facts or Facts())


def _stem(path: str) -> str:
    """A file such as `scene.gltf` goes by its folder."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder).removesuffix(ARCHIVE) if folder and stem.lower() in _NAMELESS else stem


def _contents(file: _File, task: Task, given: units.Overrides) -> Contents:
    location, suffix = f"{task.root}/{file.source}", suffix_of(file.path)
    if suffix not in SUFFIXES:
        raise UnusableModelError(f"{suffix or 'Such'} files are not read. {_REMEDIES.get(suffix, _EXPORT)}")
    if suffix == LIBRARY and not task.members:
        system, path = locate(location)
        with system.open(path, "rb") as stored:
            return _library(file.references.into(stored), location, task)
    if not (content := file.references.read(file.path) if task.members else read_file(location)):
        raise UnusableModelError("The file is empty. Copy or download it again.")
    if suffix == LIBRARY:
        return _library(file.references.into(content), location, task)
    if suffix == HOME:
        return sweethome.read_home(file.references.into(content), location)
    if suffix == HOUSE:
        return houses.read_house(content, file.references)
    geometry, facts = MESH_READERS[suffix](content, file.references), file.facts
    if location.endswith(f"/{FUTURE_MODEL}"):
        key = location.split("/")[-2]
        parts = [part.moved(units.TO_Z_UP["y"]) for part in geometry.parts]
        return Contents([Piece(key, key, parts, Product(product_id=key), front_known=True)])
    named = meaning_of(f"{file.stem} {facts.title or ''}")
    meaning = Meaning(facts.categories, facts.categories) if facts.categories else named
    return splitting.interpret(geometry, location, file.stem, meaning, given)


def _library(archive: References, location: str, task: Task) -> Contents:
    contents, entries = Contents(), sweethome.library_entries(archive)
    for number in range(task.share, len(entries), task.of):
        try:
            contents.pieces.append(sweethome.library_piece(entries[number], archive, f"{location} {number:06}"))
        except Exception as error:  # one bad model does not cost the library
            contents.problems.append(f"{entries[number].get('name')}: {reason_for(error)}")
    return contents


def _with_origins(plans: list[Plan], source: str) -> Iterator[tuple[Plan, Origin]]:
    """No two rooms get one name."""
    counts = Counter[str]()
    for plan in plans:
        counts[name := ", ".join(filter(None, (plan.storey, plan.name)))] += 1
        yield plan, Origin(f"{source}: {name}" + (f" ({counts[name]})" if counts[name] > 1 else ""))


def _scanned(piece: Piece, file: _File, in_room: bool) -> Scan:
    """Without a model yet."""
    several = in_room or suffix_of(file.path) not in MESH_READERS or piece.name != file.stem
    name = f"{file.stem}/{piece.name or 'piece'}" if several else file.stem
    mesh, facts = simplified(piece.parts), Facts(credit=file.facts.credit) if in_room else file.facts
    shape = Shape(np.array(mesh.size), units.shape_of(piece.parts).cells)
    return Scan(replace(piece, parts=[]), name, file.source, mesh, shape, None, facts, in_room)
