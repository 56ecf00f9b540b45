"""Time against another installation, turn by turn: python benchmarks/release.py PHOTO_FOLDER ITS_BIN_FOLDER"""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from common import COMMAND, print_table
from PIL import Image

PHOTOS, REPEATS = 40, 3
SERVER = """
import sys, time, cv2, dollhouse
cv2.setNumThreads(1)
matcher = dollhouse.Matcher(preset=sys.argv[1], device="cpu", renderer="cpu")
for line in sys.stdin:
    started = time.process_time()
    try:
        matcher.match(line.strip())
        print(time.process_time() - started, flush=True)
    except dollhouse.NoRoomError:
        print("nan", flush=True)
"""


def seconds_per_photo(photos: list[Path], other: Path) -> dict[str, float]:
    """Of processor time, on the photos that all take for rooms."""
    lines = {"the other": [other / "python", "-c", SERVER, "default"]}
    lines |= {preset: [sys.executable, "-c", SERVER, preset] for preset in ("fast", "default", "best")}
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        servers = [stack.enter_context(subprocess.Popen(line, **pipes)) for line in lines.values()]

        def timed(server: subprocess.Popen[str], photo: Path) -> float:
            print(photo, file=server.stdin, flush=True)
            return float(server.stdout.readline())

        times = np.array([[timed(server, photo) for server in servers] for photo in [*photos[:4], *photos]])[4:]
    return dict(zip(lines, times[np.isfinite(times).all(axis=1)].mean(axis=0).tolist(), strict=True))


def shell_seconds(photo: Path, commands: list[str], scratch: Path) -> dict[str, list[float]]:
    """The median wall time of each installation."""

    def timed(*line: object) -> float:
        started = time.monotonic()
        subprocess.run(list(map(str, line)), check=True, capture_output=True)
        return time.monotonic() - started

    with Image.open(photo) as image:
        image.resize((1152, 864)).save(photo := scratch / "photo.jpg", quality=92)
    matching, inserting = np.zeros((2, REPEATS, len(commands)))
    for turn, number in np.ndindex(matching.shape):
        command, run = commands[number], scratch / f"{turn}-{number}"
        matching[turn, number] = timed(command, "match", photo, "--out", run)
        piece = "--category", "armchair", "--out", scratch / "inserted.jpg"
        inserting[turn, number] = timed(command, "insert", run, "--photo", photo.name, *piece)
    return {"one photo from the shell": np.median(matching, 0).tolist(), "insert": np.median(inserting, 0).tolist()}


if __name__ == "__main__":
    every, other = sorted(Path(sys.argv[1]).glob("*.jpg")), Path(sys.argv[2])
    seconds = seconds_per_photo(every[:: len(every) // PHOTOS or 1], other)
    print_table({name: {"CPU s": own, "ratio": own / seconds["the other"]} for name, own in seconds.items()})
    with tempfile.TemporaryDirectory() as scratch:
        bedroom = Path(__file__).parents[1] / "catalog/samples/bedroom.jpg"
        rows = shell_seconds(bedroom, [str(other / "dollhouse"), COMMAND], Path(scratch))
    print_table({name: {"the other": old, "this": new, "ratio": new / old} for name, (old, new) in rows.items()})
