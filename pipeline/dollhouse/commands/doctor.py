"""Checking an installation."""

from collections.abc import Callable
from typing import NamedTuple

from dollhouse.batch.engines import client_engine
from dollhouse.batch.job import Job
from dollhouse.cues.devices import open_network
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import DollhouseError
from dollhouse.render.choice import open_renderer


class Check(NamedTuple):
    """One finding."""

    name: str
    passed: bool
    detail: str


def doctor(*, scheduler: str | None = None) -> list[Check]:
    """Try the weights, the catalog, the renderer, and a local cluster or the one at `scheduler`."""
    job = Job("")

    def catalog() -> str:
        models = client_engine(job).models
        return f"{len(models.catalog.assets)} pieces, {len(models.ordering.mean):,} ordered hypotheses"

    def renderer() -> str:
        client_engine(job).warm_up()
        return client_engine(job).models.renderer.description

    def opengl() -> str:
        catalog = client_engine(job).models.catalog
        try:
            return open_renderer("gl", catalog.proxies, catalog.hypotheses).description
        except DollhouseError as error:
            return f"absent, and not needed without a GPU. {error}"

    def cluster() -> str:
        with Pool(None if scheduler else 1, scheduler) as pool:
            if scheduler and not pool.client.nthreads():
                raise DollhouseError(f"{scheduler} has no workers. Start some with `dask worker {scheduler}`.")
            ((_, backend),) = pool.map(_worker_renderer, [job])
            return f"{pool.size} worker threads; the one asked renders on {backend}"

    checks = {"weights": lambda: open_network("auto").description, "catalog": catalog, "renderer": renderer}
    return [_tried(name, check) for name, check in (checks | {"OpenGL": opengl, "cluster": cluster}).items()]


def _worker_renderer(job: Job) -> str:
    return client_engine(job).models.renderer.description


def _tried(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except (DollhouseError, OSError) as error:
        return Check(name, False, str(error))
