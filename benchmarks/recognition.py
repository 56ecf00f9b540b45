"""Categories and fronts with names hidden: python benchmarks/recognition.py FOLDER_OF_SH3F_FILES

The truth is what each model's name says, and the front that its library gives it. Every model is turned at random.
"""

import sys
import tempfile
from dataclasses import replace

import numpy as np
from common import print_table
from dollhouse.catalog.assets import quarter_turned
from dollhouse.catalog.importing.labelling import label_all
from dollhouse.catalog.importing.listing import list_sources
from dollhouse.catalog.importing.names import meaning_of
from dollhouse.catalog.importing.scanning import Scan, scan_file
from dollhouse.catalog.importing.units import Overrides
from dollhouse.evaluation.measures import GROUP_OF
from dollhouse.io.files import Folder
from dollhouse.meshes.parts import Piece
from dollhouse.scene.categories import SURFACE_OF, Surface

FRONTED = {"bed", "sofa", "chair", "armchair"}


def group(category: str) -> int:
    return int(GROUP_OF[SURFACE_OF[category]])


def hidden(scan: Scan, turns: int) -> Scan:
    mesh = replace(scan.mesh, vertices=quarter_turned(scan.mesh.vertices, turns))
    return replace(scan, piece=Piece("", "", []), mesh=mesh, shape=scan.shape.turned(turns))


def measure(scans: list[Scan]) -> list[tuple[Scan, str, bool, bool | None]]:
    """Each model of the five groups, the category found, and whether its group and its front are right."""
    named = [(scan, meaning_of(scan.piece.name)) for scan in scans]
    truths = [(s, m.head) for s, m in named if m.head and m.head <= m.categories and len(set(map(group, m.head))) == 1]
    truths = [(scan, head) for scan, head in truths if group(min(head)) != GROUP_OF[Surface.CLUTTER]]
    turns = np.random.default_rng(0).integers(4, size=len(truths))
    found = label_all([hidden(scan, turn) for (scan, _), turn in zip(truths, turns, strict=True)])[0]
    return [
        (scan, a.category, group(a.category) == group(min(head)), (turn + back) % 4 == 0 if head <= FRONTED else None)
        for (scan, head), turn, (a, back) in zip(truths, turns, found, strict=True)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tasks = list_sources(sys.argv[1:]).tasks
        rows = measure([scan for task in tasks for scan in scan_file(Folder(scratch), Overrides(), task).scans])
    marks = {"group": [row[2] for row in rows], "front": [row[3] for row in rows if row[3] is not None]}
    print_table({name: {"models": len(right), "right": np.mean(right)} for name, right in marks.items()})
