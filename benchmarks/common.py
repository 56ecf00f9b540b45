"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import dollhouse
import psutil
from dollhouse.cues.cues import Cues
from dollhouse.evaluation.truth import Truth, read_truth
from threadpoolctl import threadpool_limits

COMMAND = str(Path(sys.executable).with_name("dollhouse"))

cv2.setNumThreads(1)
threadpool_limits(1)


def labelled(folder: Path) -> list[tuple[Truth, Cues]]:
    matcher = dollhouse.Matcher(device="cpu")
    return [(truth, matcher.cues(truth.photo)) for truth in read_truth(folder)]


def print_table(rows: Mapping[str, Mapping[str, object]]) -> None:
    """As Markdown."""
    columns = list({name: None for row in rows.values() for name in row})
    print(f"\n| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        cells = [
            f"{value:.4g}" if isinstance(value := row.get(column, ""), float) else str(value) for column in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of several calls, after one to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times[1:])


def family_of(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def megabytes(processes: Iterable[psutil.Process]) -> list[float]:
    sizes = []
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_info().rss / 1e6)
    return sizes


def measured(*arguments: object) -> dict[str, float]:
    """Run a command; return its wall time, the processor time of all its processes, and the largest one's memory."""
    started, peak, used = time.monotonic(), 0.0, {}
    line: Sequence[str] = [COMMAND, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max([peak, *megabytes(family := family_of(process))])
            for member in family:
                with suppress(psutil.Error):
                    used[member.pid] = sum(member.cpu_times()[:2])
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.1, (time.monotonic() - started) / 100))  # looking takes a core's time too
    if process.returncode:
        raise SystemExit(f"{' '.join(line)} failed")
    return {"wall s": time.monotonic() - started, "CPU s": sum(used.values()), "peak MB": peak}
