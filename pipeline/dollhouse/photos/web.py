"""Downloading photos on a background thread, a few at a time from each host, with patience but never for ever."""

import asyncio
import atexit
import os
import time
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import aiohttp
from fsspec.asyn import get_loop
from yarl import URL

from dollhouse.errors import UnreadablePhotoError
from dollhouse.photos.limits import WebLimits, check_size
from dollhouse.urls import encoded

_PAUSES = (0.25, 1.0, 3.0)  # seconds before each further try
_LONGEST_WAIT = 120  # seconds of a `Retry-After`; a host that asks for more is left alone, and its photos fail
_CONNECT_SECONDS, _SILENT_SECONDS = 10, 30
_DEAD_AFTER, _DEAD_SECONDS = 8, 30  # connections that fail in a row, and how long the host is then not tried
_PASSING = {408, 425, 429, 500, 502, 503, 504}
_REMEDIES = {
    **dict.fromkeys((401, 403), "The link may have expired: list a fresh one."),
    **dict.fromkeys((404, 410), "Check the URL."),
    429: "Run the command again later, or with fewer --connections.",
}
_LATER = "Run the command again later."


class Download(NamedTuple):
    """A file's bytes, and the stamp under which its server has it."""

    data: bytes
    stamp: str


class _TryAgain(Exception):
    """A failure that may pass. Its text is the reason to give if it does not."""


@dataclass
class _Host:
    connections: asyncio.Semaphore
    not_before: float = 0.0
    """The time until which it has asked to be left alone."""
    failures: list[float] = field(default_factory=list)
    """The times of the connections that have failed since it last answered."""
    reason: str = ""
    """Of the last such failure."""


def download(url: str, limits: WebLimits) -> Future[Download]:
    """Start a download. Its only error is `UnreadablePhotoError`."""
    return _started(_request("GET", url, limits))


def ask_stamp(url: str, limits: WebLimits) -> Future[Download]:
    """The same, without the bytes."""
    return _started(_request("HEAD", url, limits))


def _started[Result](work: Coroutine[Any, Any, Result]) -> Future[Result]:
    return asyncio.run_coroutine_threadsafe(work, get_loop())


@cache
def _session() -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        headers={"User-Agent": f"dollhouse/{version('dollhouse')}", "Accept-Encoding": "identity"},
        cookie_jar=aiohttp.DummyCookieJar(),
        requote_redirect_url=False,  # a signature covers the very letters
        trust_env=True,
    )
    atexit.register(lambda: _started(session.close()).result(timeout=5))
    return session


@cache
def _host(address: str, limits: WebLimits) -> _Host:
    return _Host(asyncio.Semaphore(limits.connections))


async def _request(method: str, url: str, limits: WebLimits) -> Download:
    try:
        target = URL(encoded(url), encoded=True)
        host = _host(urlsplit(url).netloc.rpartition("@")[2].lower(), limits)
    except ValueError:
        raise UnreadablePhotoError("The URL is not valid. Check it.") from None
    pauses = iter(_PAUSES)
    while True:
        try:
            async with host.connections:
                await _wait_for(host)
                return await _attempt(method, target, host, limits)
        except _TryAgain as error:
            if (pause := next(pauses, None)) is None:
                raise UnreadablePhotoError(str(error)) from None
            await asyncio.sleep(pause)


async def _wait_for(host: _Host) -> None:
    if len(host.failures) >= _DEAD_AFTER and time.time() < host.failures[-1] + _DEAD_SECONDS:
        raise UnreadablePhotoError(host.reason)
    while (wait := host.not_before - time.time()) > 0:
        if wait > _LONGEST_WAIT:
            raise UnreadablePhotoError(f"{host.reason} It asks for a pause of over {_LONGEST_WAIT} s.")
        await asyncio.sleep(wait)


async def _attempt(method: str, target: URL, host: _Host, limits: WebLimits) -> Download:
    """No message of aiohttp's is passed on, since they quote the URL."""
    timeout = aiohttp.ClientTimeout(limits.seconds, sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    try:
        async with _session().request(method, target, timeout=timeout) as response:
            host.failures.clear()
            _check_status(response, host)
            return Download(await _body(response), _stamp(response.headers))
    except aiohttp.ClientSSLError:
        raise UnreadablePhotoError("The host's certificate or TLS is not valid. Check the URL.") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        host.failures.append(time.time())
        host.reason = f"The host cannot be reached: {_connection_failure(error)}. Check the URL and the network."
        raise _TryAgain(host.reason) from None
    except TimeoutError:
        raise UnreadablePhotoError(f"The download timed out. {_LATER}") from None
    except aiohttp.TooManyRedirects:
        raise UnreadablePhotoError("The server redirects in a circle. Check the URL.") from None
    except ValueError:
        raise UnreadablePhotoError("The URL, or one that it redirects to, is not valid. Check it.") from None
    except (aiohttp.ClientError, OSError) as error:
        raise _TryAgain(f"The download broke off ({type(error).__name__}). {_LATER}") from None


def _connection_failure(error: OSError) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name is unknown"
    return os.strerror(error.errno).lower() if error.errno else "no connection in time"


def _check_status(response: aiohttp.ClientResponse, host: _Host) -> None:
    if (status := response.status) < HTTPStatus.MULTIPLE_CHOICES:
        return
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    reason = f"The server answered {status}{phrase}. {_REMEDIES.get(status, _LATER)}"
    if status not in _PASSING:
        raise UnreadablePhotoError(reason)
    if asked := _retry_time(response.headers.get("Retry-After", "")):
        host.not_before, host.reason = max(host.not_before, asked), reason
    raise _TryAgain(reason)


def _retry_time(header: str) -> float | None:
    """`Retry-After` is a number of seconds, or a date."""
    with suppress(ValueError):
        return time.time() + float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp()
    return None


async def _body(response: aiohttp.ClientResponse) -> bytes:
    check_size(response.content_length or 0)
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        check_size(len(body))
    return bytes(body)


def _stamp(headers: Mapping[str, str]) -> str:
    revision = headers.get("ETag") or headers.get("Last-Modified", "")
    return f"{headers.get('Content-Length', 0)}:{revision.encode(errors='replace').decode()}"
