"""Time, memory and storage of whole commands: python benchmarks/photos.py PHOTO_FOLDER"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dollhouse
from common import cpu_seconds, measured, print_table
from dollhouse.store.run import Run
from PIL import Image

PLAIN = "import sys, dollhouse; m = dollhouse.Matcher(); [m.match(m.cues(p)) for p in sys.argv[1:]]"


def plain_seconds(photos: list[str], processes: int) -> float:
    """The same matching in bare processes, with no Dask and nothing stored."""
    started = time.monotonic()
    children = [subprocess.Popen([sys.executable, "-c", PLAIN, *photos[i::processes]]) for i in range(processes)]
    if any(child.wait() for child in children):
        raise SystemExit("a plain process failed")
    return time.monotonic() - started


def steady(run: Path, workers: int) -> dict[str, float]:
    """Between each worker's first shard and its last, so without start-up. For one worker or two."""
    records = sorted(Run.open(run).done().values(), key=lambda record: record.finished_at)
    middle, wall = records[workers:], records[-1].finished_at - records[workers - 1].finished_at
    wall -= (records[-1].finished_at - records[-workers].finished_at) / workers
    wall += (records[workers - 1].finished_at - records[0].finished_at) / workers
    work = sum(sum(record.seconds.values()) for record in middle)
    return {"photos a second": sum(r.matched for r in middle) / wall, "overhead": wall * workers / work - 1}


def main(folder: Path, scratch: Path) -> None:
    photos = sorted(folder.glob("*.jpg"))
    with Image.open(photos[0]) as image:
        image.resize((8000, 6000)).save(huge := scratch / "huge.jpg", quality=92)
    matcher = dollhouse.Matcher()
    matcher.match(photos[0])
    run = scratch / "run"
    many = {
        "match, 2 workers": measured("match", folder, "--out", run, "--workers", 2),
        "match, 1 worker": measured("match", folder, "--out", scratch / "one", "--workers", 1),
        "match --cues-from": measured("match", folder, "--out", scratch / "again", "--cues-from", run),
        "match, finished run": measured("match", folder, "--out", run),
        "export": measured("export", run, "--out", scratch / "scenes"),
        "report": measured("report", run),
    }
    single = {
        "--help": measured("--help"),
        "match, one photo": measured("match", photos[0], "--out", scratch / "small"),
        "match, 48 megapixels": measured("match", huge, "--out", scratch / "large"),
        "export, 48 megapixels": measured("export", scratch / "large", "--out", scratch / "large-scenes"),
    }
    print_table({name: row | {"CPU s per photo": row["CPU s"] / len(photos)} for name, row in many.items()} | single)
    calls = {"Matcher.match": matcher.match, "calibrate": dollhouse.calibrate}
    sizes = {"one photo, CPU s": photos[0], "48 megapixels, CPU s": huge}
    print_table({n: {k: cpu_seconds(lambda f=f, p=p: f(p)) for k, p in sizes.items()} for n, f in calls.items()})

    print_table({"1 worker": steady(scratch / "one", 1), "2 workers": steady(run, 2)})
    stages = dollhouse.status(run).seconds_per_photo
    print_table({"CPU ms per photo": {stage: 1000 * seconds for stage, seconds in stages.items()}})
    stored = sum(path.stat().st_size for path in (scratch / "one").rglob("*") if path.is_file())
    print(f"\nstored per photo: {stored / len(photos) / 1000:.1f} KB")
    rooms = [row["path"] for row in Run.open(run).rows(["path", "status"]) if row["status"] == "ok"]
    one, two = (plain_seconds(rooms, count) for count in (1, 2))
    ours = many["match, 1 worker"]["wall s"] / many["match, 2 workers"]["wall s"]
    print(f"two against one: workers {ours:.2f}, plain processes {one / two:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))


def is_room(matcher: dollhouse.Matcher, photo: Path) -> bool:
    try:
        matcher.match(photo)
    except dollhouse.NoRoomError:
        return False
    return True
