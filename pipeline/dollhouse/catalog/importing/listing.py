"""Finding the 3D files, tables and runs that a user's sources name."""

import itertools
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dollhouse.catalog.importing.describing import Row, rows_by_file
from dollhouse.catalog.importing.scanning import ARCHIVE, FUTURE_MODEL, LIBRARY, SUFFIXES, Task, reason_for, suffix_of
from dollhouse.catalog.importing.sheets import SHEET_SUFFIXES, Facts, read_sheet
from dollhouse.errors import UsageError
from dollhouse.io.files import Folder, absolute, locate
from dollhouse.io.listing import files_below
from dollhouse.io.tables.reading import NoKeyColumnError
from dollhouse.meshes.readers.formats import MESH_READERS
from dollhouse.meshes.readers.houses import COMPANIONS
from dollhouse.meshes.references import References
from dollhouse.store.run import HEADER

# Any other file that is not read gets a line in the report.
_PICTURES = ".jpg .jpeg .png .webp .gif .bmp .tga .tif .tiff .avif .heic .exr .hdr .dds .ktx2 .psd .svg .mp4 .mov"
_NO_MODELS = f"{_PICTURES} .mtl .bin .txt .md .pdf .html .htm .rtf .docx .url .xml .ini .db .log".split()
_LIBRARY_BYTES_PER_TASK = 3_000_000
_MEMBERS_PER_TASK = 16


@dataclass
class Listing:
    """The work of a build. Notes and problems are each a source's name and a sentence."""

    tasks: list[Task] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    spare_rows: dict[str, Facts] = field(default_factory=dict)
    """Those that name no file, by what they call their model."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)


def list_sources(sources: Sequence[str | Path]) -> Listing:
    listing, named = Listing(), list(dict.fromkeys(absolute(source).rstrip("/") for source in sources))
    files, rows, members = dict(_files(named, listing)), list[Row](), dict[str, list[str]]()
    for location, (_, name) in files.items():
        folder, _, file = location.rpartition("/")
        if suffix_of(name) in SHEET_SUFFIXES:
            rows += _rows(location, name, None, location in named, listing)
        elif suffix_of(name) == ARCHIVE:
            members[location] = _members(location, name, rows, listing)
        elif file not in COMPANIONS and (file == FUTURE_MODEL or f"{folder}/{FUTURE_MODEL}" not in files):
            members[location] = [""]
    models = {
        (location, member): [f"{location}/{member}".rstrip("/"), *[location] * (len(inside) == 1)]
        for location, inside in members.items()
        for member in inside
    }
    facts, listing.spare_rows, problems = rows_by_file(rows, models)
    listing.problems += problems
    for location, inside in members.items():
        listing.tasks += _tasks(*files[location], [(member, facts.get((location, member))) for member in inside])
    if not (listing.tasks or listing.runs or listing.problems):
        raise UsageError(f"No 3D files were found. Folders are searched for {' '.join((*SUFFIXES, ARCHIVE))}.")
    return listing


def _files(sources: list[str], listing: Listing) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each location, with its source folder and its path below that."""
    for source in sources:
        system, path = locate(source)
        if not system.exists(path):
            raise UsageError(f"{source} does not exist. Name 3D files, folders of them, tables or runs.")
        if not system.isdir(path):
            if not any(source.startswith(f"{other}/") for other in sources):
                yield source, posixpath.split(source)
        elif Folder(source).read(HEADER):
            listing.runs.append(source)
        else:
            found = (location for location, _ in files_below(source, ("",)) if _may_matter(location))
            yield from ((location, (source, location.removeprefix(f"{source}/"))) for location in found)


def _may_matter(path: str) -> bool:
    """A spreadsheet that is open leaves a twin whose name starts with `~$`."""
    return suffix_of(path) not in ("", *_NO_MODELS) and not posixpath.basename(path).startswith((".", "~$"))


def _rows(location: str, name: str, content: bytes | None, is_named: bool, listing: Listing) -> list[Row]:
    try:
        sheet = read_sheet(location, content)
    except NoKeyColumnError:
        if is_named:
            raise
        listing.notes.append((name, "passed over, since it has no `model` column"))
        return []
    if sheet.unused:
        listing.notes.append((name, f"these columns are not used: {', '.join(sheet.unused)}"))
    return [Row(posixpath.dirname(location), facts) for facts in sheet.rows]


def _members(location: str, name: str, rows: list[Row], listing: Listing) -> list[str]:
    """The models in a zip file, each in its best format. Its tables are added to `rows`."""
    system, path = locate(location)
    try:
        with system.open(path, "rb") as file:
            archive = References.inside(file, nested=True)
            inside = [member for member in sorted(archive.members) if _may_matter(member)]
            tables = {member: archive[member] for member in inside if suffix_of(member) in SHEET_SUFFIXES}
    except Exception as error:
        listing.problems.append((name, reason_for(error)))
        return []
    for member, content in tables.items():
        rows += _rows(f"{location}/{member}", f"{name}/{member}", content, False, listing)
    versions: dict[str, list[str]] = {}
    for member in inside:
        if member not in tables and posixpath.basename(member) not in COMPANIONS:
            versions.setdefault(posixpath.splitext(posixpath.basename(member))[0].casefold(), []).append(member)
    chosen = []
    for alike in versions.values():
        best = next((suffix for suffix in MESH_READERS if suffix in map(suffix_of, alike)), None)
        chosen += [member for member in alike if best in (None, suffix_of(member))]
        others = (member for member in alike if best not in (None, suffix_of(member)))
        listing.notes += [(f"{name}/{member}", f"passed over for the {best} file of its name") for member in others]
    if not (chosen or tables):
        listing.problems.append((name, "The archive holds no 3D file."))
    return chosen


def _tasks(root: str, name: str, models: list[tuple[str, Facts | None]]) -> list[Task]:
    if suffix_of(name) == ARCHIVE:
        batches = itertools.batched(models, _MEMBERS_PER_TASK, strict=False)
        is_one = sum(suffix_of(member) in SUFFIXES for member, _ in models) == 1
        return [Task(root, name, members=batch, is_one_model=is_one) for batch in batches]
    system, path = locate(f"{root}/{name}")
    shares = system.size(path) // _LIBRARY_BYTES_PER_TASK + 1 if suffix_of(name) == LIBRARY else 1
    return [Task(root, name, models[0][1], share, shares) for share in range(shares)]
