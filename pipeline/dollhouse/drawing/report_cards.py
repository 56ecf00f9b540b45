"""The pictures of one photo in the report."""

from dollhouse.drawing.floor_plan import floor_plan
from dollhouse.drawing.maps import draw_maps, encode, false_color
from dollhouse.drawing.overlay import overlay
from dollhouse.drawing.scene_files import backdrop
from dollhouse.photos.entries import Entry
from dollhouse.store.results import Row
from dollhouse.store.run import Run

_AREA = 720 * 540


def write_cards(location: str, task: tuple[int, list[Entry]]) -> list[Row]:
    """Write the pictures of some of a shard's photos, named by id, into the run's report; return their rows."""
    run = Run.open(location)
    rows = {row["id"]: row for row in run.results(task[0]).to_pylist()}
    for entry in task[1]:
        if rows[entry.id]["status"] == "ok":
            scene = run.scene(rows[entry.id])
            pixels = backdrop(entry, scene, _AREA)[0]
            maps = draw_maps(scene, *pixels.shape[1::-1])
            pictures = {"photo": pixels, "overlay": overlay(scene, pixels)}
            for name, picture in (pictures | {"depth": false_color(maps.depth), "normals": maps.normals}).items():
                run.folder.write(f"report/pictures/{entry.id}-{name}.jpg", encode(picture, ".jpg"))
            run.folder.write(
                f"report/pictures/{entry.id}-plan.svg", floor_plan(scene.room, scene.objects, scene.camera).encode()
            )
    return [rows[entry.id] for entry in task[1]]
