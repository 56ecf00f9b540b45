"""Matching from a slow and flaky web server, against the same files on disk: python benchmarks/downloads.py PHOTOS 2000

The photos are repeated, each time with other bytes after the picture's end, so that none is a duplicate.
"""

import asyncio
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import dollhouse
from aiohttp import web

DELAY_SECONDS, FAILING_SHARE = 0.2, 0.02


def serve(folder: Path, downloads: Counter[str]) -> str:
    """Start a loopback server on a thread, and return its address."""
    chance = random.Random(0)

    async def answer(request: web.Request) -> web.Response:
        await asyncio.sleep(DELAY_SECONDS)
        if chance.random() < FAILING_SHARE:
            return chance.choice([web.Response(status=500), web.Response(status=429, headers={"Retry-After": "1"})])
        downloads[name := request.match_info["name"]] += 1
        return web.Response(body=(folder / name).read_bytes())

    app, loop = web.Application(), asyncio.new_event_loop()
    app.router.add_get("/{name}", answer)
    runner = web.AppRunner(app)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}"


def main(photos: Path, count: int, scratch: Path) -> None:
    names = [f"{number:05}.jpg" for number in range(count)]
    for name, photo in zip(names, itertools.cycle(sorted(photos.glob("*.jpg"))), strict=False):
        (scratch / name).write_bytes(photo.read_bytes() + name.encode())
    downloads, rates = Counter[str](), {}
    for kind, place in (("disk", scratch), ("web", serve(scratch, downloads))):
        (scratch / "list.csv").write_text("\n".join(["url", *(f"{place}/{name}" for name in names)]))
        started = time.monotonic()
        summary = dollhouse.match(scratch / "list.csv", scratch / kind)
        rates[kind] = count / (time.monotonic() - started)
        print(f"{kind}: {rates[kind]:.1f} photos a second, {summary.failed} failed", flush=True)
    share = rates["web"] / rates["disk"]
    print(f"{share:.0%} of the rate from disk, {downloads.total() / count:.3f} downloads a photo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), int(sys.argv[2]), Path(temporary))
