"""Starting a local cluster, or joining one."""

import logging
import sys
import tempfile
import types
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import dask
from distributed import Client, LocalCluster, WorkerPlugin

from dollhouse.dataflow.tls import isolate_connections
from dollhouse.errors import DollhouseError
from dollhouse.io.files import cache_folder, replacing

_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    "distributed.scheduler.allowed-failures": 1,  # after that, a shard is redone where it can do no harm
    "distributed.worker.profile.enabled": False,
    "distributed.admin.low-level-log-length": 10,  # the log keeps finished tasks' results and arguments alive
    "distributed.diagnostics.computations.max-history": 1,
    "distributed.admin.tick.limit": "1h",  # compiling kernels holds the GIL
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask's own setting hands every freed picture back to the system, whose page faults then take a third of the time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 128 * 2**20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 * 2**20,
}


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """Single-threaded worker processes that listen on the loopback address only."""
    with (
        dask.config.set(_LOCAL_SETTINGS),
        _main_module_hidden(),
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # past a limit Dask pauses a worker for ever, since it has nothing to spill
            local_directory=scratch,
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # Ctrl-C is the client's to handle
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Spawned processes run the main script again, which would start a cluster in each unless it has a guard."""
    main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    vars(sys.modules["__main__"]).update({key: value for key, value in vars(main).items() if key[:2] != "__"})
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def remote_client(address: str) -> Iterator[Client]:
    """Join a scheduler. For `tls://`, the certificates come from Dask's own configuration."""
    isolate_connections()
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise DollhouseError(
            f"No scheduler could be joined at {address} ({error}). Check the address, and for tls:// the "
            "certificates: see docs/clusters.md."
        ) from error
    with client:
        ours = version("dollhouse")
        for worker, theirs in client.run(_installed_version_probe()).items():
            if theirs != ours:
                raise DollhouseError(
                    f"Worker {worker} has Dollhouse {theirs}, not {ours}. Install one version everywhere."
                )
        yield client


def _installed_version_probe() -> object:
    """A function that is sent by value, so that it also runs where Dollhouse is missing."""

    def probe() -> str | None:
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name="dollhouse")), None)

    return probe


class CacheFiles(WorkerPlugin):  # type: ignore[misc]
    """Puts files into the cache of every worker, present or to come, so that none needs the model hub."""

    idempotent = True

    def __init__(self, paths: list[Path]) -> None:
        self.name = f"dollhouse-{paths[-1].name}"
        self._files = {path.name: path.read_bytes() for path in paths}

    def setup(self, worker: object) -> None:
        for name, content in self._files.items():
            if not (cache_folder() / name).is_file():
                with replacing(cache_folder() / name) as temporary:
                    temporary.write_bytes(content)
