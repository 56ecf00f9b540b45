"""`search --like` both ways, and the poses' masks: python benchmarks/arrangements.py LABELLED...

Each labelled folder's index says which photos share a scene.
"""

import itertools
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import dollhouse
import numpy as np
from common import print_table
from dollhouse.analysis.affordances import Affordances, contact_masks
from dollhouse.analysis.poses import POSES
from dollhouse.catalog.generating import generate_catalog
from dollhouse.exporting.maps import encode
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array
from dollhouse.scene.furnished import Scene
from dollhouse.store.run import Run
from dollhouse.synthetic.painting import paint
from dollhouse.synthetic.views import random_view

ROOMS, TURN, TOP = 500, np.radians(60), 5


def staged() -> dict[str, tuple[int, Scene]]:
    """One view of each room, and where the room allows it a second one, turned by 60 degrees or more."""
    catalog, rng, scenes = generate_catalog(seed=21, share=0.25), np.random.default_rng(0), {}
    for room in rng.permutation(len(catalog.rooms))[:ROOMS].tolist():
        first = random_view(catalog, room, rng, field_deg=(60, 100))
        scenes[f"first-{room}"] = room, first
        for _ in range(60):
            camera = random_view(catalog, room, rng, field_deg=(60, 100)).camera
            if np.cos(camera.heading - first.camera.heading) <= np.cos(TURN):
                scenes[f"second-{room}"] = room, Scene.seen_by(camera, first.layout, first.objects)
                break
    return scenes


def found_in_top(run: Path, place_of: dict[str, object], queries: list[str], among: set[str]) -> dict[str, float]:
    """The share of queries for which a photo of the same place is in the top five. A rejected query is a miss."""
    hits = {"arrangement": 0, "appearance": 0}
    for query, method in itertools.product(queries, hits):
        with suppress(dollhouse.UsageError):
            names = (Path(hit["path"]).stem for hit in dollhouse.search(run, like=query, by=method))
            top = itertools.islice((name for name in names if name in among), TOP)
            hits[method] += any(place_of[name] == place_of[query] for name in top)
    return {"queries": len(queries), "among": len(among)} | {method: n / len(queries) for method, n in hits.items()}


def masks_of(scene: Scene) -> dict[str, Array]:
    space = Affordances(scene)
    return contact_masks(draw(scene, 160, 120), [(activity, space.stances(activity)) for activity in POSES])


def main(work: Path, labelled: list[Path]) -> None:
    scenes = staged()
    (work / "photos").mkdir()
    for name, (room, scene) in scenes.items():
        picture = paint(draw(scene, 640, 480), np.random.default_rng(room))  # both views get the same finishes
        (work / "photos" / f"{name}.jpg").write_bytes(encode(picture, ".jpg"))
    dollhouse.match(work / "photos", work / "rendered")
    dollhouse.match([folder / "photos" for folder in labelled], work / "real")
    firsts = {name for name in scenes if name.startswith("first")}
    places = {name: room for name, (room, _) in scenes.items()}
    rows = {"rendered": found_in_top(work / "rendered", places, sorted(scenes.keys() - firsts), firsts)}
    places = {n: v["scene"] for folder in labelled for n, v in json.loads((folder / "index.json").read_text()).items()}
    shared = [name for name, scene in places.items() if list(places.values()).count(scene) > 1]
    print_table(rows | {"real": found_in_top(work / "real", places, shared, set(places))})

    run, counts = Run.open(work / "rendered"), {activity: np.zeros(2) for activity in POSES}
    for row in itertools.islice((row for row in run.rows() if row["status"] == "ok"), 0, None, 8):
        true = scenes[row["name"]][1]
        true = Scene.seen_by(true.camera, true.layout, true.objects, true.layout.face_names)
        for (activity, ours), theirs in zip(masks_of(run.scene(row)).items(), masks_of(true).values(), strict=True):
            counts[activity] += (ours & theirs).sum(), (ours | theirs).sum()
    print_table({"mask overlap": {activity: both / either for activity, (both, either) in counts.items()}})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), list(map(Path, sys.argv[1:])))
