"""What every command that reads a stored run or catalog says of it, as plain values."""

import json
from dataclasses import asdict

import dollhouse
import numpy as np
import pyarrow.parquet as pq
import trimesh
from PIL import Image

PHOTO = "lounge.jpg"


def means(folder, pattern):
    """Each picture's size and mean."""
    found = {}
    for path in sorted(folder.glob(pattern)):
        with Image.open(path) as image:
            found[path.relative_to(folder).as_posix()] = [*image.size, float(np.mean(image))]
    return found


def status(stored, out):
    found = dollhouse.status(stored / "run")
    return {key: getattr(found, key) for key in ("photos", "ok", "rejected", "failed", "pending", "reasons")}


def results(stored, out):
    return pq.read_table(stored / "run/results").to_pylist()


def export(stored, out):
    dollhouse.export(stored / "run", out)
    return {
        "scenes": {path.parent.name: json.loads(path.read_text()) for path in out.glob("*/*/scene.json")},
        "pieces": {
            path.parent.name: {
                item["name"]: scene.geometry[scene.graph[item["name"]][1]].extents.tolist()
                for item in json.loads(path.with_suffix(".json").read_text())["objects"]
                if item["model"] is None
            }
            for path in out.glob("*/*/scene.glb")
            for scene in [trimesh.load(path)]
        },
        "maps": means(out, "*/*/*.png"),
    }


def coco(stored, out):
    dollhouse.export(stored / "run", out, format="coco")
    content = json.loads((out / "annotations.json").read_text())
    kept = ("image_id", "category_id", "name", "product_id", "area", "amodal_area")
    return {"images": content["images"], "boxes": [{key: box[key] for key in kept} for box in content["annotations"]]}


def rescore(stored, out):
    dollhouse.export(stored / "run", out / "coco", format="coco")
    return dollhouse.rescore(stored / "run", out / "coco/annotations.json", out / "rescored.json")


def report(stored, out):
    page = dollhouse.report(stored / "run", group_by="listing", fold=True).read_text()
    return {row["name"]: row["name"] in page for row in results(stored, out)}


def search(stored, out):
    queries = {"all": {}, "beds": {"has": "bed"}, "like": {"like": PHOTO}, "groups": {"group_by": "listing"}}
    return {
        name: dollhouse.search(stored / "run", **query) for name, query in (queries | {"fold": {"fold": True}}).items()
    }


def fit(stored, out):
    return [dollhouse.fit(stored / "run", PHOTO, size).answer for size in ((0.4, 0.4, 0.5), (2, 1, 4))]


def free_space(stored, out):
    return float(dollhouse.free_space(stored / "run", PHOTO).solid.sum())


def afford(stored, out):
    return {name: float(found.mask.sum()) for name, found in dollhouse.afford(stored / "run", PHOTO).items()}


def suggest(stored, out):
    return [item.category for item in dollhouse.suggest(stored / "run", PHOTO, catalog=stored / "catalog")]


def evaluate(stored, out):
    (out / "photos").mkdir(parents=True)
    (out / "photos" / PHOTO).touch()
    camera = {"K": [[500, 0, 360], [0, 500, 270], [0, 0, 1]], "axes": np.eye(3).tolist()}
    (out / "index.json").write_text(json.dumps({"lounge": camera}))
    return dollhouse.evaluate(stored / "run", out)


def score(stored, out):
    """Of the release's seven features; later ones follow them."""
    tensor = dollhouse.score(stored / "run", catalog=stored / "catalog", sample=1, workers=1)
    return [*tensor[..., :7].shape, float(tensor[0, 0, :, :7].compute().astype(float).max())]


def order_catalog(stored, out):
    dollhouse.order_catalog(stored / "run", out, catalog=stored / "catalog", workers=1)
    return dollhouse.show_catalog(out)


def show_catalog(stored, out):
    return {key: value for key, value in dollhouse.show_catalog(stored / "catalog", page=True).items() if key != "page"}


def label_catalog(stored, out):
    dollhouse.label_catalog(stored / "catalog", asset="sofa-17", category="bed", workers=1)
    return dollhouse.show_catalog(stored / "catalog")["categories"]


def build_catalog(stored, out):
    built = asdict(dollhouse.build_catalog(stored / "run", out, workers=1))
    return {key: built[key] for key in ("pieces", "rooms", "problems")}


QUESTIONS = [status, results, export, coco, rescore, report, search, fit, free_space, afford, suggest, evaluate]
QUESTIONS += [score, order_catalog, show_catalog, label_catalog, build_catalog]
