"""The real listing, manifest, graph and store with matching left out: python benchmarks/orchestration.py 100000 1000000

The scheduler of a local cluster lives in the client's process, so one figure bounds the memory of both.
"""

import importlib
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import dollhouse
import pyarrow.dataset
from dollhouse.batch.job import Job
from dollhouse.batch.outcomes import Outcome, Task


def trivially(job: Job, tasks: Sequence[Task]) -> Iterator[Outcome]:
    return (Outcome({"status": "rejected", "reason": "not looked at"}) for _ in tasks)


def timed_run(photos: str, run: str) -> None:
    importlib.import_module("dollhouse.commands.match").watched = trivially
    started = time.monotonic()
    summary = dollhouse.match(photos, run, workers=2)
    seconds = time.monotonic() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{summary.photos:,} entries, {summary.matched:,} done now: {seconds:.1f} s,", end=" ")
    print(f"{summary.photos / seconds:,.0f} a second, client and scheduler {peak:.0f} MB", flush=True)


def main(count: int, scratch: Path) -> None:
    for number in range(count):
        if number % 1000 == 0:
            (folder := scratch / "photos" / f"{number // 1000:04}").mkdir(parents=True)
        (folder / f"{number:07}.jpg").write_text(str(number))
    code = f"import orchestration; orchestration.timed_run({str(scratch / 'photos')!r}, {str(scratch / 'run')!r})"
    for _ in ("fresh", "resumed"):
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
    files = sum(path.is_file() for path in (scratch / "run").rglob("*"))
    print(f"{pyarrow.dataset.dataset(scratch / 'run/results').count_rows():,} rows in a run of {files:,} files")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary:
            main(int(argument), Path(temporary))
