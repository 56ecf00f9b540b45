"""Keeps one TLS connection's error from closing another. Every process of a cluster loads this as a Dask preload.

A peer that hangs up can leave a broken pipe in OpenSSL's queue of errors, which a thread's connections share. Python
does not empty that queue before it reads or writes, so the next healthy connection is told that its pipe broke: see
https://github.com/python/cpython/issues/148594. A scheduler then drops about a third of the workers that join it.
"""

import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from tornado.iostream import SSLIOStream

_SPARE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def dask_setup(_server: object) -> None:
    isolate_connections()


@cache
def isolate_connections() -> None:
    for name in ("read_from_fd", "write_to_fd"):
        setattr(SSLIOStream, name, _without_old_errors(getattr(SSLIOStream, name)))


def _without_old_errors(transfer: Callable[[SSLIOStream, Any], Any]) -> Callable[[SSLIOStream, Any], Any]:
    @wraps(transfer)
    def cleared(stream: SSLIOStream, data: Any) -> Any:
        with suppress(ssl.SSLError):
            _SPARE.set_ciphers("")  # its failure empties the queue, for which `ssl` has no call of its own
        return transfer(stream, data)

    return cleared
