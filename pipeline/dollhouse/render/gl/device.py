"""This process's one OpenGL context."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from typing import Any

import moderngl

from dollhouse.errors import DollhouseError

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader")
_MOST_DEVICES = 16


class Device:
    """A context belongs to one thread, so every call is handed to that thread."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "opengl")
        self._context = self._thread.submit(_open).result()
        self.name: str = self.run(lambda context: context.info["GL_RENDERER"])

    @property
    def is_hardware(self) -> bool:
        return _is_hardware(self.name)

    def run[Result](self, work: Callable[[Any], Result]) -> Result:
        """Call `work` with the context, after freeing what has been dropped since the last call."""

        def call() -> Result:
            self._context.gc()
            return work(self._context)

        return self._thread.submit(call).result()


@cache
def _device_of(process: int) -> Device:
    return Device()


def device() -> Device:
    """A context does not survive a fork, so a child process gets its own."""
    return _device_of(os.getpid())


def shader(name: str, **constants: object) -> str:
    """A shader's source, with Python's constants defined at its top."""
    defines = "".join(f"#define {key} {value}\n" for key, value in constants.items())
    return f"#version 430\n{defines}{files(__package__).joinpath(name).read_text(encoding='utf-8')}"


def _is_hardware(name: str) -> bool:
    return not any(word in name.lower() for word in _SOFTWARE)


def _context(index: int) -> Any:
    libraries = {"libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    return moderngl.create_context(430, standalone=True, backend="egl", device_index=index, **libraries)


def _open() -> Any:
    """A context on a GPU if there is one. EGL ignores CUDA_VISIBLE_DEVICES, so that is honoured here."""
    names, problem = {}, None
    for index in range(_MOST_DEVICES):
        try:
            context = _context(index)
        except Exception as error:  # glcontext raises nothing more specific
            problem = problem or error
            continue
        names[index] = context.info["GL_RENDERER"]
        context.release()
    cards = [index for index, name in names.items() if _is_hardware(name)]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None and not visible.startswith(("GPU-", "MIG-")):
        cards = [card for number, card in enumerate(cards) if str(number) in visible.split(",")]
    if not (usable := cards or [index for index, name in names.items() if not _is_hardware(name)]):
        raise DollhouseError(
            f"No OpenGL 4.3 device was found through EGL ({problem}). Install your GPU's driver and, on Debian or "
            "Ubuntu, libegl1 and libgl1; or use --renderer cpu."
        )
    context = _context(usable[os.getpid() % len(usable)])
    context.gc_mode = "context_gc"
    return context
