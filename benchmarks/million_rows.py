"""Search and the report on a million rows: python benchmarks/million_rows.py RUN

The run's rows and cues are repeated, under new ids and with random confidences, in a temporary run.
"""

import itertools
import shutil
import sys
import tempfile
import time
from pathlib import Path

import dollhouse
import numpy as np
import pyarrow as pa
from common import measured, print_table
from dollhouse.cues.arrays import row_format
from dollhouse.cues.stored import read_cues
from dollhouse.cues.weights import trained_backbone
from dollhouse.io.packing import pack_table
from dollhouse.store.cue_store import SHARD_CAPACITY
from dollhouse.store.manifest import PART, Manifest
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries

ROWS = 62 * PART  # a million and a little, so that every shard is full


def repeat(source: Run, folder: Path) -> None:
    shutil.copytree(
        source.folder.location,
        folder,
        ignore=shutil.ignore_patterns("results", "manifest", "done", "index", "cues.zarr"),
    )
    placed = list(itertools.islice(itertools.cycle(sample_entries(source, SHARD_CAPACITY)), SHARD_CAPACITY))
    rows = {row["id"]: row for row in source.rows()}
    run = Run.open(folder)
    rng = np.random.default_rng(0)
    shard = pa.Table.from_pylist([rows[entry.id] for _, entry in placed], run.schema)
    entries = (placed[number % SHARD_CAPACITY][1]._replace(id=f"{number:016x}") for number in range(ROWS))
    manifest = Manifest(run)
    while part := list(itertools.islice(entries, PART)):
        manifest.append(part, [SHARD_CAPACITY] * (PART // SHARD_CAPACITY))
    run.cues.reserve(-(-ROWS // SHARD_CAPACITY), row_format(trained_backbone()))
    run.cues.write(0, [(entry.content, read_cues(source, slot, entry.content).record) for slot, entry in placed])
    for number, first in enumerate(range(0, ROWS, SHARD_CAPACITY)):
        own = {"id": [f"{first + i:016x}" for i in range(SHARD_CAPACITY)], "confidence": rng.random(SHARD_CAPACITY)}
        table = pa.table({name: own.get(name, shard[name]) for name in shard.column_names}, run.schema)
        run.folder.write(f"results/{number:06}.parquet", pack_table(table))
        if number:
            (folder / f"cues.zarr/c.{number}.0").hardlink_to(folder / "cues.zarr/c.0.0")


def main(source: Run, run: Path) -> None:
    repeat(source, run)
    print_table({"report, index included": measured("report", run)})
    searches = {"filter": {"has": ["bed", "nightstand"], "min_free_area": 5}, "--like": {"like": f"{5:016x}"}}
    for name, options in searches.items():
        for _ in range(2):  # the first call loads the kernels
            started = time.monotonic()
            hits = dollhouse.search(run, **options)
        print(f"{name}: {len(hits):,} answers in {time.monotonic() - started:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Run.open(sys.argv[1]), Path(temporary) / "run")
