"""Choosing a renderer."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from dollhouse.errors import DollhouseError
from dollhouse.render import cpu
from dollhouse.render.interface import Draw, Renderer
from dollhouse.render.records import Hypotheses, Proxies

RendererName = Literal["auto", "cpu", "gl"]


def open_renderer(name: RendererName, proxies: Proxies, hypotheses: Hypotheses) -> Renderer:
    """The named renderer. "auto" takes OpenGL only on a real GPU: a software driver is far slower than Numba."""
    if name == "gl" or (name == "auto" and _has_graphics_device() and find_spec("moderngl")):
        _require_moderngl()
        from dollhouse.render.gl.renderer import GlRenderer

        try:
            return GlRenderer(proxies, hypotheses, hardware_only=name == "auto")
        except DollhouseError:
            if name == "gl":
                raise
    return cpu.CpuRenderer(proxies, hypotheses)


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
