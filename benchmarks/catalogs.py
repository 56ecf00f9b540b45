"""Matching time with other catalogs: python benchmarks/catalogs.py PHOTO_FOLDER [CATALOG...]

A catalog of 20,000 generated rooms is made first, which takes a few minutes.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import dollhouse
from commands import is_room
from common import cpu_seconds, print_table
from dollhouse.catalog.generating import generate_catalog
from dollhouse.commands.arguments import no_progress
from dollhouse.commands.catalog_writing import write_ordered
from dollhouse.dataflow.pool import Pool
from dollhouse.io.files import Folder

ROOMS, PHOTOS = 20_000, 20

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as large:
        with Pool() as pool:
            write_ordered(generate_catalog(share=ROOMS / 2048), Folder.at(large), pool, no_progress)
        matcher, rows = dollhouse.Matcher(), {}
        photos = [photo for photo in sorted(Path(sys.argv[1]).glob("*.jpg"))[::9][:PHOTOS] if is_room(matcher, photo)]
        inputs = {"a whole photo": photos, "from cues": list(map(matcher.cues, photos))}
        for name, catalog in {"built-in": None, f"{ROOMS:,} rooms": large, **{c: c for c in sys.argv[2:]}}.items():
            match = dollhouse.Matcher(catalog=catalog).match
            rows[name] = {
                way: cpu_seconds(partial(lambda match, items: list(map(match, items)), match, items), 1) / len(items)
                for way, items in inputs.items()
            }
        print_table(
            {n: row | {f"{k}, ratio": v / rows["built-in"][k] for k, v in row.items()} for n, row in rows.items()}
        )
