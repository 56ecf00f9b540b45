"""A long run whose workers and client are killed: python benchmarks/chaos.py PHOTO_FOLDER COUNT [match options]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dollhouse
import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import COMMAND, family_of, megabytes
from PIL import Image

SIDE = 400  # small copies, since what is tested is not the matching
KILL_EVERY, COMPARED = 150, 150  # seconds, and photos matched again undisturbed


def main(source: Path, count: int, options: list[str], scratch: Path) -> None:
    originals, photos, run = sorted(source.glob("*.jpg")), scratch / "photos", scratch / "run"
    photos.mkdir()
    for first, original in enumerate(originals):
        with Image.open(original) as image:
            for trim, number in enumerate(range(first, count, len(originals))):
                copy = image.crop((trim, 0, *image.size))
                copy.thumbnail((SIDE, SIDE))
                copy.save(photos / f"{number:06}.jpg")

    kills, memory, started = 0, [], time.monotonic()
    for fate in ("killed", "left to finish"):
        with subprocess.Popen([COMMAND, "match", photos, "--out", run, "--workers", "2", *options]) as client:
            while client.poll() is None:
                time.sleep(5)
                workers = [process for process in family_of(client)[1:] if sum(megabytes([process])) > 250]
                memory.append(max(megabytes(workers), default=np.nan))
                if workers and time.monotonic() - started > KILL_EVERY * (kills + 1):
                    workers[-1].kill()  # the youngest, so that the other shows whether memory creeps
                    kills += 1
                if fate == "killed" and kills == 2 and 0 < dollhouse.status(run).pending < 0.75 * count:
                    client.kill()
        print(f"client {fate}, with status {client.returncode}")

    rows, again = pq.read_table(run / "results").sort_by("id"), scratch / "again"
    chosen = rows["path"][:COMPARED].to_pylist()
    subprocess.run([COMMAND, "match", *chosen, "--out", again, *options], check=True)
    same = pq.read_table(again / "results").sort_by("id") == rows[:COMPARED]
    files = [path.stat().st_size for path in run.rglob("*") if path.is_file()]
    print(
        f"{len(rows):,} rows, {len(pc.unique(rows['id'])):,} ids, {kills} workers killed; {COMPARED} compared: {same=}"
    )
    print("largest worker by fifth of the run, MB:", [round(np.nanmax(part)) for part in np.array_split(memory, 5)])
    print(f"{sum(files) / count / 1000:.1f} KB per photo, {len(files)} files")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:], Path(temporary))
