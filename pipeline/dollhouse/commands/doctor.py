"""Checking an installation."""

from collections.abc import Callable
from typing import NamedTuple

from dollhouse.batch.job import warm_up
from dollhouse.batch.loading import ModelSource, models_from
from dollhouse.cues.extraction import CueExtractor
from dollhouse.dataflow.pool import Pool
from dollhouse.errors import DollhouseError
from dollhouse.matching.settings import MatchSettings
from dollhouse.render.choice import open_renderer


class Check(NamedTuple):
    """One finding."""

    name: str
    passed: bool
    detail: str


def doctor(*, scheduler: str | None = None) -> list[Check]:
    """Try the weights, the catalog, the renderer, and a local cluster or the one at `scheduler`."""
    source = ModelSource()

    def catalog() -> str:
        models = models_from(source)
        return f"{len(models.catalog.assets)} pieces, {len(models.search.ordering.mean):,} ordered hypotheses"

    def renderer() -> str:
        warm_up(models_from(source), MatchSettings())
        return models_from(source).search.renderer.description

    def opengl() -> str:
        catalog = models_from(source).catalog
        try:
            return open_renderer("gl", catalog.proxies, catalog.hypotheses).description
        except DollhouseError as error:
            return f"absent, and not needed without a GPU. {error}"

    def cluster() -> str:
        with Pool(None if scheduler else 1, scheduler) as pool:
            if scheduler and not pool.client.nthreads():
                raise DollhouseError(f"{scheduler} has no workers. Start some with `dask worker {scheduler}`.")
            ((_, backend),) = pool.map(_worker_renderer, [source])
            return f"{pool.size} worker threads; the one asked renders on {backend}"

    checks = {"weights": lambda: CueExtractor("auto").network.description, "catalog": catalog, "renderer": renderer}
    return [_tried(name, check) for name, check in (checks | {"OpenGL": opengl, "cluster": cluster}).items()]


def _worker_renderer(source: ModelSource) -> str:
    return models_from(source).search.renderer.description


def _tried(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except (DollhouseError, OSError) as error:
        return Check(name, False, str(error))
