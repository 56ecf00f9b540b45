"""How busy simulated workers stay on the real graph and store: python benchmarks/many_workers.py 256 250000 0.27

The arguments are the workers, the photos, and the seconds for which a worker sleeps in place of matching one. The
workers are threads of a few Dask worker processes on this machine, which also write every shard's files.
"""

import importlib
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import dollhouse
from distributed import LocalCluster
from dollhouse.batch.job import Job
from dollhouse.batch.outcomes import Outcome, Task

PROCESSES = 4


def sleeping(seconds: float, job: Job, tasks: Sequence[Task]) -> Iterator[Outcome]:
    time.sleep(seconds * len(tasks))
    return (Outcome({"status": "rejected", "reason": "not looked at"}) for _ in tasks)


def main(workers: int, count: int, seconds: float, scratch: Path) -> None:
    for number in range(count):
        if number % 1000 == 0:
            (folder := scratch / "photos" / f"{number // 1000:04}").mkdir(parents=True)
        (folder / f"{number:07}.jpg").write_text(str(number))
    importlib.import_module("dollhouse.commands.match").watched = partial(sleeping, seconds)
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": "ERROR"}
    with LocalCluster(n_workers=PROCESSES, threads_per_worker=workers // PROCESSES, **quiet) as cluster:
        times = [time.monotonic()]
        address = cluster.scheduler_address
        dollhouse.match(
            scratch / "photos", scratch / "run", scheduler=address, progress=lambda *_: times.append(time.monotonic())
        )
        ended = time.monotonic()
    busy = count * seconds / workers
    print(f"{workers} workers, {count:,} photos, {len(times) - 2:,} shards: {ended - times[0]:.0f} s")
    print(f"busy {busy / (ended - times[1]):.1%} of the matching, {busy / (ended - times[0]):.1%} of the whole command")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), Path(temporary))
