"""Dollhouse beside its peers on one core, then every command: python benchmarks/speed.py PHOTO_FOLDER [--peers-only]

Needs the peers extra, and libEGL.
"""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import commands
import dollhouse
import numpy as np
import peers
import trimesh
from common import cpu_seconds, print_table
from dollhouse.cues.backbones import SMALL
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.matching.settings import PRESETS, MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.photos.decoding import open_photo
from dollhouse.pipeline import Models, viewpoints_for
from dollhouse.render.choice import open_renderer
from dollhouse.render.evidence import weigh
from dollhouse.render.lanes import LANES
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import pack_views
from dollhouse.render.stretch import furnish
from dollhouse.scene.arrays import Array
from dollhouse.scene.viewpoint import Viewpoint

PHOTOS, HYPOTHESES = 24, 100
BOX_OPERATIONS = 42  # on vectors, per block of eight cells, in the loop of `boxes._draw_box`
CUBE = trimesh.creation.box(bounds=[(0, 0, 0), (1, 1, 1)])
OURS = "ours on the CPU, scored"
RENDER_ONLY = {"pyrender": peers.pyrender_depth, "Embree": peers.embree, "moderngl": peers.plain_moderngl}
RENDER_ONLY["moderngl, in one draw call"] = peers.batched_moderngl


def boxes_of(models: Models, hypothesis: int, viewpoint: Viewpoint) -> list[tuple[Array, int]]:
    """The room and each proxy box, as eight corners measured from the camera, and a class."""
    eye, proxies = viewpoint.camera.position, models.catalog.proxies
    boxes = [(CUBE.vertices * viewpoint.room.max - eye, 0)]
    for asset, x, y, z, cos, sin, _ in furnish(
        models.catalog.hypotheses, hypothesis, pack_views([viewpoint], 1, 1)[0]
    ).tolist():
        for box in range(*proxies.starts[asset : asset + 2]):
            local = proxies.boxes[box, 0] + CUBE.vertices * np.ptp(proxies.boxes[box], axis=0)
            boxes.append((local @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + (x, y, z) - eye, proxies.surfaces[box]))
    return boxes


def soup_of(boxes: list[tuple[Array, int]], viewpoint: Viewpoint) -> peers.Soup:
    corners = np.concatenate([points[CUBE.faces] for points, _ in boxes]).astype("f4")
    normals = trimesh.triangles.normals(corners)[0] @ viewpoint.camera.rotation.T
    looks = np.c_[normals / 2 + 0.5, np.repeat([surface / 255 for _, surface in boxes], len(CUBE.faces))]
    return peers.Soup(corners, np.c_[corners.reshape(-1, 3), looks.repeat(3, axis=0)].astype("f4").tobytes())


def blocks_drawn(boxes: list[tuple[Array, int]], viewpoint: Viewpoint) -> float:
    count = 0.0
    for points, _ in boxes[1:]:
        projected = points @ viewpoint.camera.projection(*COARSE_GRID).T
        cells = (projected[:, :2] / projected[:, 2:].clip(1e-6)).clip(0, COARSE_GRID).round()
        (left, top), (right, bottom) = cells.min(axis=0), cells.max(axis=0)
        count += (
            (np.ceil(right / LANES) - left // LANES) * (bottom - top) * (right > left) * (projected[:, 2].max() > 0)
        )
    return count


def coarse_rates(models: Models, matcher: dollhouse.Matcher, photos: list[Path]) -> tuple[dict[str, float], float]:
    """Hypotheses a second, over the same hypotheses in the same views; and our blocks drawn per hypothesis."""
    seconds, blocks, rng = {}, [], np.random.default_rng(0)
    opengl = open_renderer("gl", models.catalog.proxies, models.catalog.hypotheses)
    for cues in map(matcher.cues, photos):
        viewpoint = viewpoints_for(cues, models, MatchSettings())[0]
        chosen = rng.integers(models.catalog.hypothesis_count, size=HYPOTHESES)
        rooms, camera = [boxes_of(models, hypothesis, viewpoint) for hypothesis in chosen], viewpoint.camera
        soups = [soup_of(boxes, viewpoint) for boxes in rooms]
        blocks = blocks + [blocks_drawn(boxes, viewpoint) for boxes in rooms]
        makers = {
            "naive loop at 320 x 240, scored": partial(peers.naive_loop, cues, camera, (320, 240)),
            "naive loop, scored": partial(peers.naive_loop, cues, camera, COARSE_GRID),
            **{name: partial(make, camera, COARSE_GRID) for name, make in RENDER_ONLY.items()},
        }
        for name, make in makers.items():
            seconds.setdefault(name, []).append(cpu_seconds(make(soups), 2))
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        views = pack_views([viewpoint], *COARSE_GRID)
        for name, renderer in {f"ours on {opengl.description}": opengl, OURS: models.search.renderer}.items():
            seconds.setdefault(name, []).append(
                cpu_seconds(partial(renderer.gains, evidence, views, 0 * chosen, chosen))
            )
    return {name: HYPOTHESES / np.mean(times) for name, times in seconds.items()}, float(np.mean(blocks))


def backbone_operations(patches: int) -> float:
    tokens = patches + 1
    return 2.0 * SMALL.blocks * tokens * SMALL.width * (12 * SMALL.width + 2 * tokens)


def main(folder: Path) -> None:
    models, matcher = Models.load(), dollhouse.Matcher(renderer="cpu", device="cpu")
    every = sorted(folder.glob("*.jpg"))
    photos = list(
        itertools.islice((p for p in every[:: len(every) // PHOTOS or 1] if commands.is_room(matcher, p)), PHOTOS)
    )
    rates, blocks = coarse_rates(models, matcher, photos[::4])
    naive = next(iter(rates.values()))
    print_table(
        {
            name: {"hypotheses a second": round(rate), "ours against it": rates[OURS] / rate}
            for name, rate in rates.items()
        }
    )

    stored, rows = list(map(matcher.cues, photos)), {}
    for name, inputs in {"a whole photo": photos, "from stored cues": stored}.items():
        seconds = cpu_seconds(lambda inputs=inputs: [matcher.match(fresh(item)) for item in inputs], 1) / len(inputs)
        rows[name] = {"CPU s": seconds, "naive hypotheses": seconds * naive}
    print_table(rows)

    matrix = np.ones((1536, 1536), np.float32)
    peak, network = 2 * len(matrix) ** 3 / cpu_seconds(lambda: matrix @ matrix), CueExtractor("cpu").network
    inputs = models.extractor.prepare(open_photo(photos[0]), PRESETS["default"].patches)
    work = backbone_operations(inputs.picture[..., 0].size // SMALL.patch**2) / cpu_seconds(
        lambda: network([inputs.picture], [inputs.guide])
    )
    reached = {
        "float32 matrix product": peak,
        "backbone, int8": work,
        "box kernel": rates[OURS] * blocks * BOX_OPERATIONS * LANES,
    }
    print_table(
        {
            name: {"G operations a second": rate / 1e9, "share of the first": rate / peak}
            for name, rate in reached.items()
        }
    )


def fresh(item: Path | Cues) -> Path | Cues:
    """Without the maps that an earlier match has unpacked."""
    return item.packed() if isinstance(item, Cues) else item


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    if "--peers-only" not in sys.argv:
        with tempfile.TemporaryDirectory() as temporary:
            commands.main(Path(sys.argv[1]), Path(temporary))
