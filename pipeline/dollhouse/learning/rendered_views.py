"""Views of rendered rooms, from which a new catalog gets its ordering with no photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from dollhouse.batch.blocks import Block, score_block
from dollhouse.batch.engines import client_engine
from dollhouse.batch.job import Job
from dollhouse.catalog.catalog import built_in_catalog
from dollhouse.cues import architecture as net
from dollhouse.cues.cues import Cues
from dollhouse.learning.staging import stage
from dollhouse.matching.ordering import handedness
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.render.cpu import draw
from dollhouse.render.evidence import weigh
from dollhouse.render.planes import COARSE_GRID
from dollhouse.render.records import pack_views
from dollhouse.scene.arrays import Array, vector
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.scene.room import Room, Viewpoint
from dollhouse.viewpoint.boxes import closed

_BLUR = 1.2  # cells: about as sharp as the network's maps


def cues_of(scene: Scene, lines: Array, blur: float = 0.0) -> Cues:
    """What a faultless network would give for a scene."""
    camera, buffers = scene.camera, draw(scene, net.COLUMNS, net.ROWS)
    span = np.sqrt(camera.width * camera.height)
    middle = np.array([camera.width, camera.height]) / 2
    summary = np.zeros(net.ROOM_LOGITS.stop)
    summary[net.UP], summary[net.LOG_FOCAL] = camera.rotation[:, 2], np.log(camera.focal_px / span)
    summary[net.OFF_CENTRE] = (camera.principal_point - middle) / span
    maps = [
        10.0 * (buffers.surfaces == np.arange(len(Surface))[:, None, None]),
        buffers.normals.transpose(2, 0, 1),
        [np.full(buffers.depth.shape, -3), np.log(buffers.depth * span / camera.focal_px)],
        [camera.position[2] + camera.rays(net.COLUMNS, net.ROWS)[2] * buffers.depth],
    ]
    outputs = net.Outputs(gaussian_filter(np.concatenate(maps), (0, blur, blur)), summary, np.ones(net.WIDTH))
    return Cues.from_network(outputs, lines, (int(camera.width), int(camera.height)), np.r_[0, 0, 2 * middle], None)


def _viewpoint(scene: Scene, depth_scale: float) -> Viewpoint:
    """In the frame that matching uses, with the walls that are out of view where it would assume them."""
    turn = turn_about_z(np.round(scene.camera.heading / (np.pi / 2)) * np.pi / 2).round()
    camera = replace(scene.camera, rotation=scene.camera.rotation @ turn.T)
    ends = np.sort((np.array([scene.room.min, scene.room.max]) - camera.position) @ turn.T, axis=0)
    low, high = closed(camera, ends.T.reshape(1, -1))[0].reshape(3, 2).T
    return Viewpoint(replace(camera, position=-low), Room((0, 0, 0), vector(high - low)), depth_scale)


def rendered_gains(job: Job, seeds: Sequence[int]) -> Array:
    """(seeds, hypotheses) float16 gains of the job's catalog, each in one view of a built-in room."""
    models, rows = client_engine(job).models, []
    hypotheses = range(models.catalog.hypothesis_count)
    for rng in map(np.random.default_rng, seeds):
        scene = stage(built_in_catalog(), int(rng.integers(len(built_in_catalog().rooms))), rng, field_deg=(50, 105))
        cues = cues_of(scene, np.empty((0, 4)), _BLUR)
        viewpoint = _viewpoint(scene, scene.camera.focal_px / cues.span)
        evidence = weigh(cues, TABLE_FEATURES, models.ranker.coarse)
        views = pack_views([viewpoint], *COARSE_GRID)
        rows.append(
            score_block(job, Block([evidence], views, hypotheses)).ravel()[np.array(hypotheses) ^ handedness(viewpoint)]
        )
    return np.array(rows, np.float16)
