"""A finished run as rooms, each keeping its photo and that photo's columns (S 3.8)."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.importing.recognition import built_in
from dollhouse.catalog.importing.scanning import Findings, Scan
from dollhouse.catalog.importing.sheets import Facts
from dollhouse.catalog.likeness import Shape
from dollhouse.meshes.parts import Piece, Plan, Spot
from dollhouse.scene.product import Origin
from dollhouse.store.run import Run
from dollhouse.store.selection import overview, rows_of

MOST_ROOMS = 20_000


def scan_run(location: str) -> Findings:
    """The most confident rooms. A piece's key is the hash of its mesh."""
    run, found = Run.open(location), Findings()
    table = overview(run, ["id", "status", "confidence", "duplicate_of"])
    table = table.filter((pc.field("status") == "ok") & pc.field("duplicate_of").is_null())
    if len(table) > MOST_ROOMS:
        found.notes.append((location, f"only the {MOST_ROOMS:,} most confident of its {len(table):,} rooms are taken"))
    seen, names = {asset.mesh.digest for asset in built_in().assets}, run.header.carried_names
    for row in rows_of(run, table.sort_by([("confidence", "descending"), ("id", "ascending")])[:MOST_ROOMS]):
        scene, spots = run.scene(row), []
        for item in scene.objects:
            spots.append(
                Spot(
                    key := item.shared_mesh.digest, item.category, np.array(item.center), np.array(item.size), item.yaw
                )
            )
            if key not in seen:
                seen.add(key)
                piece = Piece(key, "", [], item.product, "", item.center[2] - item.size[2] / 2, front_known=True)
                scan = Scan(piece, item.asset, item.source, item.shared_mesh, Shape.of(item.shared_mesh), item.model)
                source = location.rpartition("/")[2] if item.source == BUILT_IN else item.source
                found.scans.append(
                    replace(scan, source=source, facts=Facts(categories=frozenset([item.category])), in_room=True)
                )
        columns = tuple((name, str(row[column])) for name, column in names.items() if row[column] is not None)
        plan = Plan.of(row["room_type"], scene.layout, spots)
        found.plans.append((plan, Origin(row["path"], columns)))
    return found
