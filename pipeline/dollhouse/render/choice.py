"""Choosing a renderer."""

from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np

from dollhouse.errors import DollhouseError
from dollhouse.render import cpu
from dollhouse.render.interface import Draw, Renderer
from dollhouse.render.planes import COARSE_GRID, EVIDENCE_PLANES, aligned_zeros
from dollhouse.render.records import Hypotheses, Proxies, pack_views
from dollhouse.scene.arrays import Array
from dollhouse.scene.box import RoomBox
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.viewpoint import Viewpoint
from dollhouse.trial import passes_trial

RendererName = Literal["auto", "cpu", "gl"]

_TRIED, _TOLERANCE = 300, 0.01


def open_renderer(name: RendererName, proxies: Proxies, hypotheses: Hypotheses) -> Renderer:
    """The named renderer. "auto" takes OpenGL only on a real GPU, and only if that passes a trial."""
    usual = cpu.CpuRenderer(proxies, hypotheses)
    if name == "cpu" or (name == "auto" and not (_has_graphics_device() and find_spec("moderngl"))):
        return usual
    _require_moderngl()
    from dollhouse.render.gl.renderer import GlRenderer

    if name == "gl":
        return GlRenderer(proxies, hypotheses)
    with suppress(DollhouseError):
        rival = GlRenderer(proxies, hypotheses, hardware_only=True)
        return rival if _is_better(rival, usual, len(hypotheses.starts) - 1) else usual
    return usual


def _is_better(rival: Renderer, usual: Renderer, hypothesis_count: int) -> bool:
    """On as many pairs as the search asks for at once, in a room of a usual size."""
    rng, camera = (
        np.random.default_rng(0),
        Camera.centred(4, 3, 3, rotation_from_angles(0.6, -0.2), np.array((0.6, 0.5, 1.4))),
    )
    views = pack_views([Viewpoint(camera, RoomBox((0, 0, 0), (4, 5, 2.6)))], *COARSE_GRID)
    evidence = aligned_zeros(EVIDENCE_PLANES, *COARSE_GRID[::-1])
    evidence[:] = rng.random((EVIDENCE_PLANES, 1, 1)) + rng.random(evidence.shape) / 10
    work = evidence, views, np.zeros(_TRIED, np.int32), rng.integers(hypothesis_count, size=_TRIED)

    def agree(found: Array, expected: Array) -> bool:
        return bool(np.quantile(np.abs(found - expected), 0.99) <= _TOLERANCE * np.abs(expected).max())

    return passes_trial(partial(rival.gains, *work), partial(usual.gains, *work), agree)


def drawer(name: RendererName) -> Draw:
    """How to draw full-size maps. "auto" takes the CPU, so that an export is the same on every machine."""
    if name == "gl":
        _require_moderngl()
        from dollhouse.render.gl import drawing

        return drawing.draw
    return cpu.draw


def _require_moderngl() -> None:
    if not find_spec("moderngl"):
        raise DollhouseError(
            "The OpenGL renderer needs moderngl, which has no wheel for Linux on ARM. Use --renderer cpu, or run "
            "`pip install moderngl` with a C++ compiler at hand."
        )


def _has_graphics_device() -> bool:
    """Saves loading a driver only to learn that it is a software one."""
    return any(Path("/dev").glob("nvidia[0-9]*")) or any(Path("/dev/dri").glob("renderD*"))
