"""Time, memory and storage of whole commands: python benchmarks/commands.py PHOTO_FOLDER"""

import itertools
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import dollhouse
from common import measured, print_table
from dollhouse.store.run import Run
from PIL import Image

MANY = 1000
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


def many_photos(folder: Path, scratch: Path) -> None:
    photos, run, originals = scratch / "photos", scratch / "run", sorted(folder.glob("*.jpg"))
    photos.mkdir()
    for number in range(MANY):
        with Image.open(originals[number % len(originals)]) as image:
            image.crop((number // len(originals), 0, *image.size)).save(photos / f"{number:04}.jpg", quality=92)
    rows = {
        "match, 2 workers": measured("match", photos, "--out", run, "--workers", 2),
        "match, 1 worker": measured("match", photos, "--out", scratch / "one", "--workers", 1),
        "match --cues-from": measured("match", photos, "--out", scratch / "again", "--cues-from", run),
        "match, finished run": measured("match", photos, "--out", run),
        "export": measured("export", run, "--out", scratch / "scenes"),
        "export --format coco": measured("export", run, "--out", scratch / "coco", "--format", "coco"),
        "rescore": measured("rescore", run, scratch / "coco/annotations.json", "--out", scratch / "rescored.json"),
        "report": measured("report", run),
        "search --like": measured("search", run, "--like", dollhouse.search(run, has="bed")[0]["id"]),
        "measure": measured("measure", run, "--out", scratch / "sizes.csv"),
        "status": measured("status", run),
        "score --sample 2": measured("score", run, "--sample", 2),
        "catalog order --sample 50": measured("catalog", "order", run, "--out", scratch / "ordered", "--sample", 50),
    }
    print_table({name: row | {"CPU s per photo": row["CPU s"] / MANY} for name, row in rows.items()})
    print_table({"1 worker": steady(scratch / "one", 1), "2 workers": steady(run, 2)})
    print_table({"CPU ms per photo": {k: 1000 * s for k, s in dollhouse.status(run).seconds_per_photo.items()}})
    stored = sum(path.stat().st_size for path in (scratch / "one").rglob("*") if path.is_file())
    print(f"\nstored per photo: {stored / MANY / 1000:.1f} KB")
    rooms = [row["path"] for row in Run.open(run).rows(["path", "status"]) if row["status"] == "ok"][: MANY // 6]
    one, two = (plain_seconds(rooms, count) for count in (1, 2))
    ours = rows["match, 1 worker"]["wall s"] / rows["match, 2 workers"]["wall s"]
    print(f"two against one: workers {ours:.2f}, plain processes {one / two:.2f}")


def one_photo(photo: Path, scratch: Path) -> dict[str, dict[str, float]]:
    """Wall seconds from the shell, and of the function in a process that has called it before."""
    run = scratch / "run"
    name = photo.name
    counter = itertools.count()
    matcher = dollhouse.Matcher()
    room = run, "--photo", name
    cases = {
        "match": (["match", photo, "--out", run], lambda: matcher.match(photo)),
        "calibrate": (None, lambda: dollhouse.calibrate(photo)),
        "export": (["export", run, "--out", scratch / "e"], lambda: dollhouse.export(run, scratch / "e")),
        "report": (["report", run], lambda: dollhouse.report(run)),
        "search": (["search", run, "--has", "bed"], lambda: dollhouse.search(run, has="bed")),
        "measure": (["measure", run, "--out", scratch / "m.csv"], lambda: dollhouse.measure(run, scratch / "m.csv")),
        "fit": (["fit", *room, "--size", 2, 1, 1], lambda: dollhouse.fit(run, name, (2, 1, 1))),
        "free-space": (["free-space", *room, "--out", scratch / "f"], lambda: dollhouse.free_space(run, name)),
        "afford": (["afford", *room, "--out", scratch / "a"], lambda: dollhouse.afford(run, name, scratch / "a")),
        "suggest": (["suggest", *room], lambda: dollhouse.suggest(run, name)),
        "popup": (
            ["popup", photo, "--out", scratch / "p"],
            lambda: dollhouse.popup(photo, scratch / f"p{next(counter)}"),
        ),
    }
    rows = {}
    for command, (line, call) in cases.items():
        seconds = min(timeit.repeat(call, number=1, repeat=2))
        rows[command] = ({"shell": measured(*line)["wall s"]} if line else {}) | {"function": seconds}
    inserting = measured("insert", *room, "--category", "armchair", "--out", scratch / "inserted.jpg")
    staging = measured("stage", *room, "--empty", "--furnish", "living_room", "--out", scratch / "staged.jpg")
    slow = {"insert": inserting, "stage": staging, "merge, of two": merging(photo, scratch)}
    return rows | {command: {"shell": row["wall s"]} for command, row in slow.items()}


def merging(photo: Path, scratch: Path) -> dict[str, float]:
    """Of a photo and a crop of it."""
    with Image.open(photo) as image:
        image.crop((image.width // 8, 0, *image.size)).save(scratch / "crop.jpg", quality=92)
    (scratch / "two.csv").write_text(f"path,listing\n{photo.name},A\ncrop.jpg,A\n")
    dollhouse.match(scratch / "two.csv", scratch / "two")
    return measured("merge", scratch / "two", "--by", "listing")


def main(folder: Path, scratch: Path) -> None:
    table: dict[str, dict[str, float]] = {"--help": {"640 x 480, shell": measured("--help")["wall s"]}}
    with Image.open(min(folder.glob("*bedroom*.jpg"), default=min(folder.glob("*.jpg")))) as image:
        for width, height in ((640, 480), (1152, 864), (8000, 6000)):
            (work := scratch / str(width)).mkdir()
            image.resize((width, height)).save(work / "photo.jpg", quality=92)
            for command, row in one_photo(work / "photo.jpg", work).items():
                table.setdefault(command, {}).update({f"{width} x {height}, {way}": s for way, s in row.items()})
    print_table(table)
    many_photos(folder, scratch)


def is_room(matcher: dollhouse.Matcher, photo: Path) -> bool:
    try:
        matcher.match(photo)
    except dollhouse.NoRoomError:
        return False
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
